"""What the recipe trains and measures, and where in its folder each result lies."""

import json
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from sandbox.errors import InputError

BASE = "base"


class Exam(NamedTuple):
    model: str
    """`base`, or a folder of weights."""
    episodes: str
    """`train`, `noisy`, `test` or `bfcl`."""

    def file(self, folder: Path) -> Path:
        return folder / f"{self.model}.{self.episodes}.jsonl"


class Experiment(NamedTuple):
    title: str
    before: Exam
    after: Exam


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The recipe's settings.

    Args:
        model: A folder, or a name on the Hugging Face Hub. It runs on a GPU if there is one.
        tokens: Thousands of tokens of gold after which to measure: midway, and at the end.
            GRPO starts midway, and training with noise stops there.
        steps: Of GRPO, each with 8 rollouts of 8 episodes.
        episodes: How many each figure is measured on.
        tuning_rate: The highest learning rate in fine-tuning. Lower it for a larger model.
        grpo_rate: The learning rate of GRPO.
    """

    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tokens: tuple[int, int] = (300, 800)
    steps: int = 40
    episodes: int = 300
    tuning_rate: float = 5e-4
    grpo_rate: float = 5e-5

    def __post_init__(self) -> None:
        if not 0 < self.tokens[0] < self.tokens[1]:
            raise InputError(f"--tokens takes two rising numbers above 0, not {self.tokens}.")
        for name in ("steps", "episodes", "tuning_rate", "grpo_rate"):
            if not 0 < getattr(self, name) < inf:
                raise InputError(f"--{name.replace('_', '-')} is a number above 0, not {getattr(self, name)}.")

    def claim(self, folder: Path) -> None:
        """Note this plan in the folder. What is there already must be the same plan, or a shorter one."""
        if (file := folder / "plan.json").exists():
            try:
                begun = TypeAdapter(Plan).validate_json(file.read_bytes())
            except ValidationError as invalid:
                raise InputError(f"{file} is not a plan of training: {invalid.errors()[0]['msg']}.") from None
            longer = replace(
                begun,
                tokens=(begun.tokens[0], max(begun.tokens[1], self.tokens[1])),
                steps=max(begun.steps, self.steps),
            )
            if changed := next((name for name in vars(self) if vars(self)[name] != vars(longer)[name]), None):
                cause = f"{folder} was begun with {changed} {vars(begun)[changed]}"
                raise InputError(f"{cause}. A run can only be made longer: give the same again, or another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(vars(self)), "utf-8")

    @property
    def curve(self) -> dict[int, Exam]:
        """The measurements of fine-tuning, by thousands of tokens."""
        return {0: Exam(BASE, "train")} | {mark: Exam(tuned("gold", mark), "train") for mark in self.tokens}

    @property
    def experiments(self) -> list[Experiment]:
        midway, last = (tuned("gold", mark) for mark in self.tokens)
        noisy = tuned("noisy", self.tokens[0])
        return [
            Experiment("Fine-tuning on gold", Exam(BASE, "train"), Exam(last, "train")),
            Experiment("GRPO", Exam(midway, "train"), Exam(practised(self.steps), "train")),
            Experiment("Noise in training, under noise", Exam(midway, "noisy"), Exam(noisy, "noisy")),
            Experiment("Fine-tuning, on test templates", Exam(BASE, "test"), Exam(last, "test")),
            Experiment("Fine-tuning, on BFCL's simple_python", Exam(BASE, "bfcl"), Exam(last, "bfcl")),
        ]

    @property
    def exams(self) -> list[Exam]:
        paired = (exam for each in self.experiments for exam in (each.before, each.after))
        return list(dict.fromkeys([*self.curve.values(), *paired]))


def practised(steps: int) -> str:
    return f"grpo-{steps}"


def tuned(course: str, mark: int) -> str:
    return f"{course}-{mark}k"
