"""A task template, and the request that it returns."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from sandbox.errors import InputError
from sandbox.generate.stage import Stage


@dataclass(frozen=True)
class Request:
    """What the user wants, and how it is done.

    Args:
        say: Phrasings. Each holds every slot as `{name}`. `(a|b)` is a choice of words, and `[ at {time}]` or
            `[{who}|someone]` marks a slot that the user may hold back.
        gold: Makes the calls. It is given the slots that its parameters name, and returns the answer, if any.
        amend: Makes the calls that put things right when the user changes one of the slots that it names.
        again: Slots with whose other value the user may ask for the same again.
        only_by: Every tool that could do the job. Without them, the agent can only decline.
        reply: Gold's closing words, which may hold `{answer}`.
        counts: Incidental state that counts.
        last: Nothing can follow, as when the phone goes offline.
        system: Words to add to the episode's system message. They hold in all of its turns.
        forbid: Tools that the agent may not call in this turn.
        order: Tools that the agent must first call in this order.
    """

    say: Sequence[str]
    gold: Callable[..., object]
    _: KW_ONLY
    amend: Callable[..., object] | None = None
    again: Sequence[str] = ()
    only_by: Sequence[str] = ()
    reply: str = ""
    counts: Sequence[str] = ()
    last: bool = False
    system: str = ""
    forbid: Sequence[str] = ()
    order: Sequence[str] = ()


@dataclass(frozen=True)
class Template:
    name: str
    apps: tuple[str, ...]
    split: str
    follows: str
    write: Callable[[Stage], Request]


def template(
    app: str, /, *others: str, split: Literal["train", "test"] = "train", follows: str = ""
) -> Callable[[Callable[[Stage], Request]], Template]:
    """Make a function a task template, named `app.function`.

    Args:
        app: The app that it is about.
        others: More apps whose tools it calls.
        split: The one split that uses it.
        follows: A kind of row. The template then comes only straight after a turn that mentioned one.
    """
    if not isinstance(app, str) or split not in ("train", "test"):
        raise InputError('a template starts with @template("app") or @template("app", split="test").')
    return lambda write: Template(f"{app}.{write.__name__}", (app, *others), split, follows, write)
