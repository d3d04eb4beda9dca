"""A recorded conversation: what `score` grades again and fine-tuning libraries read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from sandbox.calls import Json, Message
from sandbox.checks.running import Judgement
from sandbox.errors import InputError
from sandbox.users.user import Answer

CONVERSATION_FORMAT = 1
RECORDED_SETTINGS = ("noise", "faults", "rules", "distractors", "replies")
"""Those that change what the agent is shown or how it is graded."""


class Said(NamedTuple):
    """All that cannot be worked out again from the agent's actions."""

    user: tuple[Answer | None, ...] = ()
    """Each response of a user other than the episode's own."""
    judgements: tuple[Judgement, ...] = ()

    def written(self) -> dict[str, Json]:
        parts = self._asdict().items()
        return {name: [each and _written(each) for each in part] for name, part in parts if part}

    @classmethod
    def read(cls, record: Mapping[str, Json]) -> "Said":
        # In other people's logs, "user" may be somebody's name.
        if not (parts := {name: record[name] for name in cls._fields if isinstance(record.get(name), list)}):
            return cls()
        try:
            return TypeAdapter(cls).validate_python(parts)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise InputError(f"{'.'.join(map(str, error['loc']))} cannot be read: {error['msg']}.") from None


def conversation_record(
    episode: str, settings: Mapping[str, Json], messages: list[Message], tools: Sequence[Json], passed: bool, said: Said
) -> dict[str, Json]:
    """`settings` are as a run stores them, with the seed."""
    return {
        "format": CONVERSATION_FORMAT,
        "episode": episode,
        "seed": settings["seed"],
        **{name: settings[name] for name in RECORDED_SETTINGS if settings.get(name) or name == "faults"},
        "faults": float(settings["faults"]),
        "messages": messages,
        "tools": list(tools),
        "passed": passed,
        **said.written(),
    }


def _written(value: Answer | Judgement) -> dict[str, Json]:
    return {name: list(part) if isinstance(part, tuple) else part for name, part in value._asdict().items()}
