"""Patterns and differences, each with a bound on its work, because a model chooses both the pattern and the text."""

import re
from difflib import SequenceMatcher
from typing import Any

from sandbox import ToolError

MATCH_WORK = 200_000_000
DIFF_WORK = 3_000_000
DIFF_LINES = 200_000
_CALL_WORK = 500
_WILDCARD = re.compile(r"\[!?[^\[\]\\]+\]|\*\*/|.", re.DOTALL)


class Pattern:
    """An RE2 expression. It never backtracks, so a search costs at most the text's length times the program's."""

    def __init__(self, expression: str, ignore_case: bool) -> None:
        import re2

        options = re2.Options()
        options.log_errors = False
        options.never_capture = True
        options.case_sensitive = not ignore_case
        options.max_mem = 1 << 20
        try:
            self._compiled = re2.compile(expression.encode(), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
            advice = "Put a backslash before special characters. Lookarounds and backreferences are not supported."
            raise ToolError(f"The pattern is not valid ({cause}). {advice}") from None
        self._size = self._compiled.programsize
        self._work = 0

    @classmethod
    def of_wildcards(cls, wildcards: str) -> "Pattern":
        """Match the end of a path, from the start of a name. Without wildcards, any part of the last name."""
        import re2

        if not any(mark in wildcards for mark in "*?[/"):
            return cls(re2.escape(wildcards) + "[^/]*$", ignore_case=True)
        meanings = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
        parts = (
            meanings.get(part) or (part.replace("[!", "[^/") if len(part) > 1 else re2.escape(part))
            for part in _WILDCARD.findall(wildcards.removeprefix("./").strip("/"))
        )
        return cls(f"/{''.join(parts)}$", ignore_case=True)

    def find(self, text: str) -> int | None:
        """Return where the first match starts."""
        encoded = text.encode()
        self._work += _CALL_WORK + len(encoded) * self._size
        if self._work > MATCH_WORK:
            raise ToolError("That search is too much work. Use a simpler pattern, or a `path` with less in it.")
        match = self._compiled.search(encoded)
        return None if match is None else len(encoded[: match.start()].decode(errors="ignore"))


class _Matcher(SequenceMatcher[str]):
    """difflib takes cubic time on text whose lines repeat."""

    a: list[str]
    b2j: dict[str, list[int]]
    _work = 0

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Any:
        self._work += sum(1 + len(self.b2j.get(line, ())) for line in self.a[alo:ahi])
        if self._work > DIFF_WORK:
            raise ToolError("The files differ, but in too many places to list. Use `grep_files` or `read_file`.")
        return super().find_longest_match(alo, ahi, blo, bhi)


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def differences(first: str, second: str) -> list[tuple[str, int, str]]:
    """Return the lines removed from the first text and added in the second, each with its number in its own text."""
    if max(first.count("\n"), second.count("\n")) > DIFF_LINES:
        raise ToolError(f"The files differ, but only files of up to {DIFF_LINES:,} lines can be compared by line.")
    old, new = lines_of(first), lines_of(second)
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    old, new = old[same:], new[same:]
    found = []
    for change, old_from, old_to, new_from, new_to in _Matcher(None, old, new).get_opcodes():
        if change != "equal":
            found += [("removed", same + at + 1, old[at]) for at in range(old_from, old_to)]
            found += [("added", same + at + 1, new[at]) for at in range(new_from, new_to)]
    return found
