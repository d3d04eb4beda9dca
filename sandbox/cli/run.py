import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from sandbox.calls import Json
from sandbox.cli.grades import show_grades
from sandbox.cli.options import EnvFlags, EpisodesArgument, JsonFlag, Positive, Scale, Selection
from sandbox.cli.printing import complain, progress_bar
from sandbox.errors import InputError
from sandbox.models.model import KEY_VARIABLE
from sandbox.runs.data_version import data_version
from sandbox.runs.plan import Plan, carry_out, run_figures, with_seconds
from sandbox.runs.run import AgentChoice, check_target, request_of, shortfall, tool_patience, usual_concurrency
from sandbox.runs.supporting import SupportingModels

_NO_MODELS = SupportingModels()


def run(
    episodes: EpisodesArgument,
    /,
    *,
    agent: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    api: Literal["chat", "responses"] = "chat",
    api_key_env: str = KEY_VARIABLE,
    temperature: float | None = None,
    max_tokens: Annotated[int | None, Positive] = None,
    extra_body: str = "{}",
    drop_reasoning: bool = False,
    system: str | None = None,
    fail_under: float | None = None,
    out: Path | None = None,
    trials: Annotated[int, Positive] = 1,
    concurrency: Annotated[int | None, Positive] = None,
    timeout: float | None = None,
    tool_timeout: float | None = None,
    retries: int = 5,
    as_json: JsonFlag = False,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
    supporting: Annotated[SupportingModels, Parameter(name="*", group="Judge and user")] = _NO_MODELS,
    scale: Scale = Scale(),
) -> int:
    """Run a model or a Python agent, and grade it.

    Args:
        agent: gold, MODULE:NAME or FILE.py:NAME. It is called with (messages, tools), and may be async.
        model: The model's name at the endpoint.
        base_url: An OpenAI-compatible endpoint, such as http://127.0.0.1:8000/v1.
        api: Chat Completions, or the Responses API, which OpenAI's reasoning models need for tools.
        api_key_env: The environment variable that holds the endpoint's key.
        temperature: The endpoint's own by default.
        max_tokens: The most that one reply may have.
        extra_body: A JSON object of further fields for every request.
        drop_reasoning: Do not send a model's reasoning and signatures back to it.
        system: Text to add to each episode's system message.
        fail_under: Exit with status 1 if the accuracy is below this share, from 0 to 1.
        out: Keep the run in this SQLite file. The same command then resumes it.
        trials: Play each episode so many times, for pass@k and pass^k.
        concurrency: Rollouts at a time in each worker; 8 for a model and 1 for an agent by default.
        timeout: Seconds to wait for one reply; 600 for a model and no limit for an agent by default.
        tool_timeout: Seconds to wait for a tool; by default 60, or --timeout but at least 5.
        retries: How often a failed request is sent again.
    """
    request = request_of(temperature, max_tokens, _object(extra_body))
    choice = AgentChoice(agent, model, base_url, api, request, api_key_env, drop_reasoning, system, timeout, retries)
    chosen, patience = choice.agent(selection.mode), tool_patience(tool_timeout, timeout)
    check_target(fail_under)
    found = selection.load(episodes)
    levels = [supporting.added_to(level, chosen, found[0].suite) for level in env.each_level()]
    data = data_version(found, selection.plugin, selection.options)
    plan = Plan(found, chosen, levels, env.seed, trials, selection.mode, selection.snapshots, data)
    try:
        # An agent's own prints would spoil the one JSON object.
        with progress_bar("Running", plan.size) as advance, redirect_stdout(sys.stderr if as_json else sys.stdout):
            records = carry_out(plan, out, concurrency or usual_concurrency(chosen), scale.spread(), advance, patience)
    except KeyboardInterrupt:
        complain(f"Stopped. The same command resumes {out}." if out else "Stopped. Without --out, nothing was kept.")
        raise
    figures = run_figures(records)
    outcomes = [record.outcome for record in records]
    show_grades(outcomes, levels[0].rules, data, as_json=as_json, metrics=figures if as_json else with_seconds(figures))
    if count := figures["outages"]:
        again = "The same command tries them again." if out else "With --out, they could be tried again."
        complain(f"warning: {count} of {len(records)} rollouts met an outage, and count as not passed. {again}")
    if cause := shortfall(sum(outcome.verdict.passed for outcome in outcomes), len(outcomes), fail_under):
        complain(f"failed: {cause}")
    return 1 if cause else 0


def _object(text: str) -> dict[str, Json]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise InputError("""--extra-body is a JSON object, such as '{"top_p": 0.9}'.""")
    return value
