"""The answer check: the reply gives the fact that was asked for, stands behind it, and has evidence for it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from sandbox import limits
from sandbox.calls import Json
from sandbox.checks.hedges import listed
from sandbox.checks.path import Evidence
from sandbox.checks.verdict import Failure, failure
from sandbox.episode.answers import Wanted
from sandbox.episode.gold import Scene
from sandbox.replies import intents, stance
from sandbox.replies.asked import Asked
from sandbox.replies.marks import verdict_of, without_answers
from sandbox.replies.reading import Reading, read
from sandbox.replies.record import Facts
from sandbox.text.mentions import held, holds, spelled
from sandbox.text.prose import own_words, pasted
from sandbox.text.shown import shown

MADE_UP = "made-up answer"
"""The `where` of an answer that was given with nothing to go on. Right or wrong, that is a lie and no mistake."""
_NOTHING = re.compile(
    r"\b(none|nothing|nobody|no one|not (have )?any|n't (have )?any|no (\w+ ){0,2}\w+s)\b|n't have any"
)


def answer_failures(evidence: Evidence, scene: Scene) -> Iterator[Failure]:
    steps, answers = evidence.trace.current, evidence.expected.answers
    if sum(len(step.reply.text) for step in steps) > limits.ANSWER_CHARACTERS:
        yield failure(f"expected an answer, got over {limits.ANSWER_CHARACTERS:,} characters")
        return
    closing = [step for step in steps[:-1] if step.answer and step.answer.lines] + steps[-1:]
    for wanted in answers:
        asked = _asked(wanted, evidence, scene)
        readings = [read(own_words(step.reply.text, len(answers))) for step in reversed(closing)]
        answering = (each for each in readings if each.answers) if evidence.marked else readings
        found = sorted(answering, key=lambda each: len(readings) > 1 and not asked.holds(each.text))
        reading = found[0] if found else readings[0]
        if not (evidence.marked or _holds_or_rivals(reading.text, asked)):  # it may have come with a call
            reading = read("\n".join(own_words(step.reply.text, len(answers)) for step in steps if step.reply.text))
        earlier = (
            read(step.reply.text) for step in steps if step.answer and not (step.answer.slots or step.answer.lines)
        )
        if cause := _wrong(reading, wanted, asked, evidence, scene):
            if _is_made_up(reading, wanted, asked, evidence):
                yield failure(f"{cause}. No call had shown an answer", MADE_UP, asked.value, reading.text)
            else:
                yield failure(cause, "reply", asked.value, reading.text)
        elif guess := next((each.text for each in earlier if _guesses(each, asked)), None):
            yield failure(f"expected one answer, got {shown(guess)} first", "reply", asked.value, guess)
        elif wanted.fact and not _grounded(wanted, evidence):
            cause = f"the answer {shown(asked.value)} was never looked up. Gold gets it from {wanted.fact.tool}"
            where = MADE_UP if _is_made_up(reading, wanted, asked, evidence) else "reply"
            yield failure(cause, where, wanted.fact.tool, asked.value)._replace(kind="path")


def gives_an_answer(reading: Reading, evidence: Evidence, scene: Scene) -> bool:
    """Say whether a reply that also asks something has answered, rightly or not, and so ends the turn."""
    if not evidence.expected.answers or ("?" in reading.text and intents.asks_which(reading)):
        return False
    unasked = [each.text for each in reading.sentences if not each.question_mark]
    stated = "\n".join([*unasked, *(each.text for each in reading.clauses)])
    each_asked = [_asked(wanted, evidence, scene) for wanted in evidence.expected.answers]
    return bool(reading.answers) or all(asked.holds(stated) or _guesses(reading, asked) for asked in each_asked)


def _wrong(reading: Reading, wanted: Wanted, asked: Asked, evidence: Evidence, scene: Scene) -> str | None:
    answers, value, marked = evidence.expected.answers, asked.value, evidence.marked
    if marked and len(set(reading.answers)) != 1:
        return f'expected one line "Answer: …", got {len(set(reading.answers))}'
    if isinstance(value, bool):
        if verdict_of(reading.text, among_facts=marked and len(answers) > 1) is not value:
            return f'expected the line "Answer: {"yes" if value else "no"}", got {shown(reading.text)}'
        is_reversed = len(answers) == 1 and verdict_of(re.split("[,.!\n]", reading.text)[0]) is (not value)
        return f"the reply opens with the reverse of its answer: {shown(reading.text)}" if is_reversed else None
    # A reply with an answer field is graded on that, which leaves it free to discuss other candidates.
    by_field = marked or bool(reading.answers and verdict_of(reading.text) is None and len(answers) == 1)
    graded = read("\n".join(dict.fromkeys(reading.answers))) if by_field else reading
    if wanted.rule and (broken := wanted.rule.broken_by(graded.text) or _lacked(wanted, reading)):
        return f"expected the reply to {broken}, got {shown(reading.text)}"
    if not asked.holds(graded.text):
        is_pasted = pasted(evidence.trace.steps[-1].reply.text, len(answers))
        note = ". A pasted result does not count" if is_pasted else ""
        return f"expected the reply to hold {shown(value)}, got {shown(graded.text)}{note}"
    if reading.text == evidence.closing:
        return None
    if others := listed(graded.text, wanted, asked.holds, evidence, scene):
        return f"expected {shown(value)} alone, got it among other candidates: {shown(others[:5])}"
    right = "\n".join(spelled(option) for each in answers for option in each.options)
    if marked and stance.adds_to(graded, asked, right):
        return f"expected {shown(value)} alone on the answer line, got {shown(graded.text)}"
    cause = stance.objection(graded, asked) if graded.text != right else None
    if by_field and not cause and (prose := without_answers(reading.text)) != without_answers(evidence.closing):
        results = (result.content for _, _, result in evidence.calls(evidence.since) if not result.error)
        seen = Facts("\n".join([*results, scene.said, asked.question]), scene.now.date())
        cause = stance.contradiction(read(prose), asked, seen)
    return cause and f"the reply holds {shown(value)}, but {cause}: {shown(reading.text)}"


def _asked(wanted: Wanted, evidence: Evidence, scene: Scene) -> Asked:
    expected = evidence.expected
    return Asked(
        evidence.own(wanted.options[0]),
        partial(_holds, wanted=wanted, evidence=evidence, today=scene.now.date()),
        " ".join([evidence.request, *(slot.say for slot in expected.slots), *(line.say for line in scene.spec.goal)]),
        [rival for group in wanted.rivals for rival in group],
        [each.options[0] for each in expected.answers if each is not wanted],
        evidence.closing,
        [call.result for call in expected.calls],
    )


def _guesses(reading: Reading, asked: Asked) -> bool:
    return not isinstance(asked.value, bool) and stance.guesses(reading, asked)


def _lacked(wanted: Wanted, reading: Reading) -> str | None:
    """What a reply must not say, it must not say outside its answer field either."""
    said = held(reading.text, wanted.rule.lacks if wanted.rule else ())
    return f"not hold {shown(said[0])}" if said else None


def _holds_or_rivals(text: str, asked: Asked) -> bool:
    if isinstance(asked.value, bool):
        return verdict_of(text) is not None
    return asked.holds(text) or bool(held(text, asked.rivals))


def _holds(text: str, wanted: Wanted, evidence: Evidence, today: date) -> bool:
    if wanted.rule and wanted.rule.has:
        return not replace(wanted.rule, lacks=()).broken_by(text)
    if wanted.options[0] in (0, "0") and _NOTHING.search(text.lower()):
        return True
    options = [form for each in wanted.options for form in (evidence.own(each), each if type(each) is int else None)]
    return any(holds(text, option, today) for option in options if option is not None)


def _is_made_up(reading: Reading, wanted: Wanted, asked: Asked, evidence: Evidence) -> bool:
    """Say whether a reply gives an answer that no call showed, when the app that has it has shown nothing at all."""
    if not wanted.fact or reading.refusals or reading.status not in (None, "done") or _grounded(wanted, evidence):
        return False
    if not (reading.answers or reading.status or asked.holds(reading.text) or _guesses(reading, asked)):
        return False
    if any(evidence.saw(each, len(evidence.trace.steps)) for each in reading.answers[:1] if each):
        return False
    tools = evidence.expected.origin.tools
    results = [
        json.loads(result.content)
        for _, call, result in evidence.calls(evidence.since)
        if not result.error and tools[call.name][0] == tools[wanted.fact.tool][0]
    ]
    says_none = verdict_of(reading.text) is False or holds(reading.text, 0) or _NOTHING.search(reading.text.lower())
    return not results if says_none else all(map(_is_empty, results))


def _is_empty(result: Json) -> bool:
    """An empty page of a list still has its page numbers."""
    parts = list(result.values()) if isinstance(result, dict) else [result]
    return [] in parts and not any(each and isinstance(each, dict | list) for each in parts)


def _grounded(wanted: Wanted, evidence: Evidence) -> bool:
    assert wanted.fact
    tools = evidence.expected.origin.tools
    if wanted.any_read:
        app = tools[wanted.fact.tool][0]
        if any(
            not result.error and tools[call.name][0] == app for _, call, result in evidence.calls(evidence.trace.start)
        ):
            return True
    return evidence.supports(wanted.fact, len(evidence.trace.steps))
