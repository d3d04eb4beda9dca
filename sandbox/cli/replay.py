import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from sandbox.cli.files import replacing
from sandbox.cli.grades import show_grades
from sandbox.cli.options import EnvFlags, EpisodesArgument, JsonFlag, Scale, Selection
from sandbox.cli.printing import tracked
from sandbox.errors import InputError
from sandbox.runs.data_version import data_version
from sandbox.runs.replay import Replay


def replay(
    episodes: EpisodesArgument,
    /,
    *,
    out: Path | None = None,
    as_json: JsonFlag = False,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
    scale: Scale = Scale(),
) -> int:
    """Execute gold through the env and grade it.

    Args:
        out: Write the conversations here, one JSON line each, for fine-tuning or for `score`.
    """
    if out and out.exists() and Path(episodes).exists() and out.samefile(episodes):
        raise InputError(f"--out would overwrite the episodes in {out}. Name another file.")
    found, settings = selection.load(episodes), env.each_level()
    job = Replay(found, settings, env.seed, record=out is not None)
    outcomes = []
    with replacing(out) if out else nullcontext() as file:
        for played in tracked(scale.spread()(job, len(found)), "Replaying", len(found)):
            for outcome in played:
                if file:
                    print(json.dumps(outcome.conversation, ensure_ascii=False), file=file)
                outcomes.append(replace(outcome, conversation=None) if file else outcome)
    data = data_version(found, selection.plugin, selection.options)
    show_grades(outcomes, settings[0].rules, data, as_json=as_json, brief=True)
    return int(not all(outcome.verdict.passed for outcome in outcomes))
