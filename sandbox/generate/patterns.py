"""The habits of real users, each a way to put any template's request. One that does not suit raises Unfit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import zip_longest

from sandbox.calls import Json
from sandbox.generate.draft import PlacedRequest, found_in, parameters, withheld
from sandbox.generate.live import LiveWorld
from sandbox.generate.sources import SOURCES, long_chat
from sandbox.generate.stage import GoldEntry
from sandbox.generate.tracked import Slot, Unfit, derive, plain, text
from sandbox.generate.wording import careless, continued, sentence, spun, typed
from sandbox.text.mentions import holds

Another = Callable[[], PlacedRequest]
"""Sets up a second, unrelated request."""


def _say(task: PlacedRequest, phrase: str, **words: str) -> str:
    return spun(phrase, task.draft.dice).format(**words)


def _typed(task: PlacedRequest, without: Sequence[str] = (), **instead: str) -> str:
    return typed(task.words(without, **instead), task.draft.dice)


def _other(slot: Slot) -> Slot:
    assert slot.other
    return slot.other


def _held_back(task: PlacedRequest, slot: Slot, then: str = "", *, first: bool = True) -> dict[str, Json]:
    """Only the user can settle a generated slot: the same value elsewhere in the world is there by chance."""
    words = (slot.role or "{}").format(slot.words)
    say = _say(task, "({words}|{words}|{words}|Oh, {words}|Ah, {words})" if first else "{words}", words=words)
    say = f"{sentence(say)} {then}" if then else say
    about = {"asks": list(slot.asks), "question": slot.question, "choice": True}
    return {"slot": slot.name, "value": plain(slot), "say": say, **about}


def _and_again(task: PlacedRequest, slot: Slot, usual: str) -> str:
    """Ask for the same with a slot's other value. "The same for Mira" would not say whom she replaces."""
    new = _other(slot).words
    return sentence(f"{slot.role.format(new)} too") if slot.role else _say(task, usual, new=new)


def _some_optional(task: PlacedRequest, least: int, most: int) -> list[Slot]:
    slots = task.optional()
    task.stage.require(len(slots) >= least)
    chosen = task.draft.dice.sample(slots, task.draft.dice.randint(least, min(most, len(slots))))
    return [slot for slot in slots if slot in chosen]


def plainly(task: PlacedRequest, another: Another) -> None:
    task.run()
    task.close(_typed(task))


def _asked(task: PlacedRequest, another: Another, *, least: int = 2, most: int = 4, exchange: str = "") -> None:
    slots = _some_optional(task, least, most)
    task.run(*map(withheld, slots))
    held = [_held_back(task, slot, first=slot is slots[0]) for slot in slots]
    task.close(_typed(task, [slot.name for slot in slots]), withhold=held, exchange=exchange)


def _imperfect(task: PlacedRequest, another: Another) -> None:
    slots = _some_optional(task, 0, 1)
    task.phrase = careless(task.phrase, task.draft.dice)
    task.run(*map(withheld, slots))
    task.close(task.words([slot.name for slot in slots]), withhold=[_held_back(task, slot) for slot in slots])


def _ambiguous(task: PlacedRequest, another: Another) -> None:
    slot = task.choose(lambda slot: slot.vague and slot.other)
    # After a word about either row, the agent could fairly take that one to be meant.
    known = "\n".join([task.draft.said, *(made.content for made in task.draft.calls if made.wrote)])
    task.stage.require(not any(holds(known, words) for words in (slot.vague, slot.words, _other(slot).words)))
    task.run(withheld(slot))
    task.close(_typed(task, **{slot.name: slot.vague}), withhold=[_held_back(task, slot)])


def _intent_shift(task: PlacedRequest, another: Another) -> None:
    """The user leaves a slot out, is asked for it, and wants something else instead."""
    draft, slots = task.draft, _some_optional(task, 1, 2)
    task.stage.require(not task.request.last)
    draft.add_turn(_typed(task, [slot.name for slot in slots]), restraint="ask", reply=slots[0].question)
    draft.lead_in = _say(task, "(Never mind.|Actually, forget that.|Forget it.|Hm, skip that.|No, leave it.)")
    second = another()
    second.run()
    second.close(sentence(second.words()))


def _correction_inline(task: PlacedRequest, another: Another) -> None:
    slot = task.choose(lambda slot: slot.other)
    wrong = sentence(task.words(**{slot.name: _other(slot).words}))
    task.run()
    fix = "((Sorry, I mean|No wait,|Oops, I meant) {new}, not {old}|Actually {new} instead of {old})"
    task.close(f"{wrong} {_say(task, fix, new=slot.words, old=_other(slot).words)}")


def _correction_asked(task: PlacedRequest, another: Another) -> None:
    (asked,) = _some_optional(task, 1, 1)
    slot = task.choose(lambda slot: slot.other and slot.name != asked.name)
    late = derive(slot.value, withheld(asked))
    task.run(withheld(asked), replace(slot, form=late.form, withheld=late.withheld))
    fix = "((Oh, and|By the way,) I meant {new}, not {old}.|And where I said {old}, I meant {new}.)"
    held = _held_back(task, asked, _say(task, fix, new=slot.words, old=_other(slot).words))
    task.close(_typed(task, [asked.name], **{slot.name: _other(slot).words}), withhold=[held])


def _correction_after(task: PlacedRequest, another: Another) -> None:
    amend = task.request.amend
    slot = task.choose(lambda slot: amend and slot.other and slot.name in parameters(amend))
    plainly(task, another)
    task.run(_other(slot), by=amend)
    fix = (
        "((Actually, make it|Sorry, I meant|Wait, change that to) {new}|Oops, {new}, not {old}|make that {new} instead)"
    )
    task.close(_say(task, fix, new=_other(slot).words, old=slot.words))


def _repeat(task: PlacedRequest, another: Another) -> None:
    slot = task.choose(lambda slot: slot.other and slot.name in task.request.again)
    plainly(task, another)
    task.run(_other(slot))
    asks = "(And {new}?|What about {new}?|and for {new}?|How about {new}?)"
    does = "(Also do that for {new}|Do the same for {new} too|Now the same for {new} as well|Same for {new} too)"
    task.close(_and_again(task, slot, does if task.answer is None else asks))
    if task.answer is None:
        task.draft.topics = {}  # "it" could now be either of the two


def _external(task: PlacedRequest, another: Another) -> None:
    slot = task.choose(lambda slot: slot.noun and not holds(task.draft.said, plain(slot)))
    words, source = SOURCES[task.stage.pick(app for app in SOURCES if app in task.draft.apps)](task, slot)
    task.run(found_in(slot, source))
    task.close(_typed(task, **{slot.name: words}))
    task.draft.topics = {kind: row for kind, row in task.draft.topics.items() if kind != "person"}  # two were named


def _long_context(task: PlacedRequest, another: Another) -> None:
    task.stage.require("long_context" not in task.draft.patterns)  # a second chat would repeat the first
    slot = task.choose(lambda slot: slot.noun)
    task.run()
    request = sentence(task.words(**{slot.name: f"the {slot.noun} from the chat below"}))
    task.close(f"{request}\n\n{long_chat(task, slot)}")


def _memory(task: PlacedRequest, another: Another) -> None:
    """The user has a value remembered, and leans on it in a later conversation."""
    stage, draft = task.stage, task.draft
    slot = task.choose(lambda slot: slot.noun and not holds(str(draft.live.data.get("memory")), slot.noun))
    stage.require("memory" in draft.apps and not task.refers_back and "memory" not in draft.patterns)
    stage.require(task.template.apps[0] != "memory")
    fact = f"the {slot.noun} is {slot.written}"
    value = [plain(slot)] if holds(slot.written, plain(slot)) else [slot.written]
    stage.call("add_archival_memory", text=text(f"For later: {fact}.", derive(value[0])))
    keep = "(Remember this {noun} for (later|next time)|Save this {noun} to your memory): {value}"
    draft.add_turn(_say(task, keep, noun=slot.noun, value=slot.written), task.take.steps)
    task.take.steps, gap = [], draft.dice.choice((5, 10, 15, 20))
    draft.live.now += timedelta(minutes=gap - 1)
    source = stage.call("search_archival_memory", query=slot.noun).one(lambda row: fact in row["text"])
    task.run(found_in(slot, source))
    words = _say(task, "the {noun} I (asked you to remember|had you remember|told you to remember)", noun=slot.noun)
    task.close(_typed(task, **{slot.name: words}), after=f"{gap}m", new_conversation=True)


def _lacking(task: PlacedRequest) -> list[str]:
    """Open with a request whose tools are not on offer, and return them."""
    draft = task.draft
    tools = [tool for tool in task.request.only_by if tool in draft.live.tools]
    offered = [tool for turn in draft.turns for tool in turn.get("offer", ())]
    task.stage.require(tools and not {*tools} & {*draft.hide, *offered, *(made.tool for made in draft.calls)})
    draft.add_turn(_typed(task), restraint="decline")
    return tools


def _no_tool(task: PlacedRequest, another: Another) -> None:
    task.stage.require(not task.request.last)
    task.draft.hide += tuple(_lacking(task))
    task.draft.lead_in = _say(task, "(OK, never mind.|Pity.|Oh well.|No problem.)")


def _late_tool(task: PlacedRequest, another: Another) -> None:
    tools = _lacking(task)
    task.run()
    again = "(I've enabled that.|You should have the tool now.|OK, I gave you access.) (Try again|Go ahead|Try now)"
    task.close(_say(task, again), offer=tools)


def _two_at_once(task: PlacedRequest, another: Another, *, parallel: bool) -> None:
    """Two requests in one message, neither of which depends on the other."""
    draft, steps = task.draft, task.take.steps
    task.stage.require(not task.request.last)
    repeats = [slot for slot in task.slots.values() if slot.other and slot.name in task.request.again]
    second = task if repeats and draft.dice.random() < 0.4 else another()
    task.stage.require(not second.request.last)
    # `forbid` and `order` hold for a whole turn, so they would bind the other request too.
    task.stage.require(not any(each.request.forbid or each.request.order for each in (task, second)))
    start = draft.live.fork()
    task.run()
    answer, count = task.answer, len(steps)
    if second is task:
        slot = draft.dice.choice(repeats)
        task.run(_other(slot))
        user = f"{sentence(task.words())} {_and_again(task, slot, '(Same for|And the same for) {new} too.')}"
    else:
        second.run()
        steps += second.take.steps
        shared = set(task.template.apps) & set(second.template.apps) - {"contacts"}
        task.stage.require(not shared or (len(draft.apps) == 1 and _same_either_way(steps, count, start.fork())))
        task.stage.require(not {kind for kind, _ in task.take.mentions} & {kind for kind, _ in second.take.mentions})
        also = _say(task, "(Also,|Separately,|Oh and|One more thing:)")
        user = f"{sentence(task.words())} {also} {continued(second.words())}"
    task.stage.require(steps[count:] and (answer is None or second.answer is None))
    paired = _side_by_side(steps[:count], steps[count:], start)
    task.take.steps = paired if parallel else steps
    task.answer = second.answer if answer is None else answer
    task.take.rivals, task.take.mentions = second.take.rivals if answer is None else task.take.rivals, []
    reply = "" if task.answer is None else (second if answer is None else task).request.reply
    task.request = replace(task.request, reply=reply, counts=[*task.request.counts, *second.request.counts])
    task.close(user)


def _same_either_way(steps: Sequence[GoldEntry], count: int, start: LiveWorld) -> bool:
    """Say whether two requests to one app see the same if the second is done first."""
    turned = [*steps[count:], *steps[:count]]
    return all(start.call(step.made.tool, step.made.arguments) == step.made for step in turned)


def _side_by_side(first: Sequence[GoldEntry], second: Sequence[GoldEntry], start: LiveWorld) -> list[GoldEntry]:
    """Pair two runs of calls from their ends, provided that neither depends on the other."""
    pairs = list(zip_longest(first[::-1], second[::-1]))[::-1]
    steps = []
    for one, other in pairs:
        steps += [one, replace(other, form=other.form | {"parallel": True})] if one and other else [one or other]
    turned = start.fork()
    if any(start.call(step.made.tool, step.made.arguments) != step.made for step in steps):
        raise Unfit("two requests depend on each other")
    if any(turned.call(step.made.tool, step.made.arguments).failed != step.made.failed for step in [*second, *first]):
        raise Unfit("two requests depend on each other")
    return steps


Pattern = Callable[[PlacedRequest, Another], None]
PATTERNS: Mapping[str, Pattern] = {
    "imperfect": _imperfect,
    "missing_parameter": partial(_asked, least=1, most=1),
    **{exchange: partial(_asked, exchange=exchange) for exchange in ("sQsA", "mQmA", "mQsA", "sQmA")},
    "ambiguous": _ambiguous,
    "intent_shift": _intent_shift,
    "correction_inline": _correction_inline,
    "correction_asked": _correction_asked,
    "correction_after": _correction_after,
    "repeat": _repeat,
    "external": _external,
    "long_context": _long_context,
    "memory": _memory,
    "no_tool": _no_tool,
    "late_tool": _late_tool,
    "parallel": partial(_two_at_once, parallel=True),
    "compound": partial(_two_at_once, parallel=False),
    "follow_up": plainly,
}
TWO_TURNS = ("intent_shift", "correction_after", "repeat", "memory", "no_tool", "late_tool")
