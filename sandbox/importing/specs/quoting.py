"""A source's text as Python that only ever says it: in docstrings, comments and literals."""

import json
import textwrap
from collections.abc import Mapping

from sandbox.calls import Json

WIDTH = 120
_MOST_ENTRIES = 3


def comment(text: str, indent: int = 0) -> list[str]:
    return _wrapped(_escaped(text), indent, "# ", "# ")


def docstring(text: str, arguments: Mapping[str, str] | None = None, indent: int = 0) -> list[str]:
    """Return a docstring's lines, not yet indented, in the style that tools' descriptions are read in."""
    first, *rest = [_quoted(each) for each in text.split("\n\n") if each.strip()]
    lines = _wrapped(first, indent + 3, '"""', "")
    for paragraph in rest:
        lines += ["", *_wrapped(paragraph, indent, "", "")]
    if described := {name: words for name, words in (arguments or {}).items() if words.strip()}:
        lines += ["", "Args:"]
        for name, words in described.items():
            lines += _wrapped(f"{name}: {_quoted(words)}", indent, "    ", "        ")
    if len(lines) > 1:
        return [*lines, '"""']
    return [lines[0] + (' """' if lines[0].endswith('"') else '"""')]


def literal(value: Json) -> str:
    return repr(json.loads(json.dumps(value)))  # numbers read from YAML are of classes of their own


def shortened(value: Json) -> Json:
    """Cut an example's lists down to a few entries."""
    if isinstance(value, dict):
        return {key: shortened(part) for key, part in value.items()}
    return [shortened(part) for part in value[:_MOST_ENTRIES]] if isinstance(value, list) else value


def _escaped(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in " ".join(text.split()))


def _quoted(text: str) -> str:
    return _escaped(text.replace("\\", "\\\\")).replace('"""', r"\"\"\"")


def _wrapped(text: str, indent: int, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        text,
        WIDTH - indent,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
