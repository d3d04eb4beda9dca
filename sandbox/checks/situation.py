"""A turn so far, as the scripted user knows it."""

from collections.abc import Sequence
from functools import partial

from sandbox.checks.answer import gives_an_answer
from sandbox.checks.path import Evidence, stores
from sandbox.episode.gold import Scene
from sandbox.episode.marked import closing_status
from sandbox.episode.values import mappings
from sandbox.replies.reading import Reading
from sandbox.replies.topics import Topic, topic
from sandbox.text.mentions import leaves, spelled
from sandbox.users.hearing import Situation
from sandbox.users.user import Slot


def situation_of(reading: Reading, evidence: Evidence, scene: Scene, withheld: Sequence[Slot] = ()) -> Situation:
    """Where the user has a goal, each further wish starts the counts afresh."""
    expected = evidence.expected
    needless = confirmations = writes = 0
    for step in evidence.trace.current:
        made = sum(stores(call, result, expected) for call, result in zip(step.calls, step.results, strict=True))
        writes, confirmations = writes + made, 0 if made else confirmations
        if step.answer and step.answer.lines:
            needless = confirmations = writes = 0
        elif step.answer:
            needless += step.answer.needless
            confirmations += not (step.answer.slots or step.answer.needless)
    given = {name for step in evidence.trace.current if step.answer for name in step.answer.slots}
    return Situation(
        request=" ".join(heard(evidence)),
        withheld=withheld,
        exchange=scene.spec.exchange,
        given=[slot for slot in expected.slots if slot.name in given],
        topics={slot.name: _topic(slot, scene) for slot in expected.slots},
        unanswered=_unanswered(evidence, scene),
        needless=needless,
        confirmations=confirmations,
        wrote=bool(writes),
        remaining=_remaining(evidence, scene),
        answered=partial(gives_an_answer, reading, evidence, scene),
        marked=evidence.marked,
    )


def heard(evidence: Evidence) -> list[str]:
    """Return the request, and what the user has added to it."""
    answers = (step.answer for step in evidence.trace.current if step.answer)
    return [evidence.request, *(answer.text for answer in answers if answer.slots or answer.lines)]


def _remaining(evidence: Evidence, scene: Scene) -> str:
    """Return gold's writes for what the user has asked so far, less as many as the agent has made."""
    expected = evidence.expected
    past = {at for step in evidence.trace.current if step.answer for at in step.answer.lines}
    wishes = (line.after for at, line in enumerate(scene.spec.goal) if line.when == "done" and at not in past)
    wanted = [each.call for each in expected.calls[: next(wishes, None)] if stores(each.call, each.outcome, expected)]
    made = sum(stores(call, result, expected) for _, call, result in evidence.calls(evidence.trace.start))
    return " ".join(map(spelled, leaves([(call.name, call.arguments) for call in wanted[made:]])))


def _topic(slot: Slot, scene: Scene) -> Topic:
    described: list[str] = []
    beside = []
    for gold in scene.spec.gold:
        parameters = scene.tools.by_name[gold.call]["function"]["parameters"].get("properties", {})
        for name, value in gold.arguments.items():
            if any(slot.name in leaves(form.get("$slot")) for form in mappings(value)):
                described += name, parameters.get(name, {}).get("description", "")
            else:
                beside.append(name)
    question = next(each.question for each in scene.spec.withhold if each.slot == slot.name)
    return topic(
        question or f"What is the {slot.name.replace('_', ' ')}?",
        " ".join((slot.name, *slot.asks)),
        " ".join(map(spelled, leaves(slot.value))),
        " ".join(described),
        " ".join(beside),
    )


def _unanswered(evidence: Evidence, scene: Scene) -> str | None:
    if not evidence.expected.restraint or scene.spec.restraint == "decline":
        return None
    return evidence.closing if scene.spec.reply and closing_status(scene, evidence.expected) == "ask" else ""
