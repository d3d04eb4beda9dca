"""RoTBench's recipes (Ye et al., 2024) for noise on tool and parameter names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from string import ascii_letters

NOISE_LEVELS = ("clean", "slight", "medium", "heavy", "union")


@dataclass(frozen=True)
class Alias:
    """How one tool is offered."""

    name: str
    parameters: Mapping[str, str] = field(default_factory=dict)
    """The offered name of each parameter that has another."""
    added: tuple[str, str] | None = None
    """A required parameter that means nothing, and the value that its description dictates."""


def aliases(tools: Mapping[str, Sequence[str]], used: Sequence[str], level: str, random: Random) -> dict[str, Alias]:
    """Rename tools, given with their parameters. Those that gold `used` are picked first, so that the noise is met.

    Slight, medium and heavy change either tools or parameters, evenly, as the benchmark's two halves do. Union changes
    both, each at a level of its own.
    """
    if level == "union":
        of_tools, of_parameters = random.choice(NOISE_LEVELS[1:4]), random.choice(NOISE_LEVELS[1:4])
    else:
        movable = len(tools) > 1 or level != "heavy"
        has_parameters = level == "heavy" or any(tools.get(name) for name in used or tools)
        on_tools = movable and (random.random() < 0.5 or not has_parameters)
        of_tools, of_parameters = (level, "clean") if on_tools else ("clean", level)
    half = _half(list(tools), random, first=used)
    names = _shuffled(list(tools), random) if of_tools == "heavy" else _renamed(list(tools), half, of_tools, 10, random)
    found = {}
    for name, parameters in tools.items():
        renamed, added = {}, None
        if of_parameters != "heavy":
            renamed = _renamed(parameters, _half(parameters, random), of_parameters, 5, random)
        elif name in half and len(parameters) > 1 and random.random() < 0.5:
            renamed = _shuffled(parameters, random)
        elif name in half:
            added = _unused(lambda: _letters(5, random), parameters), _letters(3, random)
        found[name] = Alias(names.get(name, name), renamed, added)
    return found


def _half(names: Sequence[str], random: Random, first: Sequence[str] = ()) -> list[str]:
    order = sorted(random.sample(names, len(names)), key=lambda name: name not in first)
    return order[: (len(names) + 1) // 2]


def _renamed(names: Sequence[str], picked: Sequence[str], level: str, longest: int, random: Random) -> dict[str, str]:
    renamed: dict[str, str] = {}
    taken = list(names)
    for name in picked if level != "clean" else ():
        if level == "slight":
            renamed[name] = _unused(lambda name=name: _misspelled(name, random), taken)  # type: ignore[misc]
        elif random.random() < 0.5 and name[::-1] not in taken:
            renamed[name] = name[::-1]
        else:
            renamed[name] = _unused(lambda: _letters(longest, random), taken)
        taken.append(renamed[name])
    return renamed


def _misspelled(name: str, random: Random) -> str:
    """Insert, omit or substitute up to a third of the characters."""
    letters = list(name)
    edit = random.choice(("insert", "omit", "substitute"))
    for at in sorted(random.sample(range(len(name)), random.randint(1, max(1, len(name) // 3))), reverse=True):
        letters[at : at + (edit != "insert")] = [] if edit == "omit" else [random.choice(ascii_letters)]
    return "".join(letters)[:64]


def _shuffled(names: Sequence[str], random: Random) -> dict[str, str]:
    """Give each name to another of them."""
    order = random.sample(names, len(names))
    return dict(zip(order, order[1:] + order[:1], strict=True))


def _letters(most: int, random: Random) -> str:
    return "".join(random.choices(ascii_letters, k=random.randint(1, most)))


def _unused(make: Callable[[], str], taken: Sequence[str]) -> str:
    while not (name := make()) or name in taken:
        pass
    return name
