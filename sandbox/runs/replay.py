"""Playing gold."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.episode.base import Episode
from sandbox.outcome import Outcome, outcome_of
from sandbox.rollout import Rollout, Settings


@dataclass(frozen=True)
class Replay:
    """A job: replay the episode at an index under each of some settings."""

    episodes: Sequence[Episode]
    settings: Sequence[Settings]
    seed: int = 0
    record: bool = False

    def __call__(self, index: int) -> list[Outcome]:
        episode = self.episodes[index]
        played = (Rollout(episode, settings, self.seed).follow_gold() for settings in self.settings)
        outcomes = [outcome_of(rollout, record=self.record) for rollout in played]
        episode.release()
        return outcomes
