"""How every grading command shows its result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sandbox.benchmarks import benchmark
from sandbox.calls import Json
from sandbox.checks.verdict import Failure
from sandbox.cli.printing import cell, print_json, print_table, say
from sandbox.outcome import Outcome
from sandbox.runs.metrics import metrics_of

_MOST_FAILURES = 20
_UNTABLED = ("notes", "errata", "reward")


def show_grades(
    outcomes: Sequence[Outcome],
    rules: str,
    data: str,
    *,
    as_json: bool,
    metrics: Mapping[str, Json] | None = None,
    extra: Mapping[str, Json] | None = None,
    brief: bool = False,
) -> None:
    """Print verdicts and figures, with the version of their `data`.

    `metrics` are added to the figures, and `extra` to the JSON object. `brief` leaves out the general figures,
    which say nothing about gold.
    """
    figures = metrics_of(outcomes) | dict(metrics or {})
    passed = sum(outcome.verdict.passed for outcome in outcomes)
    found = benchmark(outcomes[0].verdict.suite) if outcomes else None
    basis = {"rules": rules, "data": data} if found else {"data": data}
    if as_json:
        episodes = [_episode(outcome) for outcome in outcomes]
        print_json(
            {
                "total": len(outcomes),
                "passed": passed,
                **basis,
                "metrics": figures,
                **(extra or {}),
                "episodes": episodes,
            }
        )
        return
    failed = [each for each in outcomes if not each.verdict.passed]
    names = (each.verdict.episode + f" ({each.noise} noise)" * (each.noise != "clean") for each in failed)
    show_failures([(name, each.verdict.failures) for name, each in zip(names, failed, strict=True)])
    if not found:
        _show_apps(outcomes)
    show_metrics({"by_noise": figures.get("by_noise", {})} if brief and not found else figures)
    if ungraded := [each for outcome in outcomes for each in outcome.verdict.not_graded]:
        first = f"{ungraded[0].kind}: {ungraded[0].message}"
        say(f"Checks that were not graded, and so fail nothing: {len(ungraded)}. The first was {first}")
    if lapses := [each for outcome in outcomes for each in outcome.verdict.user_lapses]:
        first = f"{lapses[0].kind}: {lapses[0].message}"
        say(f"Times that the script spoke for the model user: {len(lapses)}. The first was {first}")
    if "reward" in figures:
        say(f"Mean reward {figures['reward']:.3f}")
    if not found:
        say(f"Data version {data}")
    under = f", under {rules} rules, on data version {data}" if found else ""
    say(f"{passed} of {len(outcomes)} passed{under}", "bold red" if failed else "bold green")


def show_failures(failed: Sequence[tuple[str, Sequence[Failure]]]) -> None:
    for name, failures in failed[:_MOST_FAILURES]:
        say(f"FAIL {name}", "bold red")
        for failure in failures:
            say(f"  turn {failure.turn}, {failure.kind}: {failure.message}")
    if len(failed) > _MOST_FAILURES:
        say(f"and {len(failed) - _MOST_FAILURES} more failed; --json lists them all")


def show_metrics(figures: Mapping[str, Json]) -> None:
    plain = [(name, value) for name, value in figures.items() if not isinstance(value, dict) and name not in _UNTABLED]
    if plain:
        print_table(("Metric", "Value"), plain)
    for name, table in figures.items():
        if not (isinstance(table, dict) and table):
            continue
        if all(isinstance(row, dict) for row in table.values()):
            columns = list(dict.fromkeys(column for row in table.values() for column in row))
            print_table((name, *columns), ((key, *map(row.get, columns)) for key, row in table.items()))
        else:
            say(f"{name}: " + ", ".join(f"{key} {cell(value)}" for key, value in table.items()))
    for note in figures.get("notes", ()):
        say(note)


def _show_apps(outcomes: Sequence[Outcome]) -> None:
    apps: dict[str, list[bool]] = defaultdict(list)
    for outcome in outcomes:
        for app in outcome.verdict.labels.get("app", ()):
            apps[app].append(outcome.verdict.passed)
    if len(apps) > 1:
        print_table(("App", "Episodes", "Passed"), ((app, len(each), sum(each)) for app, each in sorted(apps.items())))


def _episode(outcome: Outcome) -> dict[str, Json]:
    verdict = outcome.verdict
    failures = [failure._asdict() for failure in verdict.failures]
    asked = {"questions": verdict.questions, "questions_on_target": verdict.questions_on_target}
    return {
        "id": verdict.episode,
        "passed": verdict.passed,
        **({} if outcome.reward is None else {"reward": outcome.reward}),
        "noise": outcome.noise,
        "failures": failures,
        **({"not_graded": [each._asdict() for each in verdict.not_graded]} if verdict.not_graded else {}),
        **({"user_lapses": [each._asdict() for each in verdict.user_lapses]} if verdict.user_lapses else {}),
        **({"costs": verdict.costs} if verdict.costs else {}),
        **(asked if verdict.questions else {}),
    }
