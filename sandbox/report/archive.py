"""The episodes as the page carries them: compressed, in parcels that are opened when they are needed."""

import base64
import json
import zlib
from collections.abc import Sequence

from sandbox.calls import Json
from sandbox.report.conversation import laid_out
from sandbox.report.scores import groups_of, kinds_of
from sandbox.runs.record import Record

_PARCEL = 200


class Archive:
    """Takes one run after another. Rollouts of the same episode, noise level and trial share a row."""

    def __init__(self, runs: int) -> None:
        self._runs = runs
        self._rows: dict[tuple[str, str, str, int, int], dict[str, Json]] = {}
        self._parcels: list[str] = []
        self._open: list[Json] = []

    def add(self, run: int, record: Record) -> None:
        status = "outage" if record.outage else "passed" if record.outcome.verdict.passed else "failed"
        place = len(self._parcels) * _PARCEL + len(self._open)
        self._row(run, record)["runs"][run] = {
            "status": status,
            "kinds": kinds_of(record),
            "outage": record.outage and record.outage.kind,
            "waste": list(record.outcome.verdict.costs),
            "ungraded": bool(record.outcome.verdict.not_graded),
            "place": place,
        }
        self._open.append(laid_out(record))
        if len(self._open) == _PARCEL:
            self._parcels.append(_packed(self._open))
            self._open = []

    def index(self) -> str:
        return _packed({"parcel": _PARCEL, "rows": list(self._rows.values())})

    def count(self, passed: int, failed: int) -> int:
        """Return how many rows one run passed and another failed."""
        pairs = ((row["runs"][passed], row["runs"][failed]) for row in self._rows.values())
        return sum((one["status"], other["status"]) == ("passed", "failed") for one, other in pairs if one and other)

    def parcels(self) -> Sequence[str]:
        return [*self._parcels, _packed(self._open)]

    def _row(self, run: int, record: Record) -> dict[str, Json]:
        verdict, noise = record.outcome.verdict, record.outcome.noise
        repeat = 0  # a run may hold one id twice
        while True:
            key = (verdict.suite, verdict.episode, noise, record.trial, repeat)
            new = dict(zip(("suite", "id", "noise", "trial", "repeat"), key, strict=True), groups=groups_of(record))
            row = self._rows.setdefault(key, new | {"runs": [None] * self._runs})
            if row["runs"][run] is None:
                return row
            repeat += 1


def _packed(value: Json) -> str:
    """Base64 has no character that means anything in HTML, so no text can end the element that holds it."""
    return base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()
