"""BFCL's single-turn categories: one request, one reply, and nothing is executed."""

from dataclasses import replace
from itertools import product

from sandbox.benchmarks import Options
from sandbox.benchmarks.bfcl.categories import FORMAT_SENSITIVITY
from sandbox.benchmarks.bfcl.single.entries import entries, sensitivity_sample
from sandbox.benchmarks.bfcl.single.episode import SingleTurn
from sandbox.benchmarks.bfcl.single.prompts import configurations
from sandbox.benchmarks.bfcl.single.replies import LoggedResult
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.episode.base import Episode
from sandbox.outcome import Outcome, outcome_of
from sandbox.rollout import Rollout, Settings


def load(category: str, wheel: Wheel, options: Options) -> list[SingleTurn]:
    """Return a category's episodes. Format sensitivity varies the prompt, so it is always in prompt mode."""
    if category == FORMAT_SENSITIVITY:
        pairs = enumerate(product(sensitivity_sample(wheel), configurations(wheel)))
        return [
            SingleTurn(f"{category}_{number}:{configuration}:{entry.id}", wheel, entry, "prompt", False, configuration)
            for number, (entry, configuration) in pairs
        ]
    mode = options.mode or "fc"
    return [SingleTurn(entry.id, wheel, entry, mode, underscored=mode == "fc") for entry in entries(wheel, category)]


def play(episode: Episode, result: object, settings: Settings, options: Options) -> Outcome:
    """Grade the `result` of one row of a result file. Without a mode, text is taken for prompt mode."""
    assert isinstance(episode, SingleTurn)
    guessed = "prompt" if isinstance(result, str) else "fc"
    mode = "prompt" if episode.configuration else options.mode or guessed
    rollout = Rollout(replace(episode, mode=mode, underscored=options.underscore_to_dot), settings)
    rollout.step(LoggedResult(result))
    return outcome_of(rollout)
