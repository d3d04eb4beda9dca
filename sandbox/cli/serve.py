import json
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from sandbox.cli.files import append_whole
from sandbox.cli.options import EnvFlags, Positive, Selection
from sandbox.cli.printing import complain
from sandbox.errors import InputError
from sandbox.integrations.mcp.served import ServedSession
from sandbox.rollout import Rollout

_HOST, _PORT = "127.0.0.1", 8000


def serve(
    episodes: Annotated[str, Parameter(help="An episode's id or file, or a suite with --episode.")],
    /,
    *,
    out: Path | None = None,
    http: bool = False,
    host: str = _HOST,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = _PORT,
    token: Annotated[str | None, Parameter(env_var="SANDBOX_TOKEN")] = None,
    allow_host: tuple[str, ...] = (),
    max_worlds: Annotated[int, Positive] = 64,
    idle_seconds: Annotated[float, Parameter(validator=validators.Number(gt=0))] = 1800,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
) -> None:
    """Offer one episode to MCP clients, each in a world of its own. Verdicts go to standard error.

    Args:
        out: Add each conversation to this file, as a JSON line that `score` reads.
        http: Use streamable HTTP instead of standard input and output.
        host: The address to listen on. Any but loopback needs a token.
        port: 0 picks a free one.
        token: The bearer token that HTTP clients must send.
        allow_host: Another name by which clients reach this machine. Repeat it for several.
        max_worlds: How many HTTP clients may be connected at once.
        idle_seconds: End an HTTP client's world after this long without a request.
    """
    if find_spec("mcp") is None:
        raise InputError('serving needs the MCP SDK: pip install "toolcall-sandbox[mcp]".')
    if http:
        from sandbox.integrations.mcp.http import Listener, serve_http

        listener = Listener(
            host=host, port=port, token=token, names=allow_host, max_worlds=max_worlds, idle_seconds=idle_seconds
        )
        serve_http(_sessions(episodes, selection, env, out), listener, lambda url: complain(f"Serving at {url}"))
    elif (host, port, allow_host) != (_HOST, _PORT, ()):
        raise InputError("--host, --port and --allow-host need --http.")
    else:
        from sandbox.integrations.mcp.stdio import claim_stdout, serve_stdio

        wire = claim_stdout()
        serve_stdio(_sessions(episodes, selection, env, out)(), wire)


def _sessions(episodes: str, selection: Selection, env: EnvFlags, out: Path | None) -> Callable[[], ServedSession]:
    """Return what opens a session. Whatever is wrong with the episode or the file is raised here, not to a client."""
    start = Rollout(selection.one(episodes), env.settings(), env.seed)
    if out:
        _prepare(out)
    return lambda: ServedSession(start.fork(), partial(_report, out))


def _prepare(out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    kept = out.read_bytes() if out.is_file() else b""
    if kept.strip() and not (b'"episode"' in kept and b'"messages"' in kept):
        raise InputError(f"--out would add to {out}, which holds something other than conversations. Name another.")
    with out.open("ab") as file:
        file.write(b"\n" if kept and not kept.endswith(b"\n") else b"")


def _report(out: Path | None, rollout: Rollout) -> None:
    if out:
        line = json.dumps(rollout.conversation(), ensure_ascii=False)
        try:
            append_whole(out, f"{line}\n".encode(errors="backslashreplace"))
        except OSError as error:
            complain(f"error: {out}: {error.strerror}. This conversation is not in it:\n{line}")
    verdict = rollout.verdict()
    failures = (f"\n  turn {each.turn}, {each.kind}: {each.message}" for each in verdict.failures)
    complain(f"{'PASS' if verdict.passed else 'FAIL'} {verdict.episode}, reward {rollout.score:g}{''.join(failures)}")
