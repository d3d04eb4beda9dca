"""A model behind an OpenAI-compatible endpoint, and what each of the endpoint's failures means."""

import asyncio
import json
import os
import random
import re
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlsplit

from sandbox.calls import Json, Message
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.rollout import Rollout
from sandbox.runs.agents import AgentReply, Ask, chat_of, redacted
from sandbox.runs.chat import for_function_calling, for_prompting
from sandbox.runs.record import Outage, Tokens

if TYPE_CHECKING:
    from openai import APIStatusError

KEY_VARIABLE = "OPENAI_API_KEY"
_TIMEOUT, _CONNECT_TIMEOUT = 600.0, 10.0
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.5, 30.0, 600.0
_OVERFLOW = re.compile(r"context[ _](length|size|window)|(prompt|input) is too long|maximum (model|prompt) len", re.I)
_UNREACHED = frozenset(
    (
        "ClientConnectorError",
        "ConnectionTimeoutError",
        "InvalidURL",
        "ClientHttpProxyError",
        "ConnectError",
        "ConnectTimeout",
        "ProxyError",
    )
)


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str = field(repr=False)
    prompting: bool = False
    request: Mapping[str, Json] = field(default_factory=dict)
    """Further fields of every request, such as `temperature`."""
    key_variable: str = KEY_VARIABLE
    timeout: float | None = None
    retries: int = 5

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not (usable and self.url.isprintable() and "@" not in parts.path + parts.fragment):
            raise InputError("the base URL is not an address such as http://127.0.0.1:8000/v1.")
        if taken := self.request.keys() & {"model", "messages", "tools", "stream", "n"}:
            raise InputError(f"the run decides {', '.join(sorted(taken))} itself. Leave that out of the extra body.")
        if not find_spec("openai"):
            raise InputError("a model needs the openai SDK: pip install 'toolcall-sandbox[openai]'.")

    @property
    def name(self) -> str:
        return self.model

    @property
    def address(self) -> str:
        """The URL without its user, password and query, any of which may be a secret."""
        parts = urlsplit(self.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"

    @property
    def settings(self) -> Mapping[str, Json]:
        return {"model": self.model, "base_url": self.address, "request": dict(self.request)}

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Ask]:
        session = _Session(self)
        async with session.client:
            yield session.ask


class _Failed(Exception):
    def __init__(self, kind: str, message: str, *, passing: bool = True, wait: float | None = None) -> None:
        self.kind, self.message, self.passing, self.wait = kind, message, passing, wait


class _Session:
    def __init__(self, endpoint: Endpoint) -> None:
        from openai import AsyncOpenAI, DefaultAioHttpClient, Timeout

        self._endpoint, self._key = endpoint, _key(endpoint.key_variable)
        self._connected = self._answered = False
        self._jitter = random.Random()
        parts = urlsplit(endpoint.url)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        basic = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        query = dict(parse_qsl(parts.query))
        # The SDK's usual transport takes half as much time again, and is used where the SDK was installed alone.
        fast = bool(find_spec("aiohttp"))
        self._secrets = list(filter(None, (self._key, password or user, basic, parts.query, *query.values())))
        self.client = AsyncOpenAI(
            base_url=endpoint.address,
            api_key=self._key or "none",
            default_headers={"Authorization": f"Basic {basic}"} if basic else {},
            default_query=query,
            max_retries=0,
            timeout=Timeout(None, connect=_CONNECT_TIMEOUT),
            http_client=DefaultAioHttpClient() if fast else None,
        )

    async def ask(self, rollout: Rollout, start: int) -> AgentReply:
        endpoint = self._endpoint
        body = _body(endpoint, chat_of(rollout, start), rollout.tools)
        tries = 0
        while True:
            tries += 1
            try:
                return self._move(await self._post(body))
            except _Failed as failed:
                if not failed.passing or tries > endpoint.retries or (failed.wait or 0) > _LONGEST_RETRY_AFTER:
                    message = redacted(failed.message, self._secrets) + f" ({tries} tries)" * (tries > 1)
                    return AgentReply(outage=Outage(failed.kind, message))
                pause = min(_LONGEST_PAUSE, _FIRST_PAUSE * 2 ** min(tries - 1, 10)) * self._jitter.uniform(0.5, 1)
                await asyncio.sleep(pause if failed.wait is None else failed.wait)

    async def _post(self, body: bytes) -> bytes:
        import openai

        seconds = self._endpoint.timeout or _TIMEOUT
        try:
            async with asyncio.timeout(seconds):
                # `chat.completions.create` walks every schema against its types, which costs more than all the rest.
                reply = await self.client.post("/chat/completions", content=body, cast_to=bytes)
        except TimeoutError:
            raise _Failed("timeout", f"no reply in {seconds:g} s") from None
        except openai.APIStatusError as error:
            self._connected = True
            raise self._refusal(error) from None
        except Exception as error:
            # Each transport has errors of its own, and either may be absent, so they are known by name.
            kinds = {kind.__name__: each for each in _causes(error) for kind in type(each).__mro__}
            if not (isinstance(error, openai.APIError) or "ClientError" in kinds):
                raise
            found = kinds.get("ClientError") or kinds.get("TransportError") or error
            cause = f"{type(found).__name__}: {found}"
            if not self._connected and _UNREACHED & {kind.__name__ for kind in type(found).__mro__}:
                raise self._fatal(f"cannot be reached ({cause})", "Check the address and the server.") from None
            raise _Failed("connection", cause) from None
        self._connected = True
        return reply

    def _move(self, reply: bytes) -> AgentReply:
        try:
            data = json.loads(reply)
            choice = data["choices"][0]
            message, reason = dict(choice["message"]), choice.get("finish_reason")
        except (ValueError, LookupError, TypeError, RecursionError):
            if not self._answered and reply.lstrip().startswith(b"<"):
                raise self._fatal("answers with a web page", "A base URL usually ends in /v1.") from None
            raise _Failed("bad_reply", f"no chat completion in: {reply.decode(errors='replace')}") from None
        self._answered = True
        usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
        tokens = Tokens(*(count if type(count := usage.get(f"{part}_tokens")) is int else 0 for part in Tokens._fields))
        if reason in ("error", "abort"):
            raise _Failed("bad_reply", f'the reply ended with "{reason}"')
        if reason in ("length", "content_filter"):
            said = redacted(json.dumps(message.get("tool_calls") or message.get("content") or ""), self._secrets)
            kind, cause = ("cut_off", "the token limit") if reason == "length" else ("filtered", "a content filter")
            return AgentReply(None, tokens, Outage(kind, f"{cause} ended the reply: {said[:200]}"))
        return AgentReply({"role": "assistant", **message}, tokens)

    def _refusal(self, error: "APIStatusError") -> Exception:
        status = error.status_code
        said = f"HTTP {status}: {error.response.text}"
        if status == 401 or (status == 403 and not self._answered):
            advice = "Check the key in" if self._key else "Put the key in"
            # Some providers quote most of a wrong key back, so their words are left out.
            return self._fatal(f"refused the key (HTTP {status})", f"{advice} {self._endpoint.key_variable}.")
        if status == 402 or "insufficient_quota" in said:
            return self._fatal(f"wants payment ({said})", "Add credit to the account.")
        if status in (404, 405) and not self._answered:
            advice = f'Check the model\'s name, "{self._endpoint.model}", and the address, which usually ends in /v1.'
            return self._fatal(f"has no such model or path ({said})", advice)
        if status != 429 and (status == 413 or _OVERFLOW.search(said)):
            return _Failed("context_overflow", said, passing=False)
        if status in (408, 409, 429) or status >= 500:
            kind = "rate_limit" if status == 429 else "server_error"
            return _Failed(kind, said, wait=retry_after(error.response.headers))
        return _Failed("rejected", said, passing=False)

    def _fatal(self, cause: str, advice: str) -> InputError:
        return InputError(f"{self._endpoint.address} {redacted(cause, self._secrets)}. {advice}")


def _body(endpoint: Endpoint, chat: Sequence[Message], tools: Toolset) -> bytes:
    messages = for_prompting(chat, tools.schemas) if endpoint.prompting else for_function_calling(chat)
    text = json.dumps({"model": endpoint.model, **endpoint.request, "messages": messages})
    return (f'{text[:-1]}, "tools": {_listed(tools)}}}' if tools.schemas and not endpoint.prompting else text).encode()


@lru_cache(maxsize=256)
def _listed(tools: Toolset) -> str:
    """The tools are most of a request, and the same at every step."""
    return json.dumps(tools.schemas)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a server asks for. A date is read against the server's own clock."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        then, now = (parsedate_to_datetime(headers[name]) for name in ("retry-after", "date"))
        return max(0.0, (then - now).total_seconds())
    return None


def _key(variable: str) -> str:
    if variable != KEY_VARIABLE and variable not in os.environ:
        # The name is not repeated, in case the key itself was given by mistake.
        raise InputError("the variable named for the API key is not set. Give a variable's name, not the key.")
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} has characters that no API key has. Set it again.")
    return key


def _causes(error: BaseException) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error.__cause__ else [error]
