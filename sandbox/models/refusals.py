"""What a server means by an error. Providers agree on few statuses and on no wording."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from sandbox.calls import Json

_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|max(imum)?[ _](model|prompt|input|allowed|sequence|seq)[ _](input )?len"
    r"|(prompt|input|messages?|conversation|request)( is| are| was)? too (long|large)|too large for model"
    r"|(input|prompt) (length|token count|tokens?)\b.{0,60}\b(exceed|longer than)|range of input length"
    r"|exceed\w* (the )?(model'?s? |max\w* )+(number of |message )?(tokens?|length)|token limit (\w+ )?exceeded"
    r"|too many (input )?tokens|reduce the length of|tokens must be at least 1, got (-|0)|`inputs` (tokens|must have)",
    re.IGNORECASE,
)
_BROKEN_CALL = re.compile(
    r"tool_use_failed|output_parse_failed|failed_generation|malformed[ _](function|tool)[ _]call"
    r"|(error parsing|(failed|unable) to (parse|generate)|could not parse) (\w+ ){0,2}(tool|function)[ _-]?call"
    r"|(tool|function)[ _]call (validation|parsing) failed|failed to (call a function|parse input at pos)"
    r"|model (produced|generated|returned) (an? )?(output that does not match|invalid|malformed|tool call)"
    r"|invalid[ _]tool[ _]generation|unexpected tokens remaining in message header",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(r"rate[ _]limit|(requests|tokens) per min|too many requests", re.IGNORECASE)
_WAIT = re.compile(r'(?:try again in|retry in|retry after|"retryDelay": ?") ?((?:[\d.]{1,20} ?(?:ms|h|m|s))+)', re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Refusal:
    """An error that a server sent."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        self.status, self.body, self.headers = status, body, headers
        self._error = _error_in(body)
        self.words = str(self._error.get("message") or body)

    @property
    def kind(self) -> str:
        """An outage's kind, or `broken_call` for a complaint about what the model itself has just written."""
        if self.status == 429:
            return "rate_limit"
        if _BROKEN_CALL.search(self.body):
            return "broken_call"
        if self.status != 413 and _RATE_LIMIT.search(self.body):
            return "rate_limit"
        if self.status == 413 or _OVERFLOW.search(self.body):
            return "context_overflow"
        return "server_error" if self.status in (408, 409) or self.status >= 500 else "rejected"

    @property
    def written(self) -> str:
        """What the model wrote, where the server quotes its broken call."""
        return str(self._error.get("failed_generation") or "")

    @property
    def parameter(self) -> str:
        """The request's field that is at fault, where the server says so apart from its words."""
        return re.split(r"[.\[]", str(self._error.get("param") or ""))[0]

    def naming(self, fields: Iterable[str]) -> list[str]:
        """Return those of these fields that the error names."""
        return [each for each in fields if each == self.parameter or re.search(rf"\b{re.escape(each)}\b", self.words)]

    @property
    def hinted_wait(self) -> float:
        """The seconds in words such as "Please try again in 1m6.5s", or 0."""
        found = _WAIT.search(self.body)
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|h|m|s)", found[1].lower()) if found else []
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)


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


def _error_in(body: str) -> Mapping[str, Json]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    data = data[0] if isinstance(data, list) and data else data  # as Gemini sends it
    error = data.get("error", data) if isinstance(data, dict) else None
    return error if isinstance(error, dict) else {"message": error}
