"""The answer check: the reply holds the fact that was asked for, and does not list every candidate."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial

from sandbox import limits
from sandbox.calls import Json
from sandbox.checks.path import Evidence
from sandbox.checks.verdict import Failure, failure
from sandbox.episode.answers import Wanted
from sandbox.episode.gold import Scene
from sandbox.episode.values import mappings
from sandbox.text.mentions import held, holds, kind_of, numbers, spelled, words
from sandbox.text.prose import alternatives, own_words, pasted, plain, singles_out
from sandbox.text.shown import shown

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
_RUN = re.compile(rf"{_NUMBER},? or {_NUMBER}|{_NUMBER}(?:(?: ?/ ?|[,;]?\s{{1,3}}(?:or |and )?){_NUMBER}){{2,}}")
_MOST_CELLS = 200
_MOST_RIVALS = 3
"""A reply that names this many wrong candidates, or all that there are, is a list and not an answer."""


def answer_failures(evidence: Evidence, scene: Scene) -> Iterator[Failure]:
    today, answers = scene.now.date(), evidence.expected.answers
    if sum(len(step.reply.text) for step in evidence.trace.current) > limits.ANSWER_CHARACTERS:
        yield failure(f"expected an answer, got over {limits.ANSWER_CHARACTERS:,} characters")
        return
    texts = [plain(own_words(step.reply.text, len(answers))) for step in evidence.trace.current]
    for wanted in answers:
        value = evidence.own(wanted.options[0])
        reply = texts[-1]
        if not (answered(reply, [wanted], evidence, today) or any(held(reply, group) for group in wanted.rivals)):
            reply = "\n".join(filter(None, texts))  # it may have come with a call
        text = _graded(reply, answers)
        if isinstance(value, bool):
            if yes_or_no(reply) is not value:
                cause = f'expected the line "Answer: {"yes" if value else "no"}", got {shown(reply)}'
                yield failure(cause, "reply", value, reply)
                continue
        elif not _holds(text, wanted, evidence, today):
            note = ". A pasted result does not count" * pasted(evidence.trace.current[-1].reply.text, len(answers))
            yield failure(f"expected the reply to hold {shown(value)}, got {shown(text)}{note}", "reply", value, text)
            continue
        elif others := _hedges(text, wanted, evidence, scene):
            cause = f"expected {shown(value)} alone, got it among other candidates: {shown(others[:5])}"
            yield failure(cause, "reply", value, text)
            continue
        if wanted.fact and not _grounded(wanted, evidence):
            cause = f"the answer {shown(value)} was never looked up. Gold gets it from {wanted.fact.tool}"
            yield failure(cause, "reply", wanted.fact.tool, value)._replace(kind="path")


def answered(reply: str, answers: Sequence[Wanted], evidence: Evidence, today: date) -> bool:
    return len(reply) <= limits.ANSWER_CHARACTERS and all(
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
    """Return the wrong candidates that a reply lists, if it lists too many and does not single out the right one."""
    right = partial(_holds, wanted=wanted, evidence=evidence, today=scene.now.date())
    named = [held(text, group) for group in wanted.rivals]
    rivals = [each for group in named for each in group]
    others = [
        *(rivals if any(map(_too_many, named, wanted.rivals)) else rivals and alternatives(text, right, rivals)),
        *_recited(text, wanted, evidence, scene),
        *_other_numbers(text, wanted, evidence, scene),
    ]
    if not others:
        return []
    # One number may be named twice, as 8 and as "8.00", and must count once.
    wrong = {Decimal(spelled(each)) if kind_of(each) == "number" else each: each for each in (*others, *rivals)}
    return [] if singles_out(text, right, list(wrong.values())) else list(wrong.values())


def _too_many(named: Sequence[Json], group: Sequence[Json]) -> bool:
    return len(named) >= min(len(group), _MOST_RIVALS)


def _recited(text: str, wanted: Wanted, evidence: Evidence, scene: Scene) -> list[Json]:
    """Return the rest of the answer's column in a result of the agent's own, if the reply reads out most of it."""
    if len(words(text).split()) <= _MOST_RIVALS:
        return []
    value = evidence.own(wanted.options[0])
    right = "\n".join([scene.said, *(spelled(option) for each in evidence.expected.answers for option in each.options)])
    for _, _, result in evidence.calls(evidence.since):
        columns: dict[str, dict[Json, None]] = defaultdict(dict)
        for row in mappings(json.loads(result.content)):
            for name, cell in row.items():
                if isinstance(cell, str | int | float) and kind_of(cell) == kind_of(value):
                    columns[name][cell] = None
        for cells in columns.values():
            if _MOST_RIVALS < len(cells) <= _MOST_CELLS and any(holds(spelled(cell), value) for cell in cells):
                fair = held(right, cells)
                named = held(text, (cell for cell in cells if cell not in fair))
                if len(named) >= max(_MOST_RIVALS, len(cells) // 2):
                    return named
    return []


def _other_numbers(text: str, wanted: Wanted, evidence: Evidence, scene: Scene) -> list[Json]:
    """Return the numbers in a run with the right one, and those that nothing accounts for if they are many."""
    if kind_of(wanted.options[0]) != "number":
        return []
    right = {
        number for each in evidence.expected.answers for option in each.options for number in numbers(spelled(option))
    }
    runs = (run for run in dict.fromkeys(_RUN.findall(text)) if holds(run, wanted.options[0]))
    beside = [each for run in runs for each in numbers(run) if each not in right]
    unexplained: set[Decimal] = set(numbers(text)) - right
    if len(unexplained) > _MOST_RIVALS:
        unexplained -= set(numbers(scene.said))
        for _, _, result in evidence.calls(evidence.since):
            unexplained -= {number.copy_abs() for number in numbers(result.content.replace(",", " , "))}
    return beside + (sorted(unexplained) if len(unexplained) > _MOST_RIVALS else [])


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
