"""Making many sequences of calls, and cutting one that shows a fault down to what the fault needs."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from sandbox.calls import Json
from sandbox.testing.findings import Fault, Finding
from sandbox.testing.pool import Pool, values_in
from sandbox.testing.trial import Bench, Link, PlannedCall, Trial, TriedCall

_LONGEST = 30
_MOST_FINDINGS = 30


class Search:
    """What is learnt about one app, over all its starting worlds."""

    def __init__(self, drawn: Mapping[str, Sequence[dict[str, Json]]], seed: int) -> None:
        self._drawn, self._random = drawn, Random(seed)
        self._worked: dict[str, list[dict[str, Json]]] = {}
        self.tried: Counter[str] = Counter()
        self.succeeded: Counter[str] = Counter()
        self.findings: dict[tuple[str, str, str], Finding] = {}
        self.stuck = False

    def explore(self, bench: Bench, calls: int) -> None:
        start = Pool.of(bench.start.origin)
        self._worked = {name: [] for name in self._drawn}
        for fault in () if self.stuck else Trial(bench).end_turn():
            finding = Finding(fault.kind, "", f"A turn with no calls {fault.message}", fault.where)
            self.findings.setdefault((fault.kind, "", fault.mark), finding)
        while calls > 0 and len(self.findings) < _MOST_FINDINGS and not self.stuck:
            trial, pool = Trial(bench), start.fork()
            steps: list[PlannedCall] = []
            made: list[TriedCall] = []
            for number in range(min(calls, self._random.randint(_LONGEST // 3, _LONGEST))):
                steps.append(step := self._next(bench, pool, number))
                made.append(trial.make(step))
                self.tried[step.tool] += 1
                if late := next((each for each in made[-1].faults if each.kind == "timeout"), None):
                    # Going on, or cutting these calls down, would wait as long again each time.
                    self.stuck = True
                    shown = tuple(each.call for each in made if each is made[-1] or (each.result and each.result.wrote))
                    found = Finding("timeout", step.tool, late.message, late.where, bench.start.name, shown)
                    self.findings["timeout", step.tool, ""] = found
                    return
                if number in trial.results:
                    self.succeeded[step.tool] += 1
                    pool.add(step.tool, trial.results[number])
                    self._worked[step.tool].append(made[-1].call.arguments)
                    pool.add(step.tool, made[-1].call.arguments)
                    if not made[-1].changes:  # what an untouched world shows is there for every later sequence too
                        start.add(step.tool, [trial.results[number], made[-1].call.arguments])
            calls -= len(steps)
            for at, each in enumerate(bench.repeated(steps, made)):
                for fault in each.faults:
                    if (
                        key := (fault.kind, "" if fault.kind == "rule" else each.call.name, fault.mark)
                    ) not in self.findings:
                        self.findings[key] = _finding(bench, made[: at + 1], fault)

    def _next(self, bench: Bench, pool: Pool, number: int) -> PlannedCall:
        random, names = self._random, list(self._drawn)
        # Half of the calls go to the tools that are hardest to satisfy.
        weights = [1 / (1 + self.succeeded[name]) for name in names] if number % 2 else None
        (name,) = random.choices(names, weights)
        schema = bench.origin.tools[name][1].schema["function"]["parameters"]
        keep, swap = random.choice((0, 0.4, 1)), random.choice((0.3, 0.7, 0.95))
        drawn = random.choice(self._drawn[name])
        if self._worked[name] and random.random() < 0.3:
            # Most of a call that worked takes the rest of it deeper into the tool.
            worked = random.choice(self._worked[name])
            drawn, swap = drawn | {key: value for key, value in worked.items() if random.random() < 0.7}, 0.2
        arguments = {key: value for key, value in drawn.items() if key in schema["required"] or random.random() < keep}
        return PlannedCall(number, name, pool.mixed(name, "", arguments, schema, random, swap))


def _finding(bench: Bench, made: list[TriedCall], fault: Fault) -> Finding:
    """Shrink until no one change leaves the fault standing."""
    by_repeating = fault not in made[-1].faults
    shrinking = True
    while shrinking:
        shrinking = False
        for smaller in _smaller(made):
            again = bench.run(smaller)
            last = (bench.repeated(smaller, again) if by_repeating else again)[-1]
            if same := next((each for each in last.faults if (each.kind, each.mark) == (fault.kind, fault.mark)), None):
                made, fault, shrinking = again, same, True
                break
    calls = tuple(each.call for each in made)
    return Finding(fault.kind, calls[-1].name, fault.message, fault.where, bench.start.name, calls)


def _smaller(made: Sequence[TriedCall]) -> Iterator[list[PlannedCall]]:
    links: dict[Json, Link] = {}
    steps = []
    for number, each in enumerate(made):
        steps.append(PlannedCall(number, each.call.name, _linked(each.call.arguments, links)))
        for keys, value in values_in(
            json.loads(each.result.content) if each.result and not each.result.error else None
        ):
            if isinstance(value, str):
                links.setdefault(value, Link(value, number, keys))
    size = len(steps) - 1
    while size:
        yield from (steps[:at] + steps[at + size :] for at in range(0, len(steps) - size, size))
        size //= 2
    for at, step in enumerate(steps):
        for arguments in _simpler(made[at].call.arguments):
            yield [*steps[:at], step._replace(arguments=arguments), *steps[at + 1 :]]


def _linked(value: Json, links: Mapping[Json, Link]) -> Json:
    if isinstance(value, dict):
        return {key: _linked(part, links) for key, part in value.items()}
    return [_linked(part, links) for part in value] if isinstance(value, list) else links.get(value, value)


def _simpler(value: Json) -> Iterator[Json]:
    if isinstance(value, dict):
        yield from ({key: part for key, part in value.items() if key != gone} for gone in value)
        yield from (value | {key: other} for key, part in value.items() for other in _simpler(part))
    elif isinstance(value, list):
        yield from (value[:at] + value[at + 1 :] for at in range(len(value)))
        yield from ([*value[:at], other, *value[at + 1 :]] for at, part in enumerate(value) for other in _simpler(part))
    elif isinstance(value, str) and value not in ("", "a"):
        yield "a"
    elif type(value) in (int, float) and value not in (0, 1):
        yield 1
