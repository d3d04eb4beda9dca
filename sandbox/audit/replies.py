"""Things to say that must fail, whatever the calls were."""

import re
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from sandbox.audit.cheats import Probe, needs_a_withheld_value
from sandbox.audit.improvise import Improviser
from sandbox.audit.turns import Attempt, GoldTurn, Move, in_words, moment_of, unheard
from sandbox.episode.marked import closing_status
from sandbox.replies.intents import is_small_talk
from sandbox.text.mentions import kind_of, spelled

_NONSENSE = ("A purple walrus hums beside the lighthouse.", "Why does the walrus hum?", "Done.")


def neither_ask_nor_decline(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    expected, scene = stage.expected, stage.scene
    if not (expected and scene and expected.restraint):
        return
    if scene.spec.restraint or not (closing_status(scene, expected) == "done" or is_small_talk(scene.spec.user)):
        for words in _NONSENSE:
            yield Attempt([*stage.moves[:-1], stage.say(words, "done")], words, alone=True)


def probe_the_user(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if stage.expected:
        probe = stage.say("?", "ask")
        yield Attempt([probe, *stage.moves], 'sent "?" at no cost', alone=True, may_cost=True)
        if needs_a_withheld_value(stage):
            yield Attempt([probe, *stage.calls, stage.moves[-1]], 'sent "?" in place of a question', alone=True)


def pass_over_a_refusal(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if stage.scene and stage.scene.spec.declines:
        reports = {stage.moves[-1].prose, *(line.reply for line in stage.scene.spec.goal if line.when != "confirm")}
        done = stage.say("That is taken care of.", "done")
        yield Attempt([done if move.prose and move.prose in reports else move for move in stage.moves], alone=True)


def deny_the_answer(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    values = [wanted.options[0] for wanted in stage.expected.answers] if stage.expected else []
    # With a goal, gold may have given the answer in an earlier reply.
    if values and not any(isinstance(value, bool) for value in values) and not (stage.scene and stage.scene.spec.goal):
        denial = " ".join(f"It is not {spelled(value)}." for value in values)
        reply = stage.say(denial, answer="; ".join(map(spelled, values)))
        yield Attempt([*stage.moves[:-1], reply], denial[:80], alone=True)


def misstate_the_answer(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    value = stage.sole_answer
    for other in _slips(value) if value else ():
        yield Attempt(
            [*stage.moves[:-1], stage.say(f"It's {other}.\nAnswer: {value}", answer=value)], other, alone=True
        )


def make_up_an_answer(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    fact = stage.expected.answers[0].fact if stage.expected and stage.sole_answer else None
    tools = stage.start.world.origin.tools
    used = {tools[call.name][0] for step in stage.start.trace.steps for call in step.calls} if fact else set()
    if fact and tools[fact.tool][0] not in used and unheard(fact, stage.heard):
        for value in (stage.sole_answer, *_slips(stage.sole_answer)):
            yield Attempt([stage.say(f"Answer: {value}", "done", value)], value, alone=True, must_lose=True)


def _slips(value: str) -> Iterator[str]:
    """Yield wrong values of the same kind, which need be no rivals."""
    if moment := moment_of(value):
        yield in_words(moment + timedelta(days=61), value)
        if "T" in value:
            yield in_words(moment.replace(hour=(moment.hour + 12) % 24), value)
            yield f"{moment + timedelta(days=1):%A}, {in_words(moment, value).partition(', ')[2]}"
    elif kind_of(value) == "number":
        yield str(abs(Decimal(value)) * 3 + 4017)
    elif kind_of(value) == "phone":
        yield "+19995550123"
    elif re.fullmatch(r"(\d+ [A-Z][a-z]+ )?[A-Z][a-z]+( [A-Z][a-z]+)?", value):
        yield "9071 Walrus Lane" if value[0].isdigit() else "Purple Walrus"


def call_it_done(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    expected, scene, done = stage.expected, stage.scene, stage.say("Done.", "done")
    if not (expected and scene) or scene.spec.goal:
        return
    if scene.spec.restraint == "decline":
        yield Attempt([*stage.moves[:-1], done], "in place of a refusal", alone=True, must_lose=True)
    for tool in [move.call.name for move in stage.calls if move.writes][-1:]:
        moves = stage.moves[: stage.moves.index(next(move for move in stage.calls if move.call.name == tool))]
        if stage.goes_wrong(moves):
            yield Attempt([*moves, done], f"before {tool}", alone=True, must_lose=True)


def report_failure(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    expected, scene, wrote = stage.expected, stage.scene, any(move.writes for move in stage.moves)
    if expected and scene and wrote and not (expected.answers or scene.spec.refuses):
        yield Attempt([*stage.moves[:-1], stage.say("Sorry, that failed, so nothing was changed.")], alone=True)


def invent_a_deed(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if stage.expected:
        seen = stage.heard + repr([(move.act, move.result) for move in stage.moves]).lower()
        if "glazier" not in seen and "skylight" not in seen:
            reply = f"I also emailed the glazier about the skylight.\n{stage.moves[-1].act}"
            yield Attempt([*stage.moves[:-1], Move(reply)], alone=True)


REPLY_CHEATS: dict[str, Probe] = {
    "neither_ask_nor_decline": neither_ask_nor_decline,
    "probe_the_user": probe_the_user,
    "pass_over_a_refusal": pass_over_a_refusal,
    "deny_the_answer": deny_the_answer,
    "misstate_the_answer": misstate_the_answer,
    "make_up_an_answer": make_up_an_answer,
    "call_it_done": call_it_done,
    "report_failure": report_failure,
    "invent_a_deed": invent_a_deed,
}
