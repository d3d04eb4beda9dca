"""One client, on standard input and output."""

import asyncio
import os
import signal
import sys
from typing import TextIO

import anyio
from mcp.server.stdio import stdio_server

from sandbox.integrations.mcp.connection import converse
from sandbox.integrations.mcp.served import ServedSession


def claim_stdout() -> TextIO:
    """Return standard output, and send whatever else this process ever prints to standard error.

    The SDK does so only while it serves, but a plugin can also print as it loads, as gold is replayed, and at exit.
    """
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire


def serve_stdio(session: ServedSession, wire: TextIO) -> None:
    """Serve until the client leaves or a signal ends the process."""
    try:
        asyncio.run(_serve(session, wire))
    except* BrokenPipeError:
        pass


async def _serve(session: ServedSession, wire: TextIO) -> None:
    loop = asyncio.get_running_loop()

    def leave(number: int) -> None:
        # A read of standard input cannot be cancelled, so there is no unwinding.
        session.close()
        signal.raise_signal(number)

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if not loop.is_closed():
            loop.call_soon_threadsafe(leave, number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), on_signal)
    async with stdio_server(stdout=anyio.wrap_file(wire)) as streams:
        await converse(session, *streams)
