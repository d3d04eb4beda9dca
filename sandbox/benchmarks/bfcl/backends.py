"""BFCL's own backend classes, loaded so that they share nothing: no clock, precision, random stream or disk."""

import json
import operator
import pickle
import sys
import threading
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cached_property, lru_cache, reduce
from random import Random
from types import SimpleNamespace
from typing import Any, Self

from sandbox.benchmarks.bfcl import vectors
from sandbox.benchmarks.bfcl.wheel import Wheel

_SOURCES = "eval_checker.multi_turn_eval.func_source_code"


class _Draws:
    """A `Random` that is seeded on its first draw. Most rollouts make none, and its state is slow to copy."""

    def __init__(self, seed: int, random: Random | None = None) -> None:
        self._seed, self._random = seed, random

    def copy(self) -> "_Draws":
        return _Draws(self._seed, self._random and copied(self._random))

    def randint(self, low: int, high: int) -> int:
        return (self._random or self._seeded()).randint(low, high)

    def uniform(self, low: float, high: float) -> float:
        return (self._random or self._seeded()).uniform(low, high)

    def _seeded(self) -> Random:
        self._random = Random(self._seed)
        return self._random


class _Moment(datetime):
    """Today is the day of the wheel's release, in UTC and in English."""

    @classmethod
    def today(cls) -> Self:
        return cls(2026, 3, 23)

    @classmethod
    def fromtimestamp(cls, timestamp: float, tz: tzinfo | None = None) -> Self:
        return super().fromtimestamp(timestamp, UTC)

    def timestamp(self) -> float:
        return datetime.timestamp(self.replace(tzinfo=UTC))

    def strftime(self, format: str) -> str:
        return super().strftime(format.replace("%p", "AM" if self.hour < 12 else "PM"))


class _Mpmath(threading.local):
    """Each call sets the precision before it calculates, so a context for each thread keeps calls apart."""

    @cached_property
    def mp(self) -> Any:
        from mpmath import MPContext

        return MPContext()

    def log(self, value: Any) -> Any:
        return self.mp.log(value)


class Padding(list[Any]):
    """One of long context's constant lists. Writing it as JSON costs as much as several whole episodes."""

    @cached_property
    def text(self) -> str:
        return json.dumps(self)


def copied(value: Any) -> Any:
    """Return a deep copy, several times faster than `copy.deepcopy`."""
    return pickle.loads(pickle.dumps(value))


@lru_cache(maxsize=16)
def backend_class(wheel: Wheel, name: str) -> type:
    """Return a class such as `TravelAPI` or `MemoryAPI_kv`."""
    file = wheel.constant("executable_backend_config", "CLASS_FILE_PATH_MAPPING")[name].rpartition(".")[2]
    clock = SimpleNamespace(datetime=_Moment, time=time, timedelta=timedelta)
    if name == "GorillaFileSystem":
        clock = SimpleNamespace(datetime=SimpleNamespace(now=lambda: None))  # for a stamp that nothing reads
    stand_ins = {
        "copy": SimpleNamespace(deepcopy=copied),
        "datetime": clock,
        "random": SimpleNamespace(Random=_Draws),
        "mpmath": _Mpmath(),
        "faiss": SimpleNamespace(IndexFlatIP=int, IndexIDMap=vectors.Index),
        "sentence_transformers": SimpleNamespace(SentenceTransformer=vectors.Encoder),
        f"bfcl_eval.{_SOURCES}.long_context": _padding(wheel),
        f"bfcl_eval.{_SOURCES}.memory_api_metaclass": SimpleNamespace(MemoryAPI=object),  # it only handles files
    }
    module = wheel.module(f"{_SOURCES}.{file}", stand_ins)
    vars(module)["sum"] = _plain_sum
    # pickle finds a class through its module's name. This one is no installed package's.
    private = f"_sandbox_bfcl_{file}"
    for member in vars(module).values():
        if isinstance(member, type) and member.__module__ == module.__name__:
            member.__module__ = private
    found: type = getattr(sys.modules.setdefault(private, module), name)
    return found


def _plain_sum(numbers: Iterable[Any]) -> Any:
    """From Python 3.12 `sum` corrects its rounding, so a result's last digit would depend on the interpreter."""
    return reduce(operator.add, numbers, 0)


@lru_cache(maxsize=1)
def _padding(wheel: Wheel) -> Any:
    constants = vars(wheel.module(f"{_SOURCES}.long_context"))
    return SimpleNamespace(**{name: Padding(each) if type(each) is list else each for name, each in constants.items()})
