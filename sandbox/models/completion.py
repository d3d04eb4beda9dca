"""What comes of one request to a model."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sandbox.calls import Json, Message

_LONGEST_MESSAGE = 500
_MOST_TOKENS = 2**40


class Tokens(NamedTuple):
    """As the endpoint counted them."""

    prompt: int = 0
    completion: int = 0


class Outage(NamedTuple):
    """An endpoint's failure, which is not the model's mistake."""

    kind: str
    """Such as `rate_limit`, `timeout`, `context_overflow` or `cut_off`. docs/running.md lists them."""
    message: str


class Completion(NamedTuple):
    """A model's reply, or the outage that kept it from giving one."""

    message: Message | None = None
    """In OpenAI's chat shape, with whatever else the server put in it."""
    tokens: Tokens = Tokens()
    outage: Outage | None = None
    retries: int = 0
    seconds: float | None = None
    """How long the try that was answered took."""


def tokens_in(usage: Json, *keys: str) -> Tokens:
    """Read a server's counts. One that is no believable number counts as 0."""
    counts = (usage.get(key) if isinstance(usage, dict) else 0 for key in keys)
    return Tokens(*(count if type(count) is int and 0 <= count < _MOST_TOKENS else 0 for count in counts))


def redacted(text: str, secrets: Iterable[str]) -> str:
    """Return a short message that is safe to store and print."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    for secret in sorted(secrets, key=len, reverse=True):
        # A placeholder such as "x" is hidden only as a whole word, or the message could not be read.
        text = re.sub(re.escape(secret) if len(secret) > 7 else rf"\b{re.escape(secret)}\b", "[hidden]", text)
    return " ".join(text.split())[:_LONGEST_MESSAGE]
