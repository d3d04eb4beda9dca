"""Carrying out a plan. Each model and each measurement is made only if the folder lacks it, so a run resumes."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from sandbox.training.exams import sit
from sandbox.training.grpo import practise
from sandbox.training.learner import Learner
from sandbox.training.plan import BASE, Exam, Plan, practised, tuned
from sandbox.training.policy import Policy
from sandbox.training.tasks import CLEAN, NOISY, Tasks
from sandbox.training.tuning import tune


@dataclass(frozen=True)
class Recipe:
    plan: Plan
    folder: Path
    tasks: Tasks
    tell: Callable[[str], None]

    def run(self) -> None:
        # A model or data that cannot be had should stop the run before it is tied to the folder.
        self._policy(BASE)
        self.tasks.exam("bfcl")
        self.plan.claim(self.folder)
        self.tune("gold", CLEAN, self.plan.tokens)
        self.tune("noisy", CLEAN + NOISY, self.plan.tokens[:1])
        self.practise()
        for exam in self.plan.exams:
            self.measure(exam)

    def tune(self, course: str, noise: tuple[str, ...], marks: tuple[int, ...]) -> None:
        if not (wanted := [mark for mark in marks if not (self.folder / tuned(course, mark)).exists()]):
            return
        learner = Learner(self._policy(BASE), self.folder / f"{course}.pt")
        progress, tasks = learner.progress, self.tasks.gold(learner.progress.index, noise)
        for mark in wanted:
            while progress.tokens < mark * 1000:
                tune(learner, tasks, self.plan.tuning_rate)
                self.tell(f"{tuned(course, mark)}: {progress.tokens:,} tokens, loss {progress.history[-1]:.3f}")
            self._keep(learner, tuned(course, mark))

    def practise(self) -> None:
        if (self.folder / (name := practised(self.plan.steps))).exists():
            return
        learner = Learner(self._policy(tuned("gold", self.plan.tokens[0])), self.folder / "grpo.pt")
        rewards, tasks = learner.progress.history, self.tasks.practice(learner.progress.index)
        while len(rewards) < self.plan.steps:
            practise(learner, tasks, self.plan.grpo_rate)
            self.tell(f"{name}: step {len(rewards)}, reward {rewards[-1]:.3f}")
        self._keep(learner, name)

    def measure(self, exam: Exam) -> None:
        if not (file := exam.file(self.folder)).exists():
            tasks = self.tasks.exam(exam.episodes)
            sit(self._policy(exam.model), tasks, file, lambda done: self.tell(f"{file.name}: {done} of {len(tasks)}"))

    def _policy(self, name: str) -> Policy:
        return Policy(self.plan.model if name == BASE else self.folder / name)

    def _keep(self, learner: Learner, name: str) -> None:
        learner.save()
        learner.export(unfinished := self.folder / f"{name}.part")
        (unfinished / "progress.json").write_text(json.dumps(asdict(learner.progress)), "utf-8")
        unfinished.rename(self.folder / name)
