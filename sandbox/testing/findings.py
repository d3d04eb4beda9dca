"""What the checker finds, and how it reads."""

import json
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sandbox.calls import Call, Json

Kind = Literal[
    "exception", "read_only", "state", "randomness", "json", "description", "clock", "disk", "rule", "timeout"
]
_KINDS: dict[Kind, tuple[str, str]] = {
    "exception": (
        "an exception that is not a ToolError",
        "Raise ToolError with what would work instead, or narrow the parameter's type.",
    ),
    "read_only": ("a read-only tool that writes", "Drop read_only=True, or mark the state as Incidental."),
    "state": (
        "state kept outside the world",
        "Keep it in a Table or Single and change it with add, update or remove, so that it is forked and undone.",
    ),
    "randomness": ("unseeded randomness", "Use self.random(...), and let a Table issue ids."),
    "json": ("a result that is not JSON", "Return rows, dicts, lists, text, finite numbers, booleans or None."),
    "description": ("a missing description", "Give the method a docstring: it is all that the model knows of it."),
    "clock": ("use of the wall clock", "Use self.now, or host the class with clock=True."),
    "disk": ("use of the real disk", "Keep the data in the world, or host the class with files=True."),
    "rule": (
        "a rule that fails",
        "Return None or the breach as text, for any turn: one with no calls, or refused ones.",
    ),
    "timeout": ("code that does not return", "Bound its loops and its arguments, or allow more time with --timeout."),
}


class Fault(NamedTuple):
    """Something wrong with one call."""

    kind: Kind
    message: str
    mark: str = ""
    """What tells it from other faults of its kind in the same tool."""
    where: str = ""


@dataclass(frozen=True)
class Finding:
    kind: Kind
    tool: str
    """Empty for a fault in importing the plugin or in building its world."""
    message: str
    where: str = ""
    world: str = ""
    calls: tuple[Call, ...] = ()
    """Calls that show the fault, none of which can be left out."""

    def as_json(self) -> Json:
        calls = [{"name": call.name, "arguments": call.arguments} for call in self.calls]
        return vars(self) | {"calls": calls}

    def __str__(self) -> str:
        title, remedy = _KINDS[self.kind]
        lines = [f"{self.kind}: {title}" + f" ({self.where})" * bool(self.where)]
        lines.append(f"  {self.tool} {self.message}" if self.tool else f"  {self.message}")
        if self.calls:
            lines.append(f"  From {self.world}:")
            lines += (f"    {number}. {_written(call)}" for number, call in enumerate(self.calls, 1))
        return "\n".join([*lines, f"  {remedy}"])


@dataclass(frozen=True)
class Report:
    """What came of checking one app."""

    app: str
    findings: tuple[Finding, ...]
    tools: int = 0
    calls: int = 0
    unreached: tuple[str, ...] = ()
    """The tools that refused every call, so that most of their code was not checked."""

    def as_json(self) -> Json:
        return vars(self) | {"passed": not self.findings, "findings": [each.as_json() for each in self.findings]}

    def __str__(self) -> str:
        outcome = _counted(len(self.findings), "finding") if self.findings else "passed"
        lines = [f"{self.app}: {outcome} ({_counted(self.tools, 'tool')}, {_counted(self.calls, 'call')})"]
        if self.unreached:
            lines.append(f"  No call of {', '.join(self.unreached)} succeeded. A world with data for it checks more.")
        return "\n".join([*lines, *(f"\n{finding}" for finding in self.findings)])


def _written(call: Call) -> str:
    arguments = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return f"{call.name}({', '.join(arguments)})"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
