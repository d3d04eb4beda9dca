"""Which model, where, and how it is asked."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from sandbox.calls import Json
from sandbox.errors import InputError

KEY_VARIABLE = "OPENAI_API_KEY"
APIS = ("chat", "responses")
_OURS = {"model", "messages", "input", "tools", "stream", "n"}


@dataclass(frozen=True)
class Model:
    """It pickles. The key is read from the environment by whichever process makes the request."""

    name: str
    url: str = field(repr=False)
    api: str = "chat"
    request: Mapping[str, Json] = field(default_factory=dict, hash=False)
    """Further fields of every request, such as `temperature`."""
    preferred: Mapping[str, Json] = field(default_factory=dict, hash=False)
    """Likewise, but each is left out if the server refuses it."""
    echo: bool = True
    """Whether reasoning and signatures go back with the replies that they came with."""
    key_variable: str = KEY_VARIABLE
    timeout: float | None = None
    retries: int = 5

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise InputError(f"a model is given by its name at the endpoint, not by {self.name!r}.")
        if not self.url:
            raise InputError(f'give the base URL that serves "{self.name}", such as http://127.0.0.1:8000/v1.')
        if not _is_address(self.url):
            raise InputError("the base URL is not an address such as http://127.0.0.1:8000/v1.")
        if self.api not in APIS:
            raise InputError(f"the API is one of {', '.join(APIS)}, not {self.api!r}.")
        if taken := self.request.keys() & _OURS:
            raise InputError(f"the run decides {', '.join(sorted(taken))} itself. Leave that out of the extra body.")
        try:
            json.dumps(dict(self.request), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"the temperature and the extra body must be plain JSON: {error}.") from None
        if not find_spec("openai"):
            raise InputError("a model needs the openai SDK: pip install 'toolcall-sandbox[openai]'.")

    @property
    def address(self) -> str:
        """The URL without its user, password and query, any of which may be a secret."""
        parts = urlsplit(self.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"

    def key(self) -> str:
        if self.key_variable != KEY_VARIABLE and self.key_variable not in os.environ:
            # The name is not repeated, in case the key itself was given by mistake.
            raise InputError("the variable named for the API key is not set. Give a variable's name, not the key.")
        key = os.environ.get(self.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} has characters that no API key has. Set it again.")
        return key


def assisting(
    name: str,
    url: str,
    *,
    sampled: bool = False,
    api: str = "chat",
    api_key_env: str = KEY_VARIABLE,
    extra_body: Mapping[str, Json] | None = None,
    timeout: float | None = None,
    retries: int = 2,
) -> Model:
    """Return a model that judges or voices the user. A step waits for it, so it is given up on sooner than an agent."""
    preferred = {} if sampled else {"temperature": 0}
    model = Model(name, url, api, dict(extra_body or {}), preferred, True, api_key_env, timeout or 120.0, retries)
    model.key()  # a mistake in the key's variable is told now, and not as an outage in every turn
    return model


def _is_address(url: object) -> bool:
    if not (isinstance(url, str) and url.isprintable()):
        return False
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(usable) and "@" not in parts.path + parts.fragment
