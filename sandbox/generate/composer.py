"""Composing one episode from templates and patterns, and proving it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from math import log2
from pathlib import Path
from zoneinfo import ZoneInfo

from sandbox.audit.gold import gold_faults
from sandbox.calls import Json
from sandbox.episode.gold import BreaksPolicy
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.generate import tiny
from sandbox.generate.catalog import Catalog
from sandbox.generate.draft import Draft, PlacedRequest
from sandbox.generate.fake import LOCAL, Maker
from sandbox.generate.filters import DIFFICULTIES, Filters, difficulty_of
from sandbox.generate.live import LiveWorld
from sandbox.generate.patterns import PATTERNS, TWO_TURNS, plainly
from sandbox.generate.request import Template
from sandbox.generate.sources import SOURCES
from sandbox.generate.towns import DOLLARS, TOWNS
from sandbox.generate.tracked import TemplateBug, Unfit
from sandbox.generate.wording import Dice
from sandbox.reading import Document
from sandbox.rollout import Rollout
from sandbox.world.store import DataError
from sandbox.world.world import with_needs

_MOST_TURNS = 8
_LENGTHS = {
    "": (1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8),
    "tiny": (1, 2),
    "easy": (1, 2),
    "medium": (2, 3, 4),
    "hard": (4, 5, 6, 7, 8),
}
_MEMORY = "Save what the user asks you to remember in archival memory, unless they name core memory."
_ATTEMPTS = 200
_TRIES_A_TURN = 6
_LEAST_BITS = 25
"""An episode grows until it is this unlikely, so that two among many thousands are hardly ever the same."""


def lengths_of(wanted: Filters) -> Sequence[int]:
    """Return the numbers of turns to aim at, each as often as it should come up."""
    usual = [each for each in _LENGTHS[wanted.difficulty] if each in wanted.lengths]
    most = tiny.MOST_TURNS if wanted.difficulty == "tiny" else _MOST_TURNS
    if lengths := usual or [each for each in range(1, most + 1) if each in wanted.lengths]:
        return lengths
    raise InputError(f"these episodes have 1 to {most} turns, so none has {wanted.turns}.")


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
    catalog: Catalog
    filters: Filters
    rejections: list[Rejection] = field(default_factory=list)
    _room: tiny.Room | None = None

    def compose(self) -> ScriptedEpisode:
        for attempt in range(_ATTEMPTS):
            if episode := self._attempt(attempt):
                return episode
        raise InputError(f"the episode {self.id} could not be made in {_ATTEMPTS} tries. {self._likeliest_cause()}")

    def _likeliest_cause(self) -> str:
        wanted = self.filters
        about = [each for each in self.rejections if (wanted.template or wanted.app) in each.template]
        causes = [each for each in about if each.fault] or about
        if not causes:
            return "Loosen the filters."
        worst = max(causes[-50:], key=causes.count)
        return f"Loosen the filters, or see to {worst.template}: {worst.cause}."

    def _attempt(self, attempt: int) -> ScriptedEpisode | None:
        wanted, dice = self.filters, Dice(f"{self.id}/{attempt}")
        length = dice.choice(lengths_of(wanted))
        self._room = tiny.Room(stretch=1.05 ** max(0, attempt - 10)) if wanted.difficulty == "tiny" else None
        patterns = tiny.USUAL_PATTERNS if self._room else list(PATTERNS)
        plan = [dice.choice(patterns) if dice.random() < 0.6 else "" for _ in range(length)]
        if wanted.pattern:
            plan[dice.randrange(min(2, length))] = wanted.pattern
        leads = self._leads(dice, 2 if self._room else length)
        apps = [app for each in leads for app in each.apps]
        if "memory" in plan:
            apps += self._joining(apps, ["memory"], dice)
        if "external" in plan and not SOURCES.keys() & apps:
            apps += self._joining(apps, list(SOURCES), dice)
        now, zone = self._clock(dice, apps)
        draft = self._begun(dice, tuple(dict.fromkeys(apps)), now, zone)
        # An app that is only there to serve the others, such as contacts, would otherwise be in every episode.
        main = {each.apps[0] for each in leads}
        usable = [
            each for each in self.templates if set(each.apps) <= set(apps) and (each.follows or each.apps[0] in main)
        ]
        # Under these filters the words may have no way to be rare, and insisting would favour a few templates.
        least_bits = 0 if wanted.only or wanted.turns or self._room else _LEAST_BITS
        for pattern in [*plan, *[""] * _MOST_TURNS]:
            enough = len(draft.turns) >= length and dice.bits >= least_bits and draft.calls
            if (enough and self._excess(draft) >= 0) or draft.over or len(draft.turns) == self._most_turns:
                break
            bits, longer = dice.bits, self._extended(draft, usable, leads, pattern) if pattern else None
            if not (longer := longer or self._extended(draft, usable, leads, "")) or self._excess(longer) > 0:
                dice.bits = bits
                break
            draft = longer
        if not draft.calls or (dice.bits < least_bits and attempt < _ATTEMPTS // 2):
            return None
        if self._room:
            unasked = (self._extended(replace(draft, topics={}), usable, (), "") for _ in range(3))
            if (hide := self._room.hidden(draft, filter(None, unasked))) is None:
                return None
            draft.hide = hide
        document = self._document(draft, now, zone)
        return self._proved(document, draft, now) if self._passes_filters(document, draft) else None

    def _excess(self, draft: Draft) -> int:
        """Return by how many levels a draft is harder than wanted. To steer by that is cheaper than to start again."""
        if self._room or not self.filters.difficulty:
            return 0
        return DIFFICULTIES.index(_difficulty(draft)) - DIFFICULTIES.index(self.filters.difficulty)

    @property
    def _most_turns(self) -> int:
        return min(tiny.MOST_TURNS if self._room else _MOST_TURNS, self.filters.lengths[-1])

    def _joining(self, apps: Sequence[str], options: Sequence[str], dice: Dice) -> list[str]:
        """Return one of the apps that a pattern can use, or none if none may be in this episode."""
        fitting = [app for app in options if self.filters.allow([app]) and self.catalog.fit_together([*apps, app])]
        return dice.sample(fitting, min(1, len(fitting)))

    def _leads(self, dice: Dice, length: int) -> list[Template]:
        """Choose the templates whose apps the episode has."""
        wanted = self.filters
        first = [
            each for each in self.templates if wanted.template in ("", each.name) and wanted.app in ("", *each.apps)
        ]
        leads = [dice.choice(first)]
        for _ in range(dice.randint(length > 1, min(3, 1 + length // 2))):
            more = dice.choice(self.templates)
            apps = {app for each in (*leads, more) for app in each.apps}
            if len(apps) <= 4 and self.catalog.fit_together(apps):
                leads.append(more)
        return leads

    def _clock(self, dice: Dice, apps: Sequence[str]) -> tuple[datetime, str]:
        """Draw the time, and the zone of a town that spends the apps' currency."""
        now = datetime(2030, 1, 1, 8) + timedelta(days=dice.randrange(1461), minutes=dice.randrange(600))
        named = [each for each in self._currencies(apps) if each != LOCAL]
        return now, dice.choice([zone for zone, town in TOWNS.items() if town.currency in (named[:1] or DOLLARS)])

    def _currencies(self, apps: Iterable[str]) -> list[str]:
        return [fake.currency for app in apps if (fake := self.catalog.fakes.get(app)) and fake.currency]

    def _begun(self, dice: Dice, names: tuple[str, ...], now: datetime, zone: str) -> Draft:
        apps = [self.catalog.app(name) for name in names]
        seed, size = dice.getrandbits(48), 5 if self._room else dice.randint(5, 7)
        maker = Maker(self.catalog.fakes, seed, size, "en_US", now, TOWNS[zone])
        for name in with_needs(apps):
            if name in self.catalog.fakes:
                maker.data(name)
        try:
            return Draft(LiveWorld(apps, maker.built, now, ZoneInfo(zone)), dice, names)
        except DataError as error:
            raise InputError(f"the fake world of {self.id} cannot be loaded: {error}") from None

    def _extended(
        self, draft: Draft, usable: Sequence[Template], leads: Sequence[Template], pattern: str
    ) -> Draft | None:
        """Return the draft with one more request, if some template suits the pattern."""
        dice, bits = draft.dice, draft.dice.bits
        may_close = pattern == "no_tool" and draft.calls
        if pattern in TWO_TURNS and len(draft.turns) + 2 > self._most_turns and not may_close:
            return None
        fresh = [each for each in usable if each.name not in draft.templates]
        if self.filters.turns and all(each.follows for each in fresh):
            fresh = list(usable)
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
                if self._room:
                    self._room.require(trial)
            except Unfit as unfit:
                self.rejections.append(Rejection(template.name, str(unfit), False))
            except Exception as error:
                cause = str(error) if isinstance(error, TemplateBug | InputError) else repr(error)
                blamed = "+".join(dict.fromkeys([template.name, *trial.templates[len(draft.templates) :]]))
                self.rejections.append(Rejection(blamed, f"{cause} ({pattern or 'no pattern'}, {self.id})", True))
            else:
                if pattern not in ("", "follow_up"):
                    trial.patterns += (pattern,)
                return trial
        dice.bits = bits
        return None

    @staticmethod
    def _another(draft: Draft, openers: Sequence[Template]) -> PlacedRequest:
        others = [each for each in openers if each.name not in draft.templates]
        last = draft.templates[-1].partition(".")[0]
        if not (others := [each for each in others if each.apps[0] != last or not draft.apps[1:]]):
            raise Unfit("there is no second request")
        draft.topics = {}
        return PlacedRequest(draft, draft.dice.choice(others))

    def _document(self, draft: Draft, now: datetime, zone: str) -> dict[str, Json]:
        patterns = list(dict.fromkeys(draft.patterns))
        system = [_MEMORY, *draft.system] if "memory" in draft.apps else [*draft.system]
        if LOCAL in self._currencies(draft.live.data):
            system.append(f"Prices are in {TOWNS[zone].currency}.")
        document = {
            "format": 1,
            "id": self.id,
            "apps": list(draft.apps),
            "now": now.isoformat(timespec="minutes"),
            "timezone": zone,
            "system": " ".join(system),
            "hide": list(draft.hide),
            "patterns": patterns,
            "difficulty": "tiny" if self._room else _difficulty(draft),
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
            and len(draft.turns) in wanted.lengths
        )

    def _proved(self, data: dict[str, Json], draft: Draft, now: datetime) -> ScriptedEpisode | None:
        """Read the episode as anyone would, and play its gold. Its starting world is the draft's."""
        blamed = "+".join(draft.templates)
        try:
            document = Document(data, Path(self.id), 1, _no_lines)
            episode = ScriptedEpisode(document, self.catalog.given, self.suite, (draft.live.world.origin, now))
            replayed = [gold.call.arguments for expected in episode.script.chain for gold in expected.calls]
            if replayed != [made.arguments for made in draft.calls]:
                raise TemplateBug("gold makes other calls when it is replayed")
            if fault := next(gold_faults(episode.script), None):
                blamed = draft.authors[fault.turn - 1]
                raise TemplateBug(fault.message)
            verdict = Rollout(episode).follow_gold().verdict()
            if not verdict.passed:
                blamed = draft.authors[verdict.failures[0].turn - 1]
                raise TemplateBug(f"gold fails turn {verdict.failures[0].turn}: {verdict.failures[0].message}")
        except (TemplateBug, InputError) as error:
            # Slots are drawn blindly, so some of them ask for what an app's rules forbid.
            self.rejections.append(Rejection(blamed, f"{error} ({self.id})", not isinstance(error, BreaksPolicy)))
            return None
        return episode


def _difficulty(draft: Draft) -> str:
    return difficulty_of(len(draft.calls), len(draft.turns), len(set(draft.patterns)))


def _no_lines() -> Iterator[tuple[tuple[str | int, ...], int]]:
    return iter(())
