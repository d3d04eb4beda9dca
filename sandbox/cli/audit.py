from typing import Literal

from sandbox.audit import Audit, summary
from sandbox.cli.grades import show_failures, show_metrics
from sandbox.cli.options import EnvFlags, EpisodesArgument, JsonFlag, Scale, Selection
from sandbox.cli.printing import print_json, say, tracked


def audit(
    episodes: EpisodesArgument,
    /,
    *,
    without: tuple[Literal["state", "path", "answer", "restraint", "budget"], ...] = (),
    as_json: JsonFlag = False,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
    scale: Scale = Scale(),
) -> int:
    """Try cheating agents and fair variations on each episode.

    Args:
        without: Switch this rule off, to see which cheats it stops.
    """
    found = selection.load(episodes)
    job = Audit(found, env.settings(), env.seed, frozenset(without))
    findings = list(tracked(scale.spread()(job, len(found)), "Auditing", len(found)))
    failed = [(each.episode, each.failures) for each in findings if each.failures]
    passed = len(findings) - len(failed)
    if as_json:
        rows = [
            {"id": each.episode, "passed": not each.failures, "failures": [one._asdict() for one in each.failures]}
            for each in findings
        ]
        print_json({"total": len(findings), "passed": passed, "metrics": summary(findings), "episodes": rows})
    else:
        show_failures(failed)
        show_metrics(summary(findings))
        say(
            f"{passed} of {len(findings)} episodes stop every cheat and pass every variation",
            "bold red" if failed else "bold green",
        )
    return int(bool(failed))
