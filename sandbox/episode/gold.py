"""Replaying gold: the one source of what each turn expects."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from sandbox import limits
from sandbox.calls import Call, Json, Result
from sandbox.episode.answers import Wanted, wanted_answers
from sandbox.episode.base import GoldStep
from sandbox.episode.policy import Policy
from sandbox.episode.schema import CallSpec, TurnSpec
from sandbox.episode.toolset import Toolset
from sandbox.episode.values import Fact, Resolver, TextRule, form_of, mappings, sources_of
from sandbox.errors import suggest
from sandbox.formats import plain_arguments
from sandbox.hosting.unseen import check_unseen
from sandbox.text.mentions import Transcript, holds, kind_of, leaves, spelled
from sandbox.users.scripted import GO_AHEAD, give
from sandbox.users.user import Slot
from sandbox.views.turn import Played, TurnView
from sandbox.world.events import Event
from sandbox.world.store import Change, DataError
from sandbox.world.world import Origin, World

_CODE = re.compile(r"(?=.*[\d@])[\w+@.-]{2,80}")
_PROMPTS = {"done": "Done.", "confirm": "Shall I go ahead?", "refused": "Sorry, I can't do that."}
_CLOSING = {None: "Done.", "ask": "Could you tell me more?", "decline": "Sorry, I can't do that with the tools I have."}


class BreaksPolicy(DataError):
    """Gold that an app's rule forbids."""


@dataclass(frozen=True)
class Scene:
    """What is settled about a turn before gold runs."""

    index: int
    spec: TurnSpec
    tools: Toolset
    now: datetime
    transcript: Transcript
    """The system's and the user's words in this conversation, to the end of this turn."""
    policy: Policy
    events: Sequence[Event] = ()

    @property
    def said(self) -> str:
        return str(self.transcript)


@dataclass(frozen=True)
class GoldCall:
    call: Call
    result: Json
    outcome: Result
    slots: tuple[str, ...]
    """The withheld slots that it needs."""
    facts: tuple[Fact, ...]

    @property
    def wrote(self) -> bool:
        return self.outcome.wrote

    @property
    def failed(self) -> bool:
        return bool(self.outcome.error)


class GoldState(NamedTuple):
    """Where gold stands after a turn. Unlike the rest of what the turn expects, it grows with the turns before."""

    before: World
    after: World
    texts: tuple[TextRule, ...] = ()
    results: Mapping[str, tuple[Call, Json]] = {}
    codes: Mapping[str, str] = {}
    """The ids and codes that results have shown, each with its tool."""
    view: TurnView | None = None
    """Gold's own turn, where there is a policy to hold it to."""


@dataclass(eq=False)
class Expected:
    """What one turn expects, given the alternatives that were taken up to it."""

    origin: Origin
    _state: "GoldState | _Replay" = field(repr=False)
    recent: Sequence[Change] = ()
    calls: Sequence[GoldCall] = ()
    steps: tuple[GoldStep, ...] = ()
    facts: Sequence[Fact] = ()
    answers: Sequence[Wanted] = ()
    required: Sequence[tuple[Call, Fact]] = ()
    slots: Sequence[Slot] = ()
    restraint: bool = False

    @property
    def state(self) -> GoldState:
        state, missing = self._state, []
        while isinstance(state, _Replay):
            missing.append(state)
            state = state.previous._state
        for each in reversed(missing):
            state = replay_turn(each.scene, state, each.choices).state
        self._state = state
        return state

    def drop_state(self, previous: "Expected", scene: Scene, choices: Mapping[int, int]) -> None:
        """Keep only the way to replay this turn, for when its state is asked for."""
        self._state = _Replay(previous, scene, choices)

    @property
    def before(self) -> World:
        return self.state.before

    @property
    def after(self) -> World:
        return self.state.after

    @property
    def texts(self) -> tuple[TextRule, ...]:
        """Of this turn and those before it."""
        return self.state.texts

    @cached_property
    def changes(self) -> Sequence[Change]:
        """From the episode's start."""
        return self.after.fork().changes()


class _Replay(NamedTuple):
    previous: Expected
    scene: Scene
    choices: Mapping[int, int]


def choices_in(spec: TurnSpec) -> Iterator[dict[int, int]]:
    """Yield each way to choose among a turn's `$any` alternatives, gold's own first."""
    values = [*(call.arguments for call in spec.gold), *(slot.value for slot in spec.withhold)]
    forms = {id(form): len(form["$any"]) for form in mappings(values) if form_of(form) == "$any"}
    if prod(forms.values()) > limits.GOLD_ALTERNATIVES:
        raise DataError(f"has alternatives that combine in over {limits.GOLD_ALTERNATIVES} ways. Split the turn.")
    return (dict(zip(forms, chosen, strict=True)) for chosen in product(*map(range, forms.values())))


def replay_turn(scene: Scene, previous: GoldState, choices: Mapping[int, int]) -> Expected:
    """Run one turn's gold. A DataError's message continues "turn N …", and its keys start inside the turn."""
    spec = scene.spec
    before = previous.after.fork()
    before.begin_turn(scene.now, scene.events)
    world = before.fork()
    resolver = Resolver(dict(previous.results), {slot.slot: slot.value for slot in spec.withhold}, choices)
    codes = dict(previous.codes)
    calls: list[GoldCall] = []
    for place, gold in enumerate(spec.gold):
        try:
            calls.append(_run(gold, scene.tools, world, resolver, codes))
        except DataError as error:
            raise DataError(str(error), "gold", place, *error.keys) from None
    calls = list(_carrying_slots(calls))
    facts = [fact for fact in dict.fromkeys(resolver.facts) if not isinstance(fact.value, bool | None | dict | list)]
    facts = [fact for fact in facts if not scene.transcript.holds(fact.value)]
    rules = (*resolver.texts, *_dictated(calls, resolver.texts, scene.transcript))
    texts = (*previous.texts, *(replace(rule, said=scene.transcript) for rule in rules))
    wrote = any(call.wrote for call in calls)
    if spec.restraint and wrote:
        raise DataError(f"should {spec.restraint}, but its gold writes.", "restraint")
    reads = [(call.call, call.result) for call in calls if not (call.wrote or call.failed)]
    answers: Sequence[Wanted] = ()
    try:
        if spec.answer is not None:
            answers = wanted_answers(spec.answer, spec.rivals, resolver, reads, world.origin, scene.said)
    except DataError as error:
        raise DataError(str(error), "answer") from None
    idle = not (wrote or answers or spec.counts)
    check_unseen(
        world, [call.call.name for call in calls if not (call.wrote or call.failed)], idle=idle and not spec.restraint
    )
    restraint = bool(spec.restraint) or (idle and (not calls or calls[-1].failed))
    required = [call for call, gold in zip(calls, spec.gold, strict=True) if gold.required]
    required = required or (calls[-1:] if idle and not restraint else [])
    slots = _slots(spec, calls, resolver)
    closing = _closing(
        resolver.format(spec.reply or ""), answers, scene, spec.restraint or ("decline" if restraint else None)
    )
    played = [*_played(scene, calls, slots, world), Played(closing)]
    after = world.fork()
    view = TurnView(spec.user, played, before, after, previous.view) if scene.policy else None
    for rule, breach in scene.policy.breaches(view) if view else ():
        raise BreaksPolicy(f"has gold that breaks the policy ({rule}): {breach}.", "gold")
    return Expected(
        world.origin,
        GoldState(before, after, texts, resolver.results, codes, view),
        recent=world.recent_changes(),
        calls=calls,
        steps=tuple(tuple(step.calls) or step.said for step in played),
        facts=facts,
        answers=answers,
        required=[(call.call, Fact(None, call.call.name, sources_of(call.result))) for call in required],
        slots=slots,
        restraint=restraint,
    )


def _run(gold: CallSpec, tools: Toolset, world: World, resolver: Resolver, codes: dict[str, str]) -> GoldCall:
    if gold.call not in tools.by_name:
        if gold.call in world.origin.tools:
            raise DataError(f'calls "{gold.call}", which is not on offer in that turn.', "call")
        raise DataError(f'calls "{gold.call}", which no app offers.{suggest(gold.call, tools.by_name)}', "call")
    resolver.slots_used.clear()
    known = len(resolver.facts)
    call = Call(gold.call, {name: resolver.resolve(value) for name, value in gold.arguments.items()})
    try:
        arguments = plain_arguments(call.arguments)
    except ValueError as error:
        raise DataError(f'calls "{gold.call}" as no agent could: {error}', "with") from None
    given = set(leaves(call.arguments))
    resolver.facts.extend(Fact(value, codes[value]) for value in leaves(call.arguments) if value in codes)
    outcome = world.call(call.name, arguments)
    result = json.loads(outcome.content)
    if outcome.error and not gold.fails:
        raise DataError(f'calls "{gold.call}", which fails: {result["error"]["message"]}')
    if gold.fails and not outcome.error:
        raise DataError(f'expects "{gold.call}" to fail, and it succeeds.', "fails")
    if gold.name:
        resolver.results[gold.name] = (call, result)
        resolver.slots_behind[gold.name] = tuple(resolver.slots_used)
    for value in leaves(result):
        if isinstance(value, str) and value not in codes and value not in given and _is_code(value):
            codes[value] = call.name
    return GoldCall(call, result, outcome, tuple(resolver.slots_used), tuple(resolver.facts[known:]))


def _carrying_slots(calls: Sequence[GoldCall]) -> Iterator[GoldCall]:
    """A slot that no write holds, such as a quantity put in a cart, is needed by the writes after its use."""
    written = {name for call in calls if call.wrote for name in call.slots}
    carried: tuple[str, ...] = ()
    for call in calls:
        carried += tuple(name for name in call.slots if name not in written)
        yield replace(call, slots=call.slots + carried) if call.wrote else call


def _is_code(value: str) -> bool:
    """Say whether a value can only be known by looking, unlike a date or an amount, which can be worked out."""
    return bool(_CODE.fullmatch(value)) and kind_of(value) in ("words", "phone")


def _dictated(calls: Sequence[GoldCall], ruled: Sequence[TextRule], said: Transcript) -> Iterator[TextRule]:
    """Yield a rule for each text that gold wrote just as the user said it. Only free text needs one."""
    examples = {rule.example for rule in ruled}
    for value in leaves([call.call.arguments for call in calls if call.wrote]):
        if isinstance(value, str) and value not in examples and said.holds(value):
            yield TextRule(value, ((value,),), dictated=True)


def _slots(spec: TurnSpec, calls: Sequence[GoldCall], resolver: Resolver) -> list[Slot]:
    slots: list[Slot] = []
    for place, slot in enumerate(spec.withhold):
        if any(slot.slot == other.name for other in slots):
            raise DataError(f'withholds the slot "{slot.slot}" twice.', "withhold", place)
        if not (slot.optional or any(slot.slot in call.slots for call in calls)):
            cause = f'withholds "{slot.slot}", which no gold call uses. Write {{$slot: {slot.slot}}} where it belongs.'
            raise DataError(cause, "withhold", place)
        slots.append(Slot(slot.slot, resolver.resolve(slot.value), slot.say, slot.asks))
    return slots


def _played(scene: Scene, calls: Sequence[GoldCall], slots: Sequence[Slot], world: World) -> Iterator[Played]:
    """Yield gold's steps before its closing words: each stretch of calls, and what draws out the goal's next line."""
    spec, start, withheld = scene.spec, 0, list(slots)
    for place, line in enumerate(spec.goal):
        if not start <= line.after <= len(calls):
            cause = f"has a goal whose line comes after {line.after} calls. Give a number from {start} to {len(calls)}."
            raise DataError(cause, "goal", place, "after")
        yield from _stretch(scene, range(start, line.after), calls, withheld, world)
        yield Played(line.reply or _PROMPTS[line.when], heard=line.say)
        start = line.after
    yield from _stretch(scene, range(start, len(calls)), calls, withheld, world)


def _stretch(
    scene: Scene, places: range, calls: Sequence[GoldCall], withheld: list[Slot], world: World
) -> Iterator[Played]:
    """Group calls into steps. Just before the first that needs it, ask for their slots, or ask to confirm."""
    spec = scene.spec
    groups: list[list[GoldCall]] = []
    for at in places:
        groups.append([*groups.pop(), calls[at]] if spec.gold[at].parallel and groups else [calls[at]])
    questions = {slot.slot: slot.question or f"What is the {slot.slot.replace('_', ' ')}?" for slot in spec.withhold}
    needed = {name for at in places for name in calls[at].slots}
    for group in groups:
        while any(call.slots for call in group) and (asked := [each for each in withheld if each.name in needed]):
            question = " ".join(questions[slot.name] for slot in asked[: 1 if spec.exchange[0] == "s" else None])
            answer = give(question, withheld, spec.exchange)
            withheld[:] = [slot for slot in withheld if slot.name not in answer.slots]
            yield Played(question, heard=answer.text)
        made = [each.call for each in group if not each.failed]
        if scene.policy and (question := scene.policy.question(made, world)):
            yield Played(question, heard=GO_AHEAD.text, agreed=True)
        yield Played("", [each.call for each in group], [each.outcome for each in group])


def _closing(reply: str, answers: Sequence[Wanted], scene: Scene, restraint: str | None) -> str:
    if not answers:
        return reply or _CLOSING[restraint]
    values = [wanted.options[0] for wanted in answers]
    if any(isinstance(value, bool) for value in values):
        facts = ", ".join(spelled(value) for value in values if not isinstance(value, bool))
        verdict = "yes" if next(value for value in values if isinstance(value, bool)) else "no"
        return reply if "answer:" in reply.lower() else f"{reply or facts}\nAnswer: {verdict}".lstrip()
    if all(any(holds(reply, option, scene.now.date()) for option in wanted.options) for wanted in answers):
        return reply
    return f"{reply}\nAnswer: {', '.join(map(spelled, values))}" if reply else ", ".join(map(spelled, values))
