"""Expert templates, each of which writes a whole episode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from sandbox.errors import InputError
from sandbox.generate.case import Case


@dataclass(frozen=True)
class ExpertTemplate:
    name: str
    apps: tuple[str, ...]
    split: str
    patterns: tuple[str, ...]
    write: Callable[[Case], None]


def expert(
    app: str, /, *others: str, split: Literal["train", "test"] = "train", patterns: Sequence[str] = ()
) -> Callable[[Callable[[Case], None]], ExpertTemplate]:
    """Make a function an expert template, named `app.function`.

    Args:
        app: The app that it is about.
        others: More apps whose tools are on offer.
        split: The one split that uses it.
        patterns: What makes it hard, as labels for filters and reports.
    """
    if not isinstance(app, str) or split not in ("train", "test"):
        raise InputError('an expert template starts with @expert("app") or @expert("app", split="test").')
    return lambda write: ExpertTemplate(f"{app}.{write.__name__}", (app, *others), split, tuple(patterns), write)
