"""The little that must be known of SQL's text: where statements end, and when two spellings are the same."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']++|'')*+'?|"(?:[^"]++|"")*+"?|`(?:[^`]++|``)*+`?|\[[^\]]*+\]?"""
    r"|(?:[\w$]|[^\0-\x7f\ufeff])(?:[\w$]|[^\0-\x7f])*+|\S",
    re.DOTALL,
)
_TRIGGER = re.compile(r"create (temp |temporary )?trigger ")


class Statement(NamedTuple):
    text: str
    values: Sequence[Any] = ()
    line: int = 1

    @property
    def verb(self) -> str:
        first = _TOKEN.match(self.text)
        return first[0].lower() if first else ""


def quote(name: str) -> str:
    """Quote with backticks, because SQLite reads an unknown name in double quotes as text."""
    return "`" + name.replace("`", "``") + "`"


def fold(name: str) -> str:
    """Return a name as SQLite compares it: only ASCII letters lose their case."""
    return name.encode().lower().decode()


def split(script: str) -> Iterator[Statement]:
    words: list[str] = []
    start, line = 0, 1
    for token in _tokens(script):
        if token[0] != ";":
            if not words:
                start, line = token.start(), line + script.count("\n", start, token.start())
            words.append(token[0].lower())
        elif words and _TRIGGER.match(" ".join(words[:4])) and words[-2:] != [";", "end"]:
            words.append(";")
        elif words:
            yield Statement(script[start : token.start()], (), line)
            words = []
    if words:
        yield Statement(script[start:], (), line)


def words_of(sql: str) -> list[str]:
    """Return the tokens without comments, the case of words, or the quotes of names."""
    tokens = (token[0] for token in _tokens(sql))
    return [token if token[0] == "'" else fold(token[1:-1] if token[0] in '"`[' else token) for token in tokens]


def tokens_of(sql: str) -> list[str]:
    """Return the tokens in lower case. A quoted name is `"` and the name, and a string is `'` and its text."""
    return [_unquoted(fold(token[0])) for token in _tokens(sql) if token[0] != "\ufeff"]


def _unquoted(token: str) -> str:
    mark = token[0]
    if mark not in "'\"`[":
        return token
    return ("'" if mark == "'" else '"') + (token[1:-1] if mark == "[" else token[1:-1].replace(mark * 2, mark))


def _tokens(sql: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(sql) if not token[0].startswith(("--", "/*")))
