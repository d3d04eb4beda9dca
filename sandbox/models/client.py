"""Sending requests: `connected` for async code, and `ask` for plain code in any thread."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sandbox.calls import Message
from sandbox.errors import InputError
from sandbox.formats import parse
from sandbox.models.completion import Completion, Outage
from sandbox.models.exchange import ModelRequest, Server
from sandbox.models.model import Model
from sandbox.models.offer import Offer

if TYPE_CHECKING:
    from openai import OpenAI

Complete = Callable[[Sequence[Message], Offer], Awaitable[Completion]]
_CONNECT_TIMEOUT = 10.0
_CONNECTING = threading.Lock()  # or threads that start together would each load the certificates


@asynccontextmanager
async def connected(model: Model) -> AsyncIterator[Complete]:
    """Get ready to ask a model many times at once. A fault that no request can get past raises InputError."""
    from openai import AsyncOpenAI, DefaultAioHttpClient

    server = Server(model)
    url = model.address + server.api.path  # given a path, the SDK would join and parse the two for every request

    async def complete(chat: Sequence[Message], offer: Offer) -> Completion:
        exchange = ModelRequest(server, chat, offer)
        while True:
            body, began = exchange.body(), time.perf_counter()
            try:
                async with asyncio.timeout(server.timeout):
                    # The SDK's `create` walks every schema against its types, which costs more than all the rest.
                    reply: bytes | Exception = await sdk.post(url, content=body, cast_to=bytes)
            except Exception as error:
                reply = error
            if isinstance(result := exchange.settle(reply, time.perf_counter() - began), Completion):
                return result
            await asyncio.sleep(result)

    # The SDK's usual transport takes half as much time again, and is used where the SDK was installed alone.
    transport = DefaultAioHttpClient() if find_spec("aiohttp") else None
    async with AsyncOpenAI(**_options(server, None), http_client=transport) as sdk:
        yield complete


def ask(model: Model, instruction: str, data: str) -> str | Outage:
    """Return a model's words without its reasoning. An endpoint that cannot be used is an outage here too."""
    chat = [{"role": "system", "content": instruction}, {"role": "user", "content": data}]
    try:
        with _CONNECTING:
            server, sdk = _connection(model, model.key(), os.getpid())
        completion = _completed(server, sdk, chat)
    except InputError as error:
        return Outage("unusable", str(error))
    if completion.outage:
        return completion.outage
    reply = parse(completion.message)
    # Words that hold JSON or brackets may read as a call, which nobody asked for.
    return reply.text or (reply.raw.rpartition("</think>")[2] if isinstance(reply.raw, str) and reply.error else "")


def _completed(server: Server, sdk: "OpenAI", chat: Sequence[Message]) -> Completion:
    exchange = ModelRequest(server, chat, Offer())
    while True:
        body, began = exchange.body(), time.perf_counter()
        try:
            reply: bytes | Exception = sdk.post(server.api.path, content=body, cast_to=bytes)
        except Exception as error:
            reply = error
        if isinstance(result := exchange.settle(reply, time.perf_counter() - began), Completion):
            return result
        time.sleep(result)


@lru_cache(maxsize=32)
def _connection(model: Model, key: str, process: int) -> tuple[Server, "OpenAI"]:
    """A changed key needs a new one, and a forked process must not share its parent's sockets."""
    from openai import OpenAI

    server = Server(model)
    return server, OpenAI(**_options(server, server.timeout))


def _options(server: Server, timeout: float | None) -> dict[str, Any]:
    from openai import Timeout

    return {
        "base_url": server.model.address,
        "api_key": server.key or "none",
        "default_headers": server.headers,
        "default_query": server.query,
        "max_retries": 0,
        "timeout": Timeout(timeout, connect=_CONNECT_TIMEOUT),
    }
