"""A regression test for an agent, in one line."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sandbox.calls import Message
from sandbox.runs.plan import Run
from sandbox.runs.record import Record
from sandbox.runs.run import run
from sandbox.runs.store import read_records
from sandbox.suites import Episodes

_SHOWN = 3
_WIDTH = 500


def assert_passes(episodes: Episodes, agent: str | Callable[..., object] | None = None, **options: Any) -> Run:
    """Run an agent, and raise an AssertionError with the conversations and verdicts if any episode fails.

    The arguments are those of `sandbox.run`, whose result is returned.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    with TemporaryDirectory() as folder:  # Only a stored run keeps its conversations.
        out = Path(options.pop("out", None) or Path(folder, "run.sqlite"))
        finished = run(episodes, agent, out=out, **options)
        failed = [record for record in read_records(out) if not record.outcome.verdict.passed]
    if failed:
        told = [*map(_told, failed[:_SHOWN]), *(str(record.outcome.verdict) for record in failed[_SHOWN:])]
        raise AssertionError("\n\n".join([f"{len(failed)} of {finished.total} rollouts failed.", *told]))
    return finished


def _told(record: Record) -> str:
    lines = [line for _, message in record.transcript for line in _lines(message)]
    title = f"--- {record.outcome.verdict.episode} (noise {record.outcome.noise}, trial {record.trial})"
    shortened = (line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…" for line in lines)
    return "\n".join([title, *shortened, str(record.outcome.verdict)])


def _lines(message: Message) -> Iterator[str]:
    calls = [call["function"] for call in message.get("tool_calls", ())]
    if message["content"] or not calls:
        yield f"{message['role']}: {message['content']}"
    yield from (f"call: {call['name']} {call['arguments']}" for call in calls)
