"""`sandbox.run`, and the choice of an agent that it shares with the command."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from threading import TIMEOUT_MAX

from sandbox.benchmarks import Options
from sandbox.calls import Json
from sandbox.checks.check import Check, Function
from sandbox.episode.base import Endless
from sandbox.errors import InputError
from sandbox.hosting.plugins import AppSource, app_sources
from sandbox.models.model import KEY_VARIABLE, Model
from sandbox.perturb import NOISE_LEVELS
from sandbox.runs.agents import Agent, Gold, PythonAgent
from sandbox.runs.data_version import data_version
from sandbox.runs.endpoint import Endpoint
from sandbox.runs.plan import Plan, Run, carry_out
from sandbox.runs.player import TOOL_TIMEOUT
from sandbox.runs.processes import Processes
from sandbox.runs.supporting import SupportingModels
from sandbox.settings import Reward, Settings
from sandbox.suites import Episodes, find_episodes
from sandbox.users.user import AnyUser

_LEAST_TOOL_TIMEOUT = 5.0


class BelowTarget(AssertionError):
    """A run's accuracy is under `fail_under`. The run itself is in `.run`."""

    run: Run


def run(
    episodes: Episodes = "core",
    agent: str | Callable[..., object] | None = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    api: str = "chat",
    api_key_env: str = KEY_VARIABLE,
    temperature: float | None = None,
    max_tokens: int | None = None,
    extra_body: Mapping[str, Json] | None = None,
    drop_reasoning: bool = False,
    system: str = "",
    mode: str | None = None,
    fail_under: float | None = None,
    out: str | Path | None = None,
    trials: int = 1,
    concurrency: int | None = None,
    timeout: float | None = None,
    tool_timeout: float | None = None,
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
    replies: str = "prose",
    judge_model: str | None = None,
    judge_url: str | None = None,
    judge_key_env: str | None = None,
    user_model: str | None = None,
    user_url: str | None = None,
    user_key_env: str | None = None,
    seed: int = 0,
) -> Run:
    """Run an agent or a model, and return `.total`, `.passed`, `.metrics` and `.verdicts`.

    The other arguments are the flags of `sandbox run`, and those of `sandbox.make`.

    Args:
        episodes: A suite's name, a file or folder, or episodes from `load`.
        agent: `"gold"`, a function of `(messages, tools)` or an `own_loop`, maybe async, or its `"MODULE:NAME"`.
        fail_under: Raise an AssertionError if the accuracy is below this share, from 0 to 1.
        out: A file to keep the run in. If it holds part of the same run, that is resumed.
        noise: One level, several, or `"all"`.
    """
    for name, count in {"trials": trials, "concurrency": concurrency, "workers": workers, "limit": limit}.items():
        if count is not None and not (isinstance(count, int) and count >= 1):
            raise InputError(f"{name} is a whole number, 1 or more, not {count!r}.")
    request = request_of(temperature, max_tokens, extra_body)
    choice = AgentChoice(agent, model, base_url, api, request, api_key_env, drop_reasoning, system, timeout, retries)
    chosen, patience = choice.agent(mode), tool_patience(tool_timeout, timeout)
    check_target(fail_under)
    named = NOISE_LEVELS if noise == "all" else [noise] if isinstance(noise, str) else list(dict.fromkeys(noise))
    settings = Settings(reward, rules, "clean", faults, distractors, stop_on_failure, checks, user, replies)
    apps, options = app_sources(apps), Options(Path(data) if data else None, mode)
    found = find_episodes(episodes, apps, options, snapshots=snapshots)
    if not isinstance(found, Endless):
        found = found[:limit]
    elif limit:
        found = found.first(min(limit, len(found)))
    elif len(found) == Endless.length:
        raise InputError("this suite has no end. Give a limit.")
    supporting = SupportingModels(judge_model, judge_url, judge_key_env, user_model, user_url, user_key_env)
    settings = supporting.added_to(settings, chosen, found[0].suite)
    levels = [replace(settings, noise=level) for level in named or ["clean"]]
    plan = Plan(found, chosen, levels, seed, trials, mode, snapshots, data_version(found, apps, options))
    path, lanes = Path(out) if out else None, concurrency or usual_concurrency(chosen)
    records = carry_out(plan, path, lanes, Processes(workers), tool_timeout=patience)
    finished = Run(len(records), sum(record.outcome.verdict.passed for record in records), records, plan.data)
    if cause := shortfall(finished.passed, finished.total, fail_under):
        error = BelowTarget(cause)
        error.run = finished
        raise error
    return finished


def request_of(temperature: float | None, max_tokens: int | None, extra: Mapping[str, Json] | None) -> dict[str, Json]:
    given = {"temperature": temperature, "max_tokens": max_tokens}
    return {name: value for name, value in given.items() if value is not None} | dict(extra or {})


@dataclass(frozen=True)
class AgentChoice:
    """The arguments that say who plays, as they were given."""

    source: str | Callable[..., object] | None
    model: str | None
    base_url: str | None
    api: str
    request: Mapping[str, Json]
    key_variable: str
    drop_reasoning: bool
    system: str | None
    timeout: float | None
    retries: int

    def agent(self, mode: str | None) -> Agent:
        _check_seconds("the timeout", self.timeout)
        if self.retries < 0:
            raise InputError(f"retries is 0 or more, not {self.retries!r}.")
        if not isinstance(system := self.system or "", str):
            raise InputError(f"system is the text to add to the system message, not {system!r}.")
        if self.source is None:
            return Endpoint(self._model(), mode == "prompt", system)
        if self.model or self.base_url or self.request or self.api != "chat" or self.drop_reasoning:
            raise InputError("a model, a base URL and sampling settings are for an endpoint. Give those or an agent.")
        return Gold() if self.source == "gold" else PythonAgent(self.source, mode == "prompt", self.timeout, system)

    def _model(self) -> Model:
        if not self.model:
            raise InputError("say what to run: an agent (gold or MODULE:NAME), or a model and its base URL.")
        return Model(
            self.model,
            (self.base_url or "").strip(),
            self.api,
            self.request,
            echo=not self.drop_reasoning,
            key_variable=self.key_variable,
            timeout=self.timeout,
            retries=self.retries,
        )


def tool_patience(tool_timeout: float | None, timeout: float | None) -> float:
    """Return how long a tool may take. Whoever waits only briefly for a reply will not wait a minute for a tool."""
    _check_seconds("the tool timeout", tool_timeout)
    return min(tool_timeout or max(timeout or TOOL_TIMEOUT, _LEAST_TOOL_TIMEOUT), TIMEOUT_MAX)


def check_target(fail_under: float | None) -> None:
    if fail_under is not None and not (isinstance(fail_under, int | float) and 0 <= fail_under <= 1):
        raise InputError(f"the accuracy to fail under is a share from 0 to 1, such as 0.8, not {fail_under!r}.")


def shortfall(passed: int, total: int, fail_under: float | None) -> str | None:
    if fail_under is None or passed / total >= fail_under:
        return None
    return f"{passed} of {total} passed ({passed / total:.1%}), which is under the target of {fail_under:.1%}."


def _check_seconds(what: str, seconds: float | None) -> None:
    if seconds is not None and not seconds > 0:
        raise InputError(f"{what} is a number of seconds above 0, not {seconds!r}.")


def usual_concurrency(agent: Agent) -> int:
    """Someone's own function may not be safe to call twice at once."""
    return 8 if isinstance(agent, Endpoint) else 1
