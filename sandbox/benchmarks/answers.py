"""What benchmarks share whose items take one answer, written in a text format of their own."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sandbox import limits
from sandbox.benchmarks import Options
from sandbox.calls import Call, Json, Reply
from sandbox.checks.verdict import Step, Trace
from sandbox.episode.base import Episode, Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.formats import parse
from sandbox.formats.plain import Allowance, encodable
from sandbox.outcome import Outcome, outcome_of
from sandbox.reading import Document, read_documents
from sandbox.rollout import Rollout, Settings

_T = TypeVar("_T")


@dataclass(frozen=True)
class TextFormat:
    """How a benchmark has models write a call."""

    attempted: Callable[[str], object]
    """Whether a text tries to be in this format. If it does, no other reading can rescue it."""
    decode: Callable[[str], Sequence[Call]]
    """Raises `ValueError` with the cause if the text is unreadable."""

    def read(self, action: object, tools: Toolset, exclusive: bool) -> Reply:
        """Read an action. `exclusive` reads text as the benchmark's scorer does, knowing no other format."""
        raw = _text_of(action)
        if raw is None:
            reply = parse(action, tools.schemas)
            if reply.calls or reply.error or not self.attempted(reply.text):
                return reply
            raw = reply.text
        if len(raw) > limits.ACTION_CHARACTERS:
            return parse(raw, tools.schemas)
        raw = encodable(raw)
        text = raw if exclusive else raw.rpartition("</think>")[2]
        if not exclusive and ("<think>" in text or not self.attempted(text)):
            return parse(raw, tools.schemas)
        try:
            allowance = Allowance()
            return Reply(tuple(allowance.call(call.name, call.arguments) for call in self.decode(text)), raw=raw)
        except (ValueError, RecursionError) as error:
            return Reply((), text, str(error) if self.attempted(text) else None, raw)


def _text_of(action: object) -> str | None:
    """Return model text, whether it came bare or as all that a chat message holds."""
    if isinstance(action, str):
        return action
    if not isinstance(action, Mapping) or any(action.get(key) for key in ("tool_calls", "function_call", "name")):
        return None
    content = action.get("content")
    return content if isinstance(content, str) else None


def graded_step(trace: Trace, turn: Turn) -> Step:
    """Return the answer. Name noise cannot reach a tool that is not on offer, so a call to one is taken as sent."""
    step, gold = trace.steps[-1], turn.gold[0]
    return (
        step if isinstance(gold, str) or gold[0].name in turn.tools.by_name else step._replace(calls=step.reply.calls)
    )


def checked_mode(options: Options) -> str | None:
    if options.mode not in (None, "fc", "prompt"):
        raise InputError(f"mode is fc or prompt, not {options.mode!r}.")
    return options.mode


def records(path: Path) -> Iterator["AnswerRow"]:
    """Yield the items of a JSON array, or the lines of a JSON Lines file."""
    for document in read_documents(path):
        if isinstance(document.data, list):
            yield from (AnswerRow(data, document, (index,)) for index, data in enumerate(document.data))
        else:
            yield AnswerRow(document.data, document, ())


@dataclass(frozen=True, slots=True)
class AnswerRow:
    data: Json
    _document: Document
    _keys: tuple[int, ...]

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self._document.where(*self._keys)}: {cause}")

    def read(self, reader: Callable[[Json], _T], shape: str) -> _T:
        """Apply a reader that takes the record's shape for granted, and name the line if that was wrong."""
        try:
            return reader(self.data)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = f"has no {error}" if isinstance(error, KeyError) else "cannot be used"
            raise self.fault(f"this record {cause}. It should be {shape}.") from None


def result_files(
    paths: Sequence[Path], reader: Callable[[Json], _T], shape: str, notes: list[str]
) -> Iterator[tuple[Path, list[_T]]]:
    """Yield each result file with its rows. A folder's other files are named in `notes`."""
    for path in paths:
        files = sorted(path.rglob("*.json*")) if path.is_dir() else [path]
        others = []
        for file in files:
            rows, faults = [], []
            found = list(records(file))
            for record in found:
                try:
                    rows.append(reader(record.data))
                except (LookupError, TypeError, AttributeError, ValueError):
                    faults.append(record)
            if not rows and file != path:
                others.append(str(file.relative_to(path)))
                continue
            if faults:
                faults[0].read(reader, shape)
            if not rows:
                raise InputError(f"{file}: there are no results in this file. Each should be {shape}.")
            yield file, rows
        if len(others) == len(files):
            raise InputError(f"{path}: there is no result file in this folder. Each result should be {shape}.")
        if others:
            notes.append(f"Not result files, so left out of {path}: {listed(others)}.")


def played(episode: Episode, settings: Settings, actions: Iterable[object]) -> Outcome:
    rollout = Rollout(episode, settings)
    for action in actions:
        rollout.step(action)
    return outcome_of(rollout)


def typed(value: Json, kind: type[_T]) -> _T:
    """Return a value of a record, for `AnswerRow.read` to refuse if it has another type."""
    if not isinstance(value, kind):
        raise TypeError
    return value


def share(outcomes: Iterable[float]) -> float:
    """Return the mean, which is 0 for no outcomes, as in the benchmarks' own scorers."""
    values = list(outcomes)
    return sum(values) / len(values) if values else 0.0


def shown(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}…"


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
