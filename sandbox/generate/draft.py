"""An episode in the making, and one template's request within it."""

import copy
import inspect
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from types import FunctionType

from sandbox.calls import Json
from sandbox.episode.values import mappings
from sandbox.generate.live import LiveWorld, RanCall
from sandbox.generate.request import Request, Template
from sandbox.generate.solvable import require_known
from sandbox.generate.stage import GoldEntry, Notes, Stage
from sandbox.generate.tracked import Slot, TemplateBug, Unfit, Value, form_of, parts, plain
from sandbox.generate.wording import Dice, capitalized, fields_in, hinted_in, optional_in, spoken, spun, worded
from sandbox.text.mentions import leaves, spelled

_SMALL = frozenset(f"{sign}{n}{point}" for sign in ("", "-") for n in range(4) for point in ("", ".0", ".00"))


@dataclass
class Draft:
    """Only `live` changes in place, so that a copy is a way back."""

    live: LiveWorld
    dice: Dice
    apps: tuple[str, ...]
    turns: tuple[dict[str, Json], ...] = ()
    calls: tuple[RanCall, ...] = ()
    """Gold's calls, in the order in which they are written."""
    templates: tuple[str, ...] = ()
    done: tuple[str, ...] = ()
    """The templates whose gold has run, unlike one that was declined or given up."""
    authors: tuple[str, ...] = ()
    """The template behind each turn."""
    patterns: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    system: tuple[str, ...] = ()
    """What templates add to the system message."""
    policy: Sequence[str] = ()
    """The apps' rules, which the agent is told too."""
    topics: Mapping[str, Value] = field(default_factory=dict)
    said: str = ""
    """The user's words in this conversation."""
    since: int = 0
    """How many calls came before this conversation."""
    lead_in: str = ""
    """What the next turn must begin with."""
    over: bool = False

    def fork(self) -> "Draft":
        twin = copy.copy(self)
        twin.live = self.live.fork()
        return twin

    def add_turn(self, user: str, steps: Sequence[GoldEntry] = (), **keys: Json) -> None:
        """Close a turn whose calls have run, and move the clock on as the engine will."""
        self.live.settle()
        self.authors += (self.templates[-1],)
        user = f"{self.lead_in} {capitalized(user)}" if self.lead_in else user
        if keys.get("new_conversation"):
            self.said, self.since = "", len(self.calls)
        self.said = "\n".join(
            [self.said, user, *(each["say"] for key in ("withhold", "goal") for each in keys.get(key, ()))]
        )
        for step in steps:
            require_known(step, "\n".join([*self.system, *self.policy, self.said]), self.calls[self.since :], self.live)
            self.calls += (step.made,)
        turn = {"user": user, "gold": [step.form for step in steps], **keys}
        self.turns += ({key: value for key, value in turn.items() if value or (key == "answer" and value is not None)},)
        self.lead_in, self.topics = "", {}
        self.live.now += timedelta(minutes=1)

    def written_turns(self) -> list[Json]:
        """Return the turns, with names only on the results that are used."""
        turns: list[Json] = json.loads(json.dumps(self.turns))
        used = {path.partition(".")[0] for path in _paths_in(turns)}
        for call in (call for turn in turns for call in turn.get("gold", ())):
            if call["as"] not in used:
                del call["as"]
        return turns


class PlacedRequest:
    """A template's request, set up in a draft's world. Patterns decide how it is said and when its gold runs."""

    def __init__(self, draft: Draft, template: Template, *, wants_vague: bool = False) -> None:
        self.draft, self.template = draft, template
        self.take = Notes(draft.live, draft.dice, draft.topics, template.follows, draft.hide, wants_vague)
        self.stage = Stage(self.take)
        self.request: Request = template.write(self.stage)
        self.slots = dict(self.take.slots)
        self.phrase = spun(draft.dice.shown(self.request.say), draft.dice)
        if set(fields_in(self.phrase)) != set(self.slots):
            raise TemplateBug(f'"{self.phrase}" must hold exactly the slots {", ".join(self.slots) or "(none)"}')
        self.answer: object = None
        draft.templates += (template.name,)
        if self.request.system and self.request.system not in draft.system:
            draft.system += (self.request.system,)

    @property
    def refers_back(self) -> bool:
        return bool(self.template.follows) or any(slot.words in ("her", "him") for slot in self.slots.values())

    def optional(self) -> list[Slot]:
        """Return the slots that the user can hold back, so that the agent has to ask.

        With only one option it would not, and a request that says nothing of a day means the nearest one.
        """
        slots = (self.slots[name] for name in optional_in(self.phrase))
        hinted = hinted_in(self.phrase)
        return [
            slot
            for slot in slots
            if slot.question and slot.other and (slot.name in hinted or type(slot.value) is not date)
        ]

    def choose(self, fits: Callable[[Slot], object]) -> Slot:
        found = [slot for slot in self.slots.values() if fits(slot)]
        if not found:
            raise Unfit("no slot suits the pattern")
        return self.draft.dice.choice(found)

    def words(self, without: Collection[str] = (), **instead: str) -> str:
        return worded(self.phrase, {name: slot.words for name, slot in self.slots.items()} | instead, without)

    def run(self, *changed: Slot, by: Callable[..., object] | None = None) -> None:
        """Run gold, or `by`, with some slots in another form."""
        gold, slots = by or self.request.gold, self.slots | {slot.name: slot for slot in changed}
        before = len(self.take.steps)
        self.draft.done += (self.template.name,)
        taken = parameters(gold)
        answer = gold(**{name: slots[name] for name in taken})
        for slot in changed:
            self._tie(slot, taken)
        made = [step.made for step in self.take.steps[before:]]
        # A one-line gold returns its write's result, which is no answer.
        self.answer = None if isinstance(answer, Value) and isinstance(answer.value, dict) else answer
        writes = [each for each in made if not (each.failed or self.draft.live.tools[each.tool][1].read_only)]
        if self.answer is None and (not made or (writes and not self.request.counts and not writes[-1].wrote)):
            raise Unfit("there is nothing to do")
        if any(each.own and not each.paths for each in parts(self.answer)):
            raise Unfit("the answer is what the user said earlier")
        if any(spelled(each) in _SMALL for each in leaves(plain(self.answer))):
            raise Unfit("the answer is so small that a reply could hold it by accident")

    def _tie(self, slot: Slot, taken: Collection[str]) -> None:
        """Make gold depend on a slot that only chose among rows, and so shows in no argument."""
        steps = self.take.steps
        if (slot.withheld or slot.paths) and slot.name not in taken:
            raise TemplateBug(f'gold takes no "{slot.name}", so the user cannot hold it back or leave it to be found')
        forms = [step.form for step in steps]
        if slot.paths and slot.paths[0] not in _paths_in(forms):
            source = next(step for step in steps if step.form["as"] == slot.paths[0].partition(".")[0])
            source.form["required"] = True
        used = list(leaves([form["$slot"] for form in mappings(forms) if "$slot" in form]))
        for name in slot.withheld:
            if name not in used:
                self.stage.require(steps and "with" in steps[-1].form)
                arguments = steps[-1].form["with"]
                key = max(arguments, key=lambda key: isinstance(arguments[key], dict))
                arguments[key] = {"$slot": [name], "is": arguments[key]}

    def close(self, user: str, **keys: Json) -> None:
        """Make a turn of the calls that have run."""
        take, draft, reply = self.take, self.draft, self.request.reply
        if self.answer is not None:
            shown = ", ".join(map(spoken, leaves(plain(self.answer))))
            keys = {"answer": form_of(self.answer), "rivals": take.rivals} | keys
            reply = (reply or "{answer}").replace("{answer}", shown)
        draft.add_turn(user, take.steps, **{"reply": reply, **self._conduct()} | keys)
        kinds = [kind for kind, _ in take.mentions]
        draft.topics = {kind: row for kind, row in take.mentions if kinds.count(kind) == 1}
        if take.refers_back:
            draft.patterns += ("follow_up",)
        draft.over = self.request.last
        things = [kind for kind in draft.topics if kind != "person"]
        take.topics, take.follows = {**take.topics, **draft.topics}, things[-1] if things else take.follows
        take.steps, take.mentions, take.rivals = [], [], []

    def _conduct(self) -> dict[str, Json]:
        """A correction may need fewer tools than the request did, and is ordered on those alone."""
        request, called = self.request, {step.made.tool for step in self.take.steps}
        order = [tool for tool in request.order if tool in called]
        forbid = [tool for tool in request.forbid if tool in self.draft.live.tools]
        return {"counts": list(request.counts), "forbid": forbid, "order": order if order[1:] else []}


def _paths_in(gold: Json) -> Iterator[str]:
    """Yield the parts of results that gold refers to."""
    for form in mappings(gold):
        if "$ref" in form:
            yield form["$ref"]
        elif "$value" in form:
            yield from leaves(form["from"])
        elif "$format" in form:
            yield from (piece.partition("}")[0] for piece in form["$format"].split("${")[1:])


def parameters(function: Callable[..., object]) -> tuple[str, ...]:
    if isinstance(function, FunctionType) and not vars(function):  # nearly every gold, and a signature is slow to build
        code = function.__code__
        return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    taken = inspect.signature(function).parameters.values()
    return tuple(each.name for each in taken if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))


def withheld(slot: Slot) -> Slot:
    return replace(slot, form={"$slot": slot.name}, withheld=(slot.name,))


def found_in(slot: Slot, source: Value) -> Slot:
    return replace(slot, form={"$value": plain(slot), "from": source.paths[0]}, paths=source.paths)
