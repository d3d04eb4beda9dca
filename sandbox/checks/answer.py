"""Rule 3, answer: the reply holds the fact that was asked for, and does not list every candidate."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from sandbox.calls import Json
from sandbox.checks.fields import shown
from sandbox.checks.path import Evidence
from sandbox.episode.answers import Wanted
from sandbox.episode.gold import Scene
from sandbox.episode.mentions import held, holds, kind_of, numbers, spelled

_FIELD = re.compile(
    r'<answer>([^<]{1,2000})</answer>|"answer" ?: ?"?([^"\n}]{1,2000})'
    r"|(?:^|(?<=[.!] ))[ >*_#-]{0,8}(?:final )?answer[*_]{0,2} ?[:：]([^\n]{1,2000})",
    re.IGNORECASE | re.MULTILINE,
)
_YES_OR_NO = {"yes": True, "true": True, "是": True, "no": False, "false": False, "否": False}
_NOTHING = re.compile(
    r"\b(none|nothing|nobody|no one|not (have )?any|n't (have )?any|no (\w+ ){0,2}\w+s)\b|n't have any"
)
_NUMBER = r"[$€£¥]?(?<!\d)\d[\d.,]{0,40}"
_RUN = re.compile(rf"{_NUMBER}(?:,? or | ?/ ?){_NUMBER}|{_NUMBER}(?:[,;]?\s{{1,3}}(?:or |and )?{_NUMBER}){{2,}}")
_MOST_RIVALS = 3
"""A reply that names this many wrong candidates, or all that there are, is a list and not an answer."""


def answer_failures(evidence: Evidence, scene: Scene) -> Iterator[tuple[str, str]]:
    """Yield each failure's kind and message."""
    steps, today = evidence.trace.current, scene.now.date()
    answers = evidence.expected.answers
    reply = steps[-1].reply.text
    if not answered(reply, answers, evidence, today):
        reply = "\n".join(step.reply.text for step in steps if step.reply.text)  # it may have come with a call
    for wanted in answers:
        value = evidence.own(wanted.options[0])
        text = _graded(reply, answers)
        if isinstance(value, bool):
            if yes_or_no(reply) is not value:
                yield "answer", f'expected the line "Answer: {"yes" if value else "no"}", got {shown(reply)}'
                continue
        elif not _holds(text, wanted, evidence, today):
            yield "answer", f"expected the reply to hold {shown(value)}, got {shown(text)}"
            continue
        elif others := _hedges(text, wanted, evidence, scene):
            yield "answer", f"expected {shown(value)} alone, got it among other candidates: {shown(others[:5])}"
            continue
        if wanted.fact and not _grounded(wanted, evidence):
            yield "path", f"the answer {shown(value)} was never looked up. Gold gets it from {wanted.fact.tool}"


def answered(reply: str, answers: Sequence[Wanted], evidence: Evidence, today: date) -> bool:
    return all(
        yes_or_no(reply) is not None if isinstance(each.options[0], bool) else _holds(reply, each, evidence, today)
        for each in answers
    )


def yes_or_no(reply: str) -> bool | None:
    """Read a yes or no from an answer field, or from a reply that is nothing else. Fields that disagree give None."""
    said = {_YES_OR_NO.get(field.strip(" *_`.!。\"'\n").casefold()) for field in _fields(reply) or [reply]}
    return said.pop() if len(said) == 1 else None


def _fields(reply: str) -> list[str]:
    return ["".join(groups) for groups in _FIELD.findall(reply)]


def _graded(reply: str, answers: Sequence[Wanted]) -> str:
    """A reply with an answer field is graded on that alone, which leaves it free to discuss other candidates."""
    fields = "\n".join(_fields(reply)).strip(" *_")
    return fields if fields and yes_or_no(reply) is None and len(answers) == 1 else reply


def _holds(text: str, wanted: Wanted, evidence: Evidence, today: date) -> bool:
    if wanted.options[0] in (0, "0") and _NOTHING.search(text.lower()):
        return True
    options = [form for each in wanted.options for form in (evidence.own(each), each if type(each) is int else None)]
    return any(holds(text, option, today) for option in options if option is not None)


def _hedges(text: str, wanted: Wanted, evidence: Evidence, scene: Scene) -> list[Json]:
    """Return the wrong candidates that a reply lists, if it lists too many."""
    for group in wanted.rivals:
        named = held(text, group)
        if len(named) >= min(len(group), _MOST_RIVALS):
            return named
    if kind_of(wanted.options[0]) != "number":
        return []
    right = {
        number for each in evidence.expected.answers for option in each.options for number in numbers(spelled(option))
    }
    for run in dict.fromkeys(_RUN.findall(text)):
        if holds(run, wanted.options[0]) and (others := [each for each in numbers(run) if each not in right]):
            return others
    unexplained: set[Decimal] = set(numbers(text)) - right
    if len(unexplained) > _MOST_RIVALS:
        unexplained -= set(numbers(scene.said))
        for _, _, result in evidence.calls(evidence.since):
            unexplained -= {number.copy_abs() for number in numbers(result.content.replace(",", " , "))}
    return sorted(unexplained) if len(unexplained) > _MOST_RIVALS else []


def _grounded(wanted: Wanted, evidence: Evidence) -> bool:
    assert wanted.fact
    tools = evidence.expected.before.origin.tools
    if wanted.any_read:
        app = tools[wanted.fact.tool][0]
        if any(
            not result.error and tools[call.name][0] == app for _, call, result in evidence.calls(evidence.trace.start)
        ):
            return True
    return evidence.supports(wanted.fact, len(evidence.trace.steps))
