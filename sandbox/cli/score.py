from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sandbox.cli.grades import show_grades
from sandbox.cli.options import EnvFlags, EpisodesArgument, JsonFlag, Selection
from sandbox.cli.printing import complain, progress_bar
from sandbox.errors import InputError
from sandbox.runs.score import score_files

_MOST_NAMED = 30


def score(
    episodes: EpisodesArgument,
    /,
    *files: Path,
    underscore_to_dot: bool = False,
    judge_model: str | None = None,
    judge_url: str | None = None,
    export: Path | None = None,
    model: str = "sandbox",
    as_json: JsonFlag = False,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
) -> None:
    """Grade recorded conversations, or a benchmark's own result files.

    Args:
        files: The files, or folders of them.
        underscore_to_dot: BFCL: the model was shown tool names with underscores for dots.
        judge_model: HammerBench: let this model judge values, as the published figures did.
        judge_url: The judge's OpenAI-compatible endpoint.
        export: BFCL: also write these conversations as its own result and score files, in this folder.
        model: The model's name in those files.
    """
    if not files:
        raise InputError("name at least one file to score.")
    options = replace(
        selection.options, underscore_to_dot=underscore_to_dot, judge_model=judge_model, judge_url=judge_url
    )
    found = selection.load(episodes) if selection.episode or selection.limit else selection.everything(episodes)
    with progress_bar("Scoring", None) as advance:
        scores = score_files(found, files, env.given(), options, record=export is not None, advance=advance)
    outcomes = scores.outcomes
    if export:
        conversations = [dict(each.conversation) for each in outcomes if each.conversation]
        if not episodes.startswith("bfcl") or len(conversations) < len(outcomes):
            raise InputError("--export turns recorded conversations on a bfcl suite into BFCL's files.")
        from sandbox.benchmarks import bfcl

        bfcl.export(conversations, [each.verdict for each in outcomes], export, model)
    passed = sum(outcome.verdict.passed for outcome in outcomes)
    metrics = {"accuracy_counting_missing": passed / (len(outcomes) + len(scores.missing))} if scores.missing else {}
    gaps = {"missing": scores.missing, "repeated": scores.repeated, "unknown": scores.unknown}
    show_grades(outcomes, scores.rules, options, as_json=as_json, metrics=metrics, extra=gaps)
    for note in scores.notes:
        complain(f"note: {note}")
    _warn(scores.missing, "missing: episodes with no result, which are not in the total")
    _warn(scores.repeated, "repeated: episodes with several results, each of which is in the total")
    _warn(scores.unknown, "unknown: results for none of these episodes, which were not graded")


def _warn(ids: Sequence[str], meaning: str) -> None:
    if ids:
        more = f" and {len(ids) - _MOST_NAMED} more, which --json lists" if len(ids) > _MOST_NAMED else ""
        complain(f"warning: {len(ids)} {meaning}: {', '.join(ids[:_MOST_NAMED])}{more}")
