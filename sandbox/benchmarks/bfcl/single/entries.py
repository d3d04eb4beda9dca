"""The single-turn questions and their accepted answers, as the wheel holds them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sandbox.benchmarks.bfcl.categories import EXECUTABLE, FORMAT_SENSITIVITY, data_files
from sandbox.benchmarks.bfcl.single.executable import accepted_call
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Json, Message


class ExpectedCall(NamedTuple):
    """One call that an answer must hold."""

    doc: Mapping[str, Json]
    accepted: Mapping[str, Sequence[Json]]
    """Each parameter's alternatives. The alternative `""` lets it be left out."""
    by_value: bool = False
    """Whether values are compared by our rule for the executable sets, and not by BFCL's."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One question. Its dicts are shared, and never changed."""

    id: str
    category: str
    messages: Sequence[Message]
    docs: Sequence[Mapping[str, Json]]
    expected: Sequence[ExpectedCall]

    @property
    def language(self) -> str:
        return {"simple_java": "java", "simple_javascript": "javascript"}.get(self.category, "python")

    @property
    def kind(self) -> str:
        """`relevance` or `irrelevance`, or else which matcher applies: `parallel`, `multiple` or `simple`."""
        kinds = ("irrelevance", "relevance", "parallel", "multiple")
        return next((kind for kind in kinds if kind in self.category), "simple")


@lru_cache(maxsize=16)
def entries(wheel: Wheel, category: str) -> tuple[Entry, ...]:
    question_file, answer_file = data_files(category)
    questions, executable = wheel.records(question_file), category in EXECUTABLE
    if category.endswith("relevance"):
        answers: list[list[Json]] = [[]] * len(questions)
    else:
        answers = [each["ground_truth"] for each in wheel.records(answer_file)]
    found = []
    for question, answer in zip(questions, answers, strict=True):
        docs = question["function"]
        calls = [accepted_call(source, docs) for source in answer] if executable else answer
        expected = [
            ExpectedCall(next(doc for doc in docs if doc["name"] == name), accepted, executable)
            for call in (calls if "parallel" in category else calls[:1])
            for name, accepted in call.items()
        ]
        messages = question["question"] if category == "sql" else question["question"][0]
        found.append(Entry(question["id"], category, messages, docs, expected))
    return tuple(found)


def sensitivity_sample(wheel: Wheel) -> list[Entry]:
    """Return the entries that every format-sensitivity configuration asks, in the order that numbers their ids."""
    chosen = json.loads(wheel.text(f"data/BFCL_v4_{FORMAT_SENSITIVITY}.json"))
    return [entry for category, ids in chosen.items() for entry in entries(wheel, category) if entry.id in ids]
