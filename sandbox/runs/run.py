"""`sandbox.run`, and the choice of an agent that it shares with the command."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sandbox.benchmarks import Options
from sandbox.calls import Json
from sandbox.checks.check import Check, Function
from sandbox.episode.base import Endless
from sandbox.errors import InputError
from sandbox.hosting.plugins import AppSource
from sandbox.perturb import NOISE_LEVELS
from sandbox.runs.agents import Agent, Gold, PythonAgent
from sandbox.runs.endpoint import KEY_VARIABLE, Endpoint
from sandbox.runs.plan import Plan, Run, carry_out
from sandbox.runs.processes import Processes
from sandbox.settings import Reward, Settings
from sandbox.suites import Episodes, find_episodes
from sandbox.users.user import AnyUser


def run(
    episodes: Episodes = "core",
    agent: str | Callable[..., object] | None = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str = KEY_VARIABLE,
    temperature: float | None = None,
    max_tokens: int | None = None,
    extra_body: Mapping[str, Json] | None = None,
    mode: str | None = None,
    out: str | Path | None = None,
    trials: int = 1,
    concurrency: int | None = None,
    timeout: float | None = None,
    retries: int = 5,
    workers: int = 1,
    limit: int | None = None,
    apps: Iterable[AppSource] = (),
    data: str | Path | None = None,
    snapshots: bool = False,
    reward: Reward = "outcome",
    rules: str = "official",
    noise: str | Iterable[str] = "clean",
    faults: float = 0.0,
    distractors: int = 0,
    stop_on_failure: bool = False,
    checks: Iterable[Check | Function] = (),
    user: AnyUser | str | None = None,
    seed: int = 0,
) -> Run:
    """Run an agent or a model, and return `.total`, `.passed`, `.metrics` and `.verdicts`.

    The other arguments are the flags of `sandbox run`, and those of `sandbox.make`.

    Args:
        episodes: A suite's name, a file or folder, or episodes from `load`.
        agent: `"gold"`, a function of `(messages, tools)` that may be async, or its `"MODULE:NAME"`.
        out: A file to keep the run in. If it holds part of the same run, that is resumed.
        noise: One level, several, or `"all"`.
    """
    for name, count in {"trials": trials, "concurrency": concurrency, "workers": workers, "limit": limit}.items():
        if count is not None and not (isinstance(count, int) and count >= 1):
            raise InputError(f"{name} is a whole number, 1 or more, not {count!r}.")
    request = request_of(temperature, max_tokens, extra_body)
    chosen = choose_agent(agent, model, base_url, mode, request, api_key_env, timeout, retries)
    named = NOISE_LEVELS if noise == "all" else [noise] if isinstance(noise, str) else list(dict.fromkeys(noise))
    settings = Settings(reward, rules, "clean", faults, distractors, stop_on_failure, checks, user)
    levels = [replace(settings, noise=level) for level in named or ["clean"]]
    found = find_episodes(episodes, tuple(apps), Options(Path(data) if data else None, mode), snapshots=snapshots)
    if not isinstance(found, Endless):
        found = found[:limit]
    elif limit:
        found = found.first(min(limit, len(found)))
    elif len(found) == Endless.length:
        raise InputError("this suite has no end. Give a limit.")
    plan = Plan(found, chosen, levels, seed, trials, mode, snapshots)
    records = carry_out(plan, Path(out) if out else None, concurrency or usual_concurrency(chosen), Processes(workers))
    return Run(len(records), sum(record.outcome.verdict.passed for record in records), records)


def request_of(temperature: float | None, max_tokens: int | None, extra: Mapping[str, Json] | None) -> dict[str, Json]:
    given = {"temperature": temperature, "max_tokens": max_tokens}
    request = {name: value for name, value in given.items() if value is not None} | dict(extra or {})
    try:
        json.dumps(request, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the temperature and the extra body must be plain JSON: {error}.") from None
    return request


def choose_agent(
    agent: str | Callable[..., object] | None,
    model: str | None,
    base_url: str | None,
    mode: str | None,
    request: Mapping[str, Json],
    key_variable: str,
    timeout: float | None,
    retries: int,
) -> Agent:
    if timeout is not None and not timeout > 0:
        raise InputError(f"the timeout is a number of seconds above 0, not {timeout!r}.")
    if retries < 0:
        raise InputError(f"retries is 0 or more, not {retries!r}.")
    if agent is None:
        if not model:
            raise InputError("say what to run: an agent (gold or MODULE:NAME), or a model and its base URL.")
        if not base_url:
            raise InputError(f'give the base URL that serves "{model}", such as http://127.0.0.1:8000/v1.')
        return Endpoint(model, base_url.strip(), mode == "prompt", request, key_variable, timeout, retries)
    if model or base_url or request:
        raise InputError("a model, a base URL and sampling settings are for an endpoint. Give those or an agent.")
    return Gold() if agent == "gold" else PythonAgent(agent, mode == "prompt", timeout)


def usual_concurrency(agent: Agent) -> int:
    """Someone's own function may not be safe to call twice at once."""
    return 8 if isinstance(agent, Endpoint) else 1
