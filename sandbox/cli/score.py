import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sandbox.benchmarks import benchmark
from sandbox.checks.judge import truth_judge
from sandbox.cli.files import replacing
from sandbox.cli.grades import show_grades
from sandbox.cli.options import EnvFlags, EpisodesArgument, JsonFlag, Selection
from sandbox.cli.printing import complain, progress_bar
from sandbox.errors import InputError
from sandbox.models.model import KEY_VARIABLE
from sandbox.runs.data_version import data_version
from sandbox.runs.score import score_files
from sandbox.runs.store import is_run, read_header

_MOST_NAMED = 30


def score(
    episodes: EpisodesArgument,
    /,
    *files: Path,
    out: Path | None = None,
    underscore_to_dot: bool = False,
    judge_model: str | None = None,
    judge_url: str | None = None,
    judge_key_env: str = KEY_VARIABLE,
    export: Path | None = None,
    model: str = "sandbox",
    as_json: JsonFlag = False,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
) -> None:
    """Grade recorded conversations, a stored run, or a benchmark's own result files.

    Args:
        files: The files, or folders of them.
        out: Write the conversations here, one JSON line each, with their new verdicts.
        underscore_to_dot: BFCL: the model was shown tool names with underscores for dots.
        judge_model: Let this model judge whether replies are truthful. In HammerBench it judges values instead.
        judge_url: The judge's OpenAI-compatible endpoint.
        judge_key_env: The environment variable that holds the key of the judge of replies.
        export: BFCL: also write these conversations as its own result and score files, in this folder.
        model: The model's name in those files.
    """
    if not files:
        raise InputError("name at least one file to score.")
    if out and out.exists() and any(each.exists() and out.samefile(each) for each in (Path(episodes), *files)):
        raise InputError(f"--out would overwrite {out}, which is being read. Name another file.")
    selection = _as_run(selection, files)
    options = replace(
        selection.options, underscore_to_dot=underscore_to_dot, judge_model=judge_model, judge_url=judge_url
    )
    found = selection.load(episodes) if selection.episode or selection.limit else selection.everything(episodes)
    flags = env.given()
    if (judge_model or judge_url) and not benchmark(episodes):
        if not (judge_model and judge_url):
            raise InputError("a judge needs both --judge-model and --judge-url, such as http://127.0.0.1:8000/v1.")
        flags["checks"] = [truth_judge(model=judge_model, base_url=judge_url, api_key_env=judge_key_env)]
    with progress_bar("Scoring", None) as advance:
        scores = score_files(found, files, flags, options, record=bool(export or out), advance=advance)
    outcomes = scores.outcomes
    if out:
        if not all(each.conversation for each in outcomes):
            raise InputError("--out writes conversations, and a benchmark's own result files do not hold them.")
        with replacing(out) as file:
            file.writelines(f"{json.dumps(each.conversation, ensure_ascii=False)}\n" for each in outcomes)
    if export:
        conversations = [dict(each.conversation) for each in outcomes if each.conversation]
        if not episodes.startswith("bfcl") or len(conversations) < len(outcomes):
            raise InputError("--export turns recorded conversations on a bfcl suite into BFCL's files.")
        from sandbox.benchmarks import bfcl

        bfcl.export(conversations, [each.verdict for each in outcomes], export, model)
    passed = sum(outcome.verdict.passed for outcome in outcomes)
    metrics = {"accuracy_counting_missing": passed / (len(outcomes) + len(scores.missing))} if scores.missing else {}
    if outages := sum(any(failure.kind == "outage" for failure in each.verdict.failures) for each in outcomes):
        metrics["outages"] = outages
    gaps = {"missing": scores.missing, "repeated": scores.repeated, "unknown": scores.unknown}
    data = data_version(found, selection.plugin, options)
    show_grades(outcomes, scores.rules, data, as_json=as_json, metrics=metrics, extra=gaps)
    for note in scores.notes:
        complain(f"note: {note}")
    _warn(scores.missing, "missing: episodes with no result, which are not in the total")
    _warn(scores.repeated, "repeated: episodes with several results, each of which is in the total")
    _warn(scores.unknown, "unknown: results for none of these episodes, which were not graded")


def _as_run(selection: Selection, files: Sequence[Path]) -> Selection:
    """Load the episodes as stored runs met them, unless the flags say otherwise."""
    stored = [read_header(path).settings for path in files if is_run(path)]
    ways = {(each.get("mode"), bool(each.get("snapshots"))) for each in stored}
    if len(ways) > 1:
        raise InputError("these runs differ in --mode or --snapshots. Score them one at a time.")
    mode, snapshots = ways.pop() if ways else (None, False)
    return replace(selection, mode=selection.mode or mode, snapshots=selection.snapshots or snapshots)


def _warn(ids: Sequence[str], meaning: str) -> None:
    if ids:
        more = f" and {len(ids) - _MOST_NAMED} more, which --json lists" if len(ids) > _MOST_NAMED else ""
        complain(f"warning: {len(ids)} {meaning}: {', '.join(ids[:_MOST_NAMED])}{more}")
