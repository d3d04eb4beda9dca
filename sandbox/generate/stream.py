"""`generated/train` and `generated/test`: endless suites, in which an episode's id is all it takes to make it."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import localcontext
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from sandbox.episode.base import Endless
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.generate import tiny
from sandbox.generate.catalog import Catalog
from sandbox.generate.composer import Composer, Rejection, lengths_of
from sandbox.generate.expert_composer import ExpertComposer
from sandbox.generate.filters import DIFFICULTIES, Filters, read_options, require
from sandbox.generate.patterns import PATTERNS
from sandbox.hosting.plugins import AppSource
from sandbox.world.values import ARITHMETIC


@dataclass(frozen=True)
class _Wanted:
    """One episode of a stream. Its id and the plugins decide it, whichever stream is asked."""

    id: str
    plugins: Hashable
    make: Callable[[], ScriptedEpisode] = field(compare=False)


@lru_cache(maxsize=64)
def _recently_made(wanted: _Wanted) -> ScriptedEpisode:
    """A trainer plays each episode several times, often in an env each."""
    return wanted.make()


class Stream(Endless):
    def __init__(self, split: str, options: Mapping[str, str], plugins: Iterable[AppSource] = ()) -> None:
        require("split", split, ("train", "test"))
        self.filters = Filters.of(options, besides=("seed",))
        if not re.fullmatch(r"-?[0-9]{1,30}", seed := options.get("seed", "0")):
            raise InputError(f'a seed is a whole number, not "{seed}".')
        self.split, self.seed = split, int(seed)
        self.plugins = tuple(Path(str(each)).absolute() if str(each).endswith(".py") else each for each in plugins)
        self._check_filters()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.plugins, self.named_apps)

    @cached_property
    def templates(self) -> Sequence[Any]:
        found: Sequence[Any] = self.catalog.expert_templates if self._expert else self.catalog.templates
        return [each for each in found if each.split == self.split and self.filters.allow(each.apps)]

    @property
    def named_apps(self) -> list[str]:
        wanted = self.filters
        return list(dict.fromkeys(filter(None, (*wanted.apps, wanted.app, wanted.template.partition(".")[0]))))

    @property
    def _expert(self) -> bool:
        return self.filters.difficulty == "expert"

    def make(self, index: int) -> ScriptedEpisode:
        plugins = self.catalog.given, self.catalog.modules
        return _recently_made(_Wanted(self._name(index), plugins, lambda: self.composed(index)[0]))

    def composed(self, index: int) -> tuple[ScriptedEpisode, list[Rejection]]:
        """Return an episode, and the tries that were thrown away on the way to it."""
        parts = self._name(index), f"generated/{self.split}", self.templates, self.catalog, self.filters
        first = self._name(index - index % 2)
        composer = (
            ExpertComposer(*parts, experts=self.templates, first=first, pair=index // 2)
            if self._expert
            else Composer(*parts)
        )
        with localcontext(ARITHMETIC):
            return composer.compose(), composer.rejections

    def find(self, wanted: str) -> ScriptedEpisode:
        match = re.fullmatch(rf"{self.split}-(-?[0-9]{{1,30}})-([0-9]{{1,10}})(?:,(.+))?", str(wanted))
        if not match:
            raise InputError(f'generated/{self.split} has no episode "{wanted}". Its ids are like {self.split}-0-17.')
        options = read_options((match[3] or "").split(",")) | {"seed": match[1]}
        return Stream(self.split, options, self.plugins).make(int(match[2]))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("catalog", "templates")}

    def _name(self, index: int) -> str:
        filters = "".join(f",{key}={value}" for key, value in self.filters.given.items())
        return f"{self.split}-{self.seed}-{index}{filters}"

    def _check_filters(self) -> None:
        wanted = self.filters
        for app in wanted.apps:
            self.catalog.app(app)
        for app, derived in self.catalog.derived.items():
            if derived.obstacle and app in self.named_apps and not self._expert:
                raise InputError(f"{app} has no templates, and none can be derived: {derived.obstacle}.")
        if wanted.only and all(getattr(each, "follows", "") for each in self.templates):
            raise InputError(f"no {self.split} template uses only {wanted.only}.{self._closest_apps()}")
        fitting = [each for each in self.templates if wanted.app in ("", *each.apps)]
        apps = sorted({app for each in self.templates for app in each.apps})
        for what, value, known in (
            (f"app with {self.split} templates", wanted.app, apps),
            (f"{self.split} template", wanted.template, [each.name for each in fitting]),
            ("pattern", wanted.pattern, self._patterns()),
            ("difficulty", wanted.difficulty, DIFFICULTIES),
        ):
            if value:
                require(what, value, known)
        if not self._expert:
            lengths_of(wanted)

    def _patterns(self) -> Collection[str]:
        if self._expert:
            return sorted({pattern for each in self.templates for pattern in each.patterns})
        return tiny.PATTERNS if self.filters.difficulty == "tiny" else PATTERNS

    def _closest_apps(self) -> str:
        named = self.filters.apps
        openers = [each for each in self.catalog.templates if each.split == self.split and not each.follows]
        near = [each.apps for each in openers if each.apps[0] in named and not self.filters.allow(each.apps)]
        if not (near or self._expert) and any(each.apps[0] in named for each in self.catalog.expert_templates):
            return " Try difficulty=expert."
        return f" Try {'+'.join(dict.fromkeys([*named, *min(near, key=len)]))}." if near else ""
