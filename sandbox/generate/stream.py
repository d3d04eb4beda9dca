"""`generated/train` and `generated/test`: endless suites, in which an episode's id is all it takes to make it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from decimal import localcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from sandbox.episode.base import Endless
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError, suggest
from sandbox.generate.catalog import find_templates
from sandbox.generate.composer import DIFFICULTIES, Composer, Filters, Rejection
from sandbox.generate.patterns import PATTERNS
from sandbox.generate.template import Template
from sandbox.hosting.plugins import AppSource, resolve_apps
from sandbox.world.values import ARITHMETIC

_KEYS = ("seed", *asdict(Filters()))


class Stream(Endless):
    def __init__(self, split: str, options: Mapping[str, str], plugins: Iterable[AppSource] = ()) -> None:
        _require("split", split, ("train", "test"))
        for key in options:
            _require("filter", key, _KEYS)
        if not re.fullmatch(r"-?[0-9]{1,30}", seed := options.get("seed", "0")):
            raise InputError(f'a seed is a whole number, not "{seed}".')
        self.split, self.seed = split, int(seed)
        self.filters = Filters(**{key: value for key, value in options.items() if key != "seed"})
        self.plugins = tuple(Path(str(each)).absolute() if str(each).endswith(".py") else each for each in plugins)
        self._apps = resolve_apps(self.plugins)
        self._check_filters()

    @cached_property
    def templates(self) -> Sequence[Template]:
        return [each for each in find_templates(self.plugins) if each.split == self.split]

    def make(self, index: int) -> ScriptedEpisode:
        return self.composed(index)[0]

    def composed(self, index: int) -> tuple[ScriptedEpisode, list[Rejection]]:
        """Return an episode, and the tries that were thrown away on the way to it."""
        filters = "".join(f",{key}={value}" for key, value in asdict(self.filters).items() if value)
        name = f"{self.split}-{self.seed}-{index}{filters}"
        composer = Composer(name, f"generated/{self.split}", self.templates, self._apps, self.filters)
        with localcontext(ARITHMETIC):
            return composer.compose(), composer.rejections

    def find(self, wanted: str) -> ScriptedEpisode:
        match = re.fullmatch(rf"{self.split}-(-?[0-9]{{1,30}})-([0-9]{{1,10}})(?:,(.+))?", str(wanted))
        if not match:
            raise InputError(f'generated/{self.split} has no episode "{wanted}". Its ids are like {self.split}-0-17.')
        options = _options((match[3] or "").split(",")) | {"seed": match[1]}
        return Stream(self.split, options, self.plugins).make(int(match[2]))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "templates"}

    def _check_filters(self) -> None:
        wanted = self.filters
        fitting = [each for each in self.templates if wanted.app in ("", *each.apps)]
        for what, value, known in (
            (
                f"app with {self.split} templates",
                wanted.app,
                sorted({app for each in self.templates for app in each.apps}),
            ),
            (f"{self.split} template", wanted.template, [each.name for each in fitting]),
            ("pattern", wanted.pattern, list(PATTERNS)),
            ("difficulty", wanted.difficulty, DIFFICULTIES),
        ):
            if value:
                _require(what, value, known)


def open_stream(source: str, plugins: Iterable[AppSource] = ()) -> Stream:
    """Open a suite such as `generated/train?app=calendar&pattern=mQsA`."""
    name, _, query = source.partition("?")
    return Stream(name.partition("/")[2], _options(query.split("&")), plugins)


def _options(pairs: Iterable[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for key, _, value in (pair.partition("=") for pair in pairs if pair):
        if not value or key in options:
            raise InputError(f'give the filter "{key}" once and with a value, as in generated/train?app=calendar.')
        options[key] = value
    return options


def _require(what: str, value: str, known: Sequence[str]) -> None:
    if value not in known:
        hint = suggest(value, known) or f" Choose from {', '.join(known)}."
        raise InputError(f'there is no {what} "{value}".{hint}')
