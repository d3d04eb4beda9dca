"""Trying an app's rules on a turn."""

from collections.abc import Iterator

from sandbox.testing.deadline import Overdue, deadline
from sandbox.testing.findings import Fault, Kind
from sandbox.testing.outside import Code
from sandbox.views.turn import TurnView
from sandbox.world.app import App, blueprint


def rule_faults(app: type[App], turn: TurnView, code: Code, timeout: float) -> Iterator[Fault]:
    for rule in blueprint(app).rules:
        try:
            with deadline(timeout):
                found = rule(turn.world[app.name], turn)
        except (Exception, Overdue) as error:
            fault = code.crash(error)
            kind: Kind = "timeout" if isinstance(error, Overdue) else "rule"
            yield fault._replace(kind=kind, message=f"is followed by the rule {rule.__name__}, which {fault.message}")
        else:
            if not isinstance(found, str | None):
                where = f"{rule.__code__.co_filename}:{rule.__code__.co_firstlineno}"
                yield Fault(
                    "rule",
                    f"is followed by the rule {rule.__name__}, which returns {str(found)[:80]}",
                    rule.__name__,
                    where,
                )
