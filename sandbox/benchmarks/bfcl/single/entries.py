"""The single-turn questions and their accepted answers, as the wheel holds them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Json, Message

FORMAT_SENSITIVITY = "format_sensitivity"


class ExpectedCall(NamedTuple):
    """One call that an answer must hold."""

    doc: Mapping[str, Json]
    accepted: Mapping[str, Sequence[Json]]
    """Each parameter's alternatives. The alternative `""` lets it be left out."""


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
    retired = category == "sql"
    folder, file = "data/unused_datasets" if retired else "data", f"BFCL_v4_{category}.json"
    questions = wheel.records(f"{folder}/question/{file}" if retired else f"{folder}/{file}")
    if category.endswith("relevance"):
        answers: list[list[Json]] = [[]] * len(questions)
    else:
        answers = [each["ground_truth"] for each in wheel.records(f"{folder}/possible_answer/{file}")]
    found = []
    for question, answer in zip(questions, answers, strict=True):
        docs = question["function"]
        expected = [
            ExpectedCall(next(doc for doc in docs if doc["name"] == name), accepted)
            for call in (answer if "parallel" in category else answer[:1])
            for name, accepted in call.items()
        ]
        messages = question["question"] if retired else question["question"][0]
        found.append(Entry(question["id"], category, messages, docs, expected))
    return tuple(found)


def sensitivity_sample(wheel: Wheel) -> list[Entry]:
    """Return the entries that every format-sensitivity configuration asks, in the order that numbers their ids."""
    chosen = json.loads(wheel.text(f"data/BFCL_v4_{FORMAT_SENSITIVITY}.json"))
    return [entry for category, ids in chosen.items() for entry in entries(wheel, category) if entry.id in ids]
