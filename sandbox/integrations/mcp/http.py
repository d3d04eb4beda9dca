"""Many clients over streamable HTTP: who may connect, and how long each world lives."""

import ipaddress
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio
import uvicorn
from anyio.abc import TaskStatus
from mcp import types
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, StreamableHTTPServerTransport
from mcp.server.transport_security import (
    DEFAULT_MAX_REQUEST_BODY_SIZE,
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.integrations.mcp.connection import converse
from sandbox.integrations.mcp.served import ServedSession


@dataclass(frozen=True, kw_only=True)
class Listener:
    """Where to listen, and whom to let in."""

    host: str
    port: int
    token: str | None = field(repr=False)
    names: tuple[str, ...]
    """What clients may call this machine, besides `host` and the loopback names."""
    max_worlds: int
    idle_seconds: float

    def __post_init__(self) -> None:
        if self.token is None and not _is_loopback(self.host):
            raise InputError(f'other machines could reach --host "{self.host}". Set a secret in SANDBOX_TOKEN first.')
        if self.token is not None and not (self.token and all("!" <= each <= "~" for each in self.token)):
            raise InputError("the token must be one word of ASCII letters, digits and punctuation.")


def serve_http(open_session: Callable[[], ServedSession], listener: Listener, announce: Callable[[str], None]) -> None:
    """Serve until a signal arrives. `announce` is given the URL once clients can connect."""
    family = socket.AF_INET6 if ":" in listener.host else socket.AF_INET
    try:
        bound = socket.create_server((listener.host, listener.port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen: {error.strerror}. Choose another --host or --port.") from None
    with bound:
        # The event loop does this only for sockets that it made. Without it, each call waits out a delayed ACK.
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = bound.getsockname()[1]
        sessions = _Sessions(open_session, listener, port)

        @asynccontextmanager
        async def lifespan(app: Starlette) -> AsyncIterator[None]:
            async with sessions.tasks():
                announce(f"http://{_bracketed(listener.host)}:{port}/mcp")
                yield

        route = Route("/mcp", RequestBodyLimitMiddleware(sessions, DEFAULT_MAX_REQUEST_BODY_SIZE))
        app = Starlette(routes=[route], lifespan=lifespan)
        uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1)).run([bound])


class _Sessions:
    """The SDK's own manager does not say when a session ends, and never expires one that holds a stream open."""

    def __init__(self, open_session: Callable[[], ServedSession], listener: Listener, port: int) -> None:
        self._open_session, self._listener = open_session, listener
        self._live: dict[str, tuple[StreamableHTTPServerTransport, anyio.CancelScope]] = {}
        names = [_bracketed(name) for name in ("127.0.0.1", "localhost", "::1", listener.host, *listener.names)]
        hosts = [*names, *(f"{name}:*" for name in names)]
        origins = [f"http://{name}:{port}" for name in names]
        self._headers = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
        )

    @asynccontextmanager
    async def tasks(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._group:
            yield
            self._group.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        key = request.headers.get(MCP_SESSION_ID_HEADER)
        if refusal := await self._headers.validate_request(request) or self._refusal(request, key):
            await refusal(scope, receive, send)
        elif key is None:
            await self._open(scope, receive, send)
        else:
            transport, life = self._live[key]
            if request.method == "POST":
                life.deadline = anyio.current_time() + self._listener.idle_seconds
            await transport.handle_request(scope, receive, send)

    def _refusal(self, request: Request, key: str | None) -> Response | None:
        token = self._listener.token
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if token and not (scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())):
            refusal = _error(401, "Send the server's token in the header `Authorization: Bearer TOKEN`.")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        version = request.headers.get("mcp-protocol-version")
        if version not in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
            # Later versions have no sessions, so nothing would tell two clients' worlds apart. This answer makes a
            # client fall back.
            data = {"supported": HANDSHAKE_PROTOCOL_VERSIONS, "requested": version}
            cause = "Each world needs a session. Connect with the `initialize` handshake, or over stdio."
            return _error(400, cause, types.UNSUPPORTED_PROTOCOL_VERSION, data=data)
        if key is None and len(self._live) >= self._listener.max_worlds:
            return _error(503, "Every world is in use. Try again when another client has left.")
        if key is not None and key not in self._live:
            return _error(404, "This session has ended or expired. Connect again for a new world.")
        return None

    async def _open(self, scope: Scope, receive: Receive, send: Send) -> None:
        session, key = self._open_session(), secrets.token_hex(16)
        transport = StreamableHTTPServerTransport(key)
        life = anyio.CancelScope(deadline=anyio.current_time() + self._listener.idle_seconds)
        self._live[key] = transport, life

        async def live(task_status: TaskStatus[None]) -> None:
            async with transport.connect() as streams:
                task_status.started()
                try:
                    with life:
                        await converse(session, *streams)
                finally:
                    del self._live[key]
                    with anyio.CancelScope(shield=True):
                        await transport.terminate()

        async def answer(message: Message) -> None:
            if message.get("status", 200) >= 400:  # no handshake, so nobody will use this world
                life.cancel()
            await send(message)

        await self._group.start(live)
        await transport.handle_request(scope, receive, answer)


def _error(status: int, message: str, code: int = types.INVALID_REQUEST, **more: Json) -> Response:
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message, **more}}, status)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _bracketed(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host
