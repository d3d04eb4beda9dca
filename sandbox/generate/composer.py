"""Composing one episode from templates and patterns, and proving it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from math import log2
from pathlib import Path
from zoneinfo import ZoneInfo

from sandbox.calls import Json
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.fixtures.fake import fake_world
from sandbox.fixtures.fake.maker import APPS
from sandbox.generate.draft import Draft, PlacedRequest
from sandbox.generate.live import LiveWorld
from sandbox.generate.patterns import PATTERNS, TWO_TURNS, plainly
from sandbox.generate.sources import SOURCES
from sandbox.generate.template import Template
from sandbox.generate.tracked import TemplateBug, Unfit
from sandbox.generate.wording import Dice
from sandbox.hosting.plugins import find_app
from sandbox.reading import Document
from sandbox.rollout import Rollout
from sandbox.world.app import App
from sandbox.world.world import with_needs

DIFFICULTIES = ("easy", "medium", "hard")
_MOST_TURNS = 8
_LENGTHS = {
    "": (1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8),
    "easy": (1, 2),
    "medium": (2, 3, 4),
    "hard": (4, 5, 6, 7, 8),
}
_ZONES = (
    *("America/Los_Angeles", "America/Denver", "America/Chicago", "America/New_York", "America/Toronto"),
    *("Europe/London", "Europe/Berlin", "Asia/Kolkata", "Asia/Singapore", "Australia/Sydney", "Pacific/Auckland"),
)
_MEMORY = "Save what the user asks you to remember in archival memory, unless they name core memory."
_ATTEMPTS = 200
_TRIES_A_TURN = 6
_LEAST_BITS = 25
"""An episode grows until it is this unlikely, so that two among many thousands are hardly ever the same."""


@dataclass(frozen=True)
class Filters:
    """What every episode must have."""

    app: str = ""
    pattern: str = ""
    difficulty: str = ""
    template: str = ""


@dataclass(frozen=True)
class Rejection:
    """A try that was thrown away."""

    template: str
    cause: str
    fault: bool
    """Whether it is a bug, rather than a world that did not suit."""


@dataclass
class Composer:
    """Makes one episode, which its id and the templates decide."""

    id: str
    suite: str
    templates: Sequence[Template]
    given: tuple[type[App], ...]
    filters: Filters
    rejections: list[Rejection] = field(default_factory=list)

    def compose(self) -> ScriptedEpisode:
        for attempt in range(_ATTEMPTS):
            if episode := self._attempt(attempt):
                return episode
        raise InputError(f"the episode {self.id} could not be made in {_ATTEMPTS} tries. {self._likeliest_cause()}")

    def _likeliest_cause(self) -> str:
        wanted = self.filters
        about = [each for each in self.rejections if each.template.startswith(wanted.template or wanted.app)]
        causes = [each for each in about if each.fault] or about
        if not causes:
            return "Loosen the filters."
        worst = max(causes[-50:], key=causes.count)
        return f"Loosen the filters, or see to {worst.template}: {worst.cause}."

    def _attempt(self, attempt: int) -> ScriptedEpisode | None:
        wanted, dice = self.filters, Dice(f"{self.id}/{attempt}")
        length = dice.choice(_LENGTHS[wanted.difficulty])
        plan = [dice.choice(list(PATTERNS)) if dice.random() < 0.6 else "" for _ in range(length)]
        if wanted.pattern:
            plan[dice.randrange(min(2, length))] = wanted.pattern
        leads = self._leads(dice, length)
        apps = [app for each in leads for app in each.apps] + ["memory"] * ("memory" in plan)
        if "external" in plan and not SOURCES.keys() & apps:
            apps.append(dice.choice(list(SOURCES)))
        now = datetime(2030, 1, 1, 8) + timedelta(days=dice.randrange(1461), minutes=dice.randrange(600))
        zone = dice.choice(_ZONES)
        draft = self._begun(dice, tuple(dict.fromkeys(apps)), now, zone)
        # An app that is only there to serve the others, such as contacts, would otherwise be in every episode.
        main = {each.apps[0] for each in leads}
        usable = [
            each for each in self.templates if set(each.apps) <= set(apps) and (each.follows or each.apps[0] in main)
        ]
        for pattern in [*plan, *[""] * _MOST_TURNS]:
            enough = len(draft.turns) >= length and dice.bits >= _LEAST_BITS and draft.calls
            if enough or draft.over or len(draft.turns) == _MOST_TURNS:
                break
            longer = self._extended(draft, usable, leads, pattern) if pattern else None
            if not (longer := longer or self._extended(draft, usable, leads, "")):
                break
            draft = longer
        if not draft.calls or (dice.bits < _LEAST_BITS and attempt < _ATTEMPTS // 2):
            return None
        document = self._document(draft, now, zone)
        return self._proved(document, draft) if self._passes_filters(document, draft) else None

    def _leads(self, dice: Dice, length: int) -> list[Template]:
        """Choose the templates whose apps the episode has."""
        wanted = self.filters
        first = [
            each for each in self.templates if wanted.template in ("", each.name) and wanted.app in ("", *each.apps)
        ]
        leads = [dice.choice(first)]
        for _ in range(dice.randint(length > 1, min(3, 1 + length // 2))):
            more = dice.choice(self.templates)
            if len({app for each in (*leads, more) for app in each.apps}) <= 4:
                leads.append(more)
        return leads

    def _begun(self, dice: Dice, names: tuple[str, ...], now: datetime, zone: str) -> Draft:
        apps = [find_app(name, self.given) for name in names]
        faked = [name for name, app in with_needs(apps).items() if name in APPS and app is find_app(name)]
        data = fake_world(faked, seed=dice.getrandbits(48), size=dice.randint(5, 7), now=now)
        return Draft(LiveWorld(apps, data, now, ZoneInfo(zone)), dice, names)

    def _extended(
        self, draft: Draft, usable: Sequence[Template], leads: Sequence[Template], pattern: str
    ) -> Draft | None:
        """Return the draft with one more request, if some template suits the pattern."""
        dice, bits = draft.dice, draft.dice.bits
        if pattern in TWO_TURNS and len(draft.turns) + 2 > _MOST_TURNS:
            return None
        fresh = [each for each in usable if each.name not in draft.templates]
        openers = [each for each in fresh if not each.follows]
        sequels = [each for each in fresh if each.follows in draft.topics]
        dice.shuffle(openers)
        dice.shuffle(sequels)
        openers.sort(key=lambda each: each not in leads)
        sequels.sort(key=lambda each: each not in leads)
        eager = pattern == "follow_up" or any(each in leads for each in sequels) or dice.random() < 0.6
        # Searching long for a template that suits a pattern would favour those with many slots.
        tries = _TRIES_A_TURN if pattern in ("", self.filters.pattern) else 2
        for template in ([*sequels, *openers] if eager else [*openers, *sequels])[:tries]:
            trial, dice.bits = draft.fork(), bits + log2(len(self.templates) if not draft.turns else len(fresh))
            try:
                task = PlacedRequest(trial, template, wants_vague=pattern == "ambiguous")
                PATTERNS.get(pattern, plainly)(task, partial(self._another, trial, openers))
            except Unfit as unfit:
                self.rejections.append(Rejection(template.name, str(unfit), False))
            except Exception as error:
                cause = str(error) if isinstance(error, TemplateBug | InputError) else repr(error)
                blamed = "+".join(dict.fromkeys([template.name, *trial.templates[len(draft.templates) :]]))
                self.rejections.append(Rejection(blamed, f"{cause} ({pattern or 'no pattern'}, {self.id})", True))
            else:
                trial.patterns += (pattern,) * (pattern not in ("", "follow_up"))
                return trial
        dice.bits = bits
        return None

    @staticmethod
    def _another(draft: Draft, openers: Sequence[Template]) -> PlacedRequest:
        others = [each for each in openers if each.name not in draft.templates]
        last = draft.templates[-1].partition(".")[0]
        if not (others := [each for each in others if each.apps[0] != last]):
            raise Unfit("there is no second request")
        draft.topics = {}
        return PlacedRequest(draft, draft.dice.choice(others))

    def _document(self, draft: Draft, now: datetime, zone: str) -> dict[str, Json]:
        patterns = list(dict.fromkeys(draft.patterns))
        effort = len(draft.calls) + len(draft.turns) + len(patterns)
        document = {
            "format": 1,
            "id": self.id,
            "apps": list(draft.apps),
            "now": now.isoformat(timespec="minutes"),
            "timezone": zone,
            "system": _MEMORY * ("memory" in draft.apps),
            "hide": list(draft.hide),
            "patterns": patterns,
            "difficulty": DIFFICULTIES[(effort > 7) + (effort > 13)],
            "templates": list(draft.templates),
            "turns": draft.written_turns(),
            "world": draft.live.data,
        }
        return {key: value for key, value in document.items() if value}

    def _passes_filters(self, document: dict[str, Json], draft: Draft) -> bool:
        wanted = self.filters
        used = draft.templates if wanted.pattern in ("no_tool", "intent_shift") else draft.done
        return (
            wanted.template in ("", *used)
            and wanted.app in ("", *(app for each in self.templates if each.name in used for app in each.apps))
            and wanted.pattern in ("", *document.get("patterns", ()))
            and wanted.difficulty in ("", document["difficulty"])
        )

    def _proved(self, data: dict[str, Json], draft: Draft) -> ScriptedEpisode | None:
        """Load the episode as anyone would, and play its gold."""
        try:
            episode = ScriptedEpisode(Document(data, Path(self.id), 1, _no_lines), self.given, self.suite)
            replayed = [gold.call.arguments for expected in episode.script.chain for gold in expected.calls]
            if replayed != [made.arguments for made in draft.calls]:
                raise TemplateBug("gold makes other calls when it is replayed")
            verdict = Rollout(episode).follow_gold().verdict()
            if not verdict.passed:
                raise TemplateBug(f"gold fails turn {verdict.failures[0].turn}: {verdict.failures[0].message}")
        except (TemplateBug, InputError) as error:
            turn = re.search(r"turn (\d+)", str(error))
            blamed = draft.authors[int(turn[1]) - 1] if turn else "+".join(draft.templates)
            self.rejections.append(Rejection(blamed, f"{error} ({self.id})", True))
            return None
        return episode


def _no_lines() -> Iterator[tuple[tuple[str | int, ...], int]]:
    return iter(())
