"""One person's way through an episode."""

import json
from collections.abc import Iterator
from contextlib import suppress

from sandbox.calls import Json, Message
from sandbox.checks.gold_referee import GoldReferee
from sandbox.episode.base import Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings
from sandbox.text.mentions import located
from sandbox.views.world import change_lines, changes_between


class Playthrough:
    """A rollout with a way back."""

    def __init__(self, episode: Episode, settings: Settings, seed: int) -> None:
        turns = episode.spec.turns if isinstance(episode, ScriptedEpisode) else ()
        self.draft = bool(turns) and not any(turn.gold or turn.answer is not None or turn.restraint for turn in turns)
        """Whether the episode has no gold yet, so that neither its budget nor its verdict means anything."""
        referee = (
            GoldReferee(episode, frozenset({"budget"})) if self.draft and isinstance(episode, ScriptedEpisode) else None
        )
        self.rollout = Rollout(episode, settings, seed, referee=referee)
        self._earlier: list[Rollout] = []

    def act(self, action: Json) -> list[Message]:
        if self.rollout.done:
            raise InputError("the episode is over. /undo goes back, and /quit leaves.")
        after = self.rollout.fork()
        messages = after.step(action)
        self._earlier.append(self.rollout)
        self.rollout = after
        return messages

    def undo(self) -> None:
        if not self._earlier:
            raise InputError("there is nothing to undo.")
        self.rollout = self._earlier.pop()

    def changes(self, *, latest: bool = False) -> Iterator[str]:
        """Yield a line for each row that differs from the start, or from before the latest action."""
        earlier = self._earlier[-1].world.changes() if latest and self._earlier else ()
        return change_lines(changes_between(earlier, self.rollout.world.changes()))

    def seen(self) -> list[tuple[str, Json]]:
        """Return the short values that results have shown, each with its field, the latest result first."""
        found = []
        for step in reversed(self.rollout.trace.steps):
            for result in step.shown:
                with suppress(ValueError):  # a benchmark's tools may answer in prose
                    for keys, value in located(None if result.error else json.loads(result.content)):
                        if len(str(value)) <= 60:
                            found.append((next((key for key in reversed(keys) if isinstance(key, str)), ""), value))
        return found
