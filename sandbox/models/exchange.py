"""One request with its retries: what to send, and what to make of each reply or error. It does no waiting itself."""

import json
import random
import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote, urlsplit

from sandbox.calls import Json, Message
from sandbox.errors import InputError
from sandbox.models.apis import BY_NAME
from sandbox.models.completion import Completion, Outage, redacted
from sandbox.models.history import acceptable, echoed_fields, refused_call
from sandbox.models.model import Model
from sandbox.models.offer import Offer
from sandbox.models.refusals import Refusal, retry_after

_TIMEOUT = 600.0
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.5, 64.0, 600.0
_RATE_LIMIT_PATIENCE = 8  # times the usual pauses, so that five retries outlast a limit by the minute
_PASSING = ("rate_limit", "server_error", "timeout", "connection", "bad_reply")
_SETTINGS = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "max_output_tokens", "reasoning_effort")
_NO_TOOLS = re.compile(r"(does not|doesn't) support (tool|function)|enable-auto-tool-choice|--jinja", re.IGNORECASE)
_UNREACHED = {
    *("ClientConnectorError", "ConnectionTimeoutError", "InvalidURL", "ClientHttpProxyError"),
    *("ConnectError", "ConnectTimeout", "ProxyError"),
}
_jitter = random.Random()


class Server:
    """A model's endpoint, and what this process has learned of it."""

    def __init__(self, model: Model) -> None:
        self.model, self.api, self.key = model, BY_NAME[model.api], model.key()
        self.timeout = model.timeout or _TIMEOUT
        self.fields: dict[str, Json] = {**self.api.preferred(model.echo), **model.preferred, **model.request}
        self.echo = model.echo
        self.connected = self.answered = False
        parts = urlsplit(model.url)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        basic = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.headers = {"Authorization": f"Basic {basic}"} if basic else {}
        self.query = dict(parse_qsl(parts.query))
        self.secrets = list(filter(None, (self.key, password or user, basic, parts.query, *self.query.values())))

    def unusable(self, cause: str, advice: str) -> InputError:
        """Return the error for a fault that every other request would meet too."""
        return InputError(f"{self.model.address} {redacted(cause, self.secrets)}. {advice}")


class ModelRequest:
    """Send `body()`, and hand what came back to `settle`, until that returns a completion."""

    def __init__(self, server: Server, chat: Sequence[Message], offer: Offer) -> None:
        self._server, self._chat, self._offer = server, chat, offer
        self._fields, self._echo = server.fields, server.echo
        self._retries = 0

    def body(self) -> bytes:
        chat = acceptable(self._chat, self._offer, echo=self._echo)
        return self._server.api.body({"model": self._server.model.name, **self._fields}, chat, self._offer)

    def settle(self, reply: bytes | Exception, seconds: float) -> Completion | float:
        """Return the completion, or the seconds to wait before the next try. Raise InputError if none can succeed."""
        result = self._read(reply) if isinstance(reply, bytes) else self._failed(reply)
        if not isinstance(result, Completion):
            return result
        answered = result.message is not None or result.tokens.completion
        return result._replace(retries=self._retries, seconds=seconds if answered else None)

    def _read(self, reply: bytes) -> Completion | float:
        server, text = self._server, reply.decode(errors="replace")
        server.connected, data = True, None
        try:
            data = json.loads(text)
            message, ending, tokens = server.api.read(data)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if not server.answered and text.lstrip().startswith("<"):
                raise server.unusable("answers with a web page", "A base URL usually ends in /v1.") from None
            return self._in_a_success(data, f"no completion in: {text}")
        if ending in ("error", "abort"):
            return self._in_a_success(data, f'the reply ended with "{ending}"')
        server.answered, server.fields = True, self._fields
        server.echo &= self._echo
        if ending in ("length", "content_filter"):
            said = redacted(json.dumps(message.get("tool_calls") or message.get("content") or ""), server.secrets)
            kind, cause = ("cut_off", "the token limit") if ending == "length" else ("filtered", "a content filter")
            return Completion(None, tokens, Outage(kind, f"{cause} ended the reply: {said[:200]}"))
        return Completion(refused_call("") if ending == "malformed_call" else message, tokens)

    def _in_a_success(self, data: Json, cause: str) -> Completion | float:
        """A gateway that has already sent its 200 puts the provider's error in the body."""
        error = data.get("error") if isinstance(data, dict) else None
        if not isinstance(error, dict):
            return self._retry("bad_reply", cause)
        code = error.get("code")
        return self._refused(Refusal(code if type(code) is int and code >= 400 else 500, json.dumps(error), {}))

    def _failed(self, error: Exception) -> Completion | float:
        import openai

        server = self._server
        if isinstance(error, openai.APIStatusError):
            server.connected = True
            return self._refused(Refusal(error.status_code, error.response.text, error.response.headers))
        # Each transport has errors of its own, and either may be absent, so they are known by name.
        kinds = {kind.__name__: each for each in _causes(error) for kind in type(each).__mro__}
        if type(error) is TimeoutError or "ReadTimeout" in kinds:
            return self._retry("timeout", f"no reply in {server.timeout:g} s")
        if not (isinstance(error, openai.APIError) or "ClientError" in kinds):
            raise error
        found = kinds.get("ClientError") or kinds.get("TransportError") or error
        cause = f"{type(found).__name__}: {found}"
        if not server.connected and _UNREACHED & {kind.__name__ for kind in type(found).__mro__}:
            raise server.unusable(f"cannot be reached ({cause})", "Check the address and the server.")
        return self._retry("connection", cause)

    def _refused(self, refusal: Refusal) -> Completion | float:
        kind, said = refusal.kind, f"HTTP {refusal.status}: {refusal.body}"
        if kind == "broken_call":
            self._server.answered = True
            return Completion(refused_call(refusal.written))
        self._check_access(refusal, said)
        if kind == "rejected":
            if self._adapted(refusal):
                return 0.0
            self._check_settings(refusal, said)
        return self._retry(kind, said, retry_after(refusal.headers), refusal.hinted_wait)

    def _check_access(self, refusal: Refusal, said: str) -> None:
        server, status = self._server, refusal.status
        if status == 401 or (status == 403 and refusal.kind == "rejected" and not server.answered):
            advice = "Check the key in" if server.key else "Put the key in"
            # Some providers quote most of a wrong key back, so their words are left out.
            raise server.unusable(f"refused the key (HTTP {status})", f"{advice} {server.model.key_variable}.")
        if status == 402 or "insufficient_quota" in said:
            raise server.unusable(f"wants payment ({said})", "Add credit to the account.")
        if server.model.api == "chat" and status in (400, 404) and "v1/responses" in refusal.words:
            raise server.unusable(f"refused the request ({said})", "Try --api responses.")
        if status in (404, 405) and not server.answered:
            advice = f'Check the model\'s name, "{server.model.name}", and the address, which usually ends in /v1.'
            raise server.unusable(f"has no such model, or no {server.api.path} ({said})", advice)

    def _adapted(self, refusal: Refusal) -> bool:
        """Reword the request if the server objects to something that the caller did not ask for."""
        fields = self._fields
        if "max_tokens" in fields and "max_completion_tokens" in refusal.words:
            self._fields = {"max_completion_tokens": fields["max_tokens"], **_without(fields, ["max_tokens"])}
            return True
        if unwanted := refusal.naming(fields.keys() - self._server.model.request.keys() - {"max_completion_tokens"}):
            self._fields = _without(fields, unwanted)
            return True
        if self._echo and refusal.naming(echoed_fields(self._chat)):
            self._echo = False
            return True
        return False

    def _check_settings(self, refusal: Refusal, said: str) -> None:
        server = self._server
        # Once these settings have been taken, such a word is more likely a tool's parameter, or the user's.
        named = [] if server.answered else refusal.naming(dict.fromkeys((*self._fields, *_SETTINGS)))
        if refusal.parameter in ("model", *self._fields):
            named = [refusal.parameter]
        if named:
            raise server.unusable(f"refused the setting {named[0]} ({said})", "Change it, or leave it out.")
        if not server.answered and _NO_TOOLS.search(refusal.words):
            raise server.unusable(f"takes no tools ({said})", "Turn them on at the server, or try --mode prompt.")

    def _retry(self, kind: str, cause: str, asked: float | None = None, hinted: float = 0) -> Completion | float:
        server = self._server
        if kind not in _PASSING or self._retries >= server.model.retries or (asked or hinted) > _LONGEST_RETRY_AFTER:
            tries = f" ({self._retries + 1} tries)" if self._retries else ""
            return Completion(outage=Outage(kind, redacted(cause, server.secrets) + tries))
        first = _FIRST_PAUSE * _RATE_LIMIT_PATIENCE if kind == "rate_limit" else _FIRST_PAUSE
        pause: float = min(_LONGEST_PAUSE, first * 2 ** min(self._retries, 10)) * _jitter.uniform(0.5, 1)
        self._retries += 1
        return max(pause, hinted) if asked is None else asked


def _without(fields: dict[str, Json], names: Sequence[str]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if name not in names}


def _causes(error: BaseException) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error.__cause__ else [error]
