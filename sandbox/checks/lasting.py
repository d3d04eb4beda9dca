"""What a turn leaves behind although the state does not show it: what others saw, and wrong tries at a lock."""

from collections.abc import Hashable, Iterator

from sandbox.checks.costs import Made, changes_by_call, toggled
from sandbox.checks.fields import canonical
from sandbox.checks.path import Evidence
from sandbox.checks.state import Miss
from sandbox.checks.verdict import failure
from sandbox.world.store import Change
from sandbox.world.world import World


def lasting_misses(evidence: Evidence, world: World) -> list[Miss]:
    """Only what goes beyond gold counts: the user may give a wrong PIN, or change their mind within a turn."""
    expected = evidence.expected
    made = [(call, result) for _, call, result in evidence.calls(evidence.trace.start)]
    gold = [(each.call, each.outcome) for each in expected.calls]
    causes = {
        tool: f"{tool} was given a wrong PIN or password, and such tries are counted"
        for tool in _wrong_tries(made)[len(_wrong_tries(gold)) :]
    }
    writes = sum(result.wrote for _, result in made)
    may_undo = writes > 1 and [each[:2] for each, _ in made] != [each[:2] for each, _ in gold]
    # Making the calls again is slow, and most turns touch nothing that other people see.
    if may_undo and any(each.shape.seen for each in world.recent_changes()):
        for change, field in _taken_back(made, expected.before):
            if not any(each.table == change.table for each, _ in _taken_back(gold, expected.before)):
                where = f"{change.table} {change.key}"
                causes.setdefault(where, f"{where}: other people saw a change of {field} that was then taken back")
    return [Miss(failure(cause, where), where, lasting=True) for where, cause in causes.items()]


def _wrong_tries(made: Made) -> list[str]:
    """Return the tool of each different try."""
    return list({(call.name, canonical(call.arguments)): call.name for call, result in made if result.denied}.values())


def _taken_back(made: Made, start: World) -> Iterator[tuple[Change, str]]:
    """Yield each change, with its field, that reverses an earlier one which other people had seen."""
    shown: set[Hashable] = set()
    for changes in changes_by_call(made, start):
        for change in changes:
            before, after = change.before or {}, change.after or {}
            if not before and any(each.before and each.table == change.table for each in changes):
                continue  # split off another row, as one day of a series is, so its values are not news
            for field, audience in change.shape.seen.items():
                cells = {
                    (change.table, change.key, field, item) for item in toggled(before.get(field), after.get(field))
                }
                if cells & shown and (audience == field or before.get(audience)):
                    yield change, field
                shown |= cells
