"""The episode format, as docs/episodes.md describes it."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sandbox.calls import Json
from sandbox.errors import suggest
from sandbox.users.user import Exchange
from sandbox.world.store import DataError
from sandbox.world.values import Moment

FORMAT = 1
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _span(value: Any) -> timedelta:
    if not (isinstance(value, str) and re.fullmatch(r"(\d{1,4}[smhd] ?){1,4}", value)):
        raise ValueError("write a span of time as 90m, 3h or 2d")
    return timedelta(seconds=sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(\w)", value)))


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class _Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class CallSpec(_Spec):
    call: str
    arguments: Annotated[dict[str, Json], BeforeValidator(lambda value: value or {})] = Field({}, alias="with")
    name: str | None = Field(None, alias="as")
    fails: bool = False
    required: bool = False
    parallel: bool = False


class SlotSpec(_Spec):
    slot: str
    value: Json
    say: str = Field(min_length=1)
    asks: Names = ()
    question: str | None = Field(None, min_length=1)
    choice: bool = False
    optional: bool = False


class LineSpec(_Spec):
    say: str = Field(min_length=1)
    when: Literal["done", "confirm", "refused"] = "done"
    after: int = Field(ge=0)
    reply: str = ""


class EventSpec(_Spec):
    rows: dict[str, list[dict[str, Json]] | dict[str, Json]] = Field({})
    remove: dict[str, Names] = Field({})
    after_write: str = ""
    where: dict[str, Json] = Field({})


class TurnSpec(_Spec):
    user: str = Field(min_length=1)
    gold: Annotated[tuple[CallSpec, ...], BeforeValidator(_listed)] = ()
    answer: Json = None
    rivals: tuple[Json, ...] = ()
    restraint: Literal["ask", "decline"] | None = None
    reply: str | None = None
    withhold: tuple[SlotSpec, ...] = ()
    exchange: Exchange = "sQsA"
    offer: Names = ()
    after: Annotated[timedelta, BeforeValidator(_span)] | None = None
    new_conversation: bool = False
    counts: Names = ()
    forbid: Names = ()
    order: Names = ()
    goal: Annotated[tuple[LineSpec, ...], BeforeValidator(_listed)] = ()
    declines: bool = False
    budget: int | None = Field(None, ge=0)
    events: Annotated[tuple[EventSpec, ...], BeforeValidator(_listed)] = ()

    @property
    def refuses(self) -> bool:
        """Whether gold turns down some part of what the user asks."""
        return self.declines or any(line.when == "refused" for line in self.goal)


class EpisodeSpec(_Spec):
    format: Literal[1]
    id: str = Field(min_length=1)
    apps: Names
    world: Json = None
    now: Moment | None = None
    timezone: str | None = None
    system: str | None = None
    instructions: str | None = None
    hide: Names = ()
    patterns: Names = ()
    difficulty: str | None = None
    templates: Names = ()
    twin_of: str | None = None
    turns: tuple[TurnSpec, ...] = Field(min_length=1)


def check_format(data: Json, what: str) -> None:
    """Refuse a file from a later release, before its other keys cause less helpful errors."""
    if not isinstance(data, dict):
        raise DataError(f"{what} is a mapping of keys to values, not {type(data).__name__}.")
    if data.get("format", FORMAT) != FORMAT:
        cause = f"this release reads format {FORMAT}, and {what} has format {data['format']!r}."
        fix = "A later format needs a later toolcall-sandbox."
        raise DataError(f"{cause} {fix if isinstance(data['format'], int) else 'Write it as a bare number.'}", "format")


def read_spec(data: Json) -> EpisodeSpec:
    check_format(data, "an episode")
    try:
        return EpisodeSpec.model_validate(data)
    except ValidationError as invalid:
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    keys = error["loc"]
    owner, spec = "the episode", _spec_at(keys[:-1])
    if len(keys) > 2:
        owner = f"turn {int(keys[1]) + 1}"
    if error["type"] == "extra_forbidden":
        known = [field.alias or name for name, field in spec.model_fields.items()]
        hint = suggest(str(keys[-1]), known) or f" The keys here are {', '.join(known)}."
        raise DataError(f'{owner} has an unknown key "{keys[-1]}".{hint}', *keys)
    if error["type"] == "missing":
        raise DataError(f'{owner} needs the key "{keys[-1]}"{": 1" * (keys == ("format",))}.', *keys)
    key = next(key for key in reversed(keys) if isinstance(key, str))
    cause = error["msg"].removeprefix("Value error, ").replace("tuple", "list").replace("Tuple", "List")
    cause = "Input should be a mapping of keys to values" if error["type"] == "model_type" else cause
    raise DataError(f'{owner} has a bad "{key}", {str(error["input"])[:60]!r}: {cause}.', *keys)


def _spec_at(keys: tuple[str | int, ...]) -> type[_Spec]:
    parts: dict[str | int, type[_Spec]] = {
        "gold": CallSpec,
        "withhold": SlotSpec,
        "events": EventSpec,
        "goal": LineSpec,
    }
    return next((parts[key] for key in keys if key in parts), TurnSpec if keys else EpisodeSpec)
