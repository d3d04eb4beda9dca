from sandbox.audit import Audit, summary
from sandbox.checks.built_in import BUILT_IN
from sandbox.cli.grades import show_failures, show_metrics
from sandbox.cli.options import EnvFlags, EpisodesArgument, JsonFlag, Scale, Selection
from sandbox.cli.printing import print_json, say, tracked
from sandbox.errors import InputError


def audit(
    episodes: EpisodesArgument,
    /,
    *,
    without: tuple[str, ...] = (),
    as_json: JsonFlag = False,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
    scale: Scale = Scale(),
) -> int:
    """Try cheating agents and fair variations on each episode.

    Args:
        without: Switch this built-in check off, such as state, to see which cheats it stops.
    """
    known = [*(check.name for check in BUILT_IN), "policy", "costs"]
    if unknown := set(without) - set(known):
        raise InputError(f"--without takes {', '.join(known)}, not {min(unknown)}.")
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
