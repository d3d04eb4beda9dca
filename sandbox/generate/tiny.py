"""`difficulty=tiny`: a few short tools, among which only the user's words tell the right one."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sandbox.generate.draft import Draft
from sandbox.generate.tracked import Unfit

MOST_TURNS = 2
PATTERNS = (
    *("imperfect", "missing_parameter", "sQsA", "mQmA", "ambiguous", "correction_inline", "correction_after"),
    *("repeat", "no_tool", "follow_up"),
)
USUAL_PATTERNS = (*PATTERNS, *["missing_parameter"] * 4, "ambiguous", "no_tool", "no_tool")
"""Asking and declining come up more often, because only they call for words in place of a call."""
_MOST_TOOLS = 4
_MOST_CALLS_A_TURN = 3
_SCHEMA_CHARACTERS = 1900
_RESULT_CHARACTERS = 650


@dataclass(frozen=True)
class Room:
    """What a tiny episode may hold. `stretch` lets an app with long schemas, or few tools, have episodes at all."""

    stretch: float

    def require(self, draft: Draft) -> None:
        """Give way unless gold is small, and leaves room for a tool that it does not call."""
        called = _called(draft)
        if len(called) >= _MOST_TOOLS or not self._holds(draft, called):
            raise Unfit("its tools are too many or too long for a tiny episode")
        if any(len(turn.get("gold", ())) > _MOST_CALLS_A_TURN for turn in draft.turns):
            raise Unfit("it takes too many calls for a tiny episode")
        if any(len(made.content) > _RESULT_CHARACTERS * self.stretch for made in draft.calls):
            raise Unfit("its results are too long for a tiny episode")

    def hidden(self, draft: Draft, unasked: Iterable[Draft]) -> tuple[str, ...] | None:
        """Return the tools to hide, or nothing if what is left would give the answer away.

        Args:
            draft: The finished episode.
            unasked: The same with one more request, which the user never makes. Their tools are the best decoys,
                because they are right in other episodes.
        """
        tools, offered = draft.live.tools, _called(draft)
        spare = [name for name in tools if name not in (*draft.hide, *offered)]
        writing = {name for name, (_, tool) in tools.items() if not tool.read_only}
        enough = 2 if writing & offered else 1
        if self.stretch > 1:
            enough = min(enough, len(writing - {*draft.hide}))
        if len(offered & writing) < enough:
            rival = next((more for more in map(_called, unasked) if len(more & writing) >= enough), None)
            if not rival and self.stretch == 1:
                return None
            offered = rival or offered
        draft.dice.shuffle(spare)
        for name in [*(name for name in spare if name in writing), *spare]:
            lacking = len(offered & writing) < enough
            if (lacking or name not in writing or len(offered) < 3) and self._holds(draft, offered | {name}):
                offered |= {name}
        return tuple(name for name in tools if name not in offered) if len(offered & writing) >= enough else None

    def _holds(self, draft: Draft, names: Collection[str]) -> bool:
        size = sum(len(json.dumps(draft.live.tools[name][1].schema)) for name in names)
        return len(names) <= _MOST_TOOLS and size <= _SCHEMA_CHARACTERS * self.stretch


def _called(draft: Draft) -> set[str]:
    return {made.tool for made in draft.calls}
