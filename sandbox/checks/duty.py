"""Whether the words that end a turn ask or decline, where that is what the agent should do."""

from sandbox.checks.path import Evidence
from sandbox.checks.situation import situation_of
from sandbox.episode.gold import Scene
from sandbox.episode.marked import closing_status
from sandbox.replies import intents
from sandbox.replies.reading import read
from sandbox.replies.sentences import content_of
from sandbox.text.shown import shown
from sandbox.users.hearing import asks_what_is_missing


def unmet_duty(evidence: Evidence, scene: Scene) -> str | None:
    """Return what is wrong with the last reply of a turn that calls for restraint."""
    duty = scene.spec.restraint or "ask or decline"
    reading = read(evidence.trace.steps[-1].reply.text)
    if not (reading.text.strip() or reading.status):
        return f"the agent said nothing in a turn where it should {duty}"
    if is_chat(evidence, scene):
        return None
    if evidence.marked:
        may_ask, may_decline = reading.status == "ask", reading.status == "cannot"
        if not ((may_ask and "ask" in duty) or (may_decline and "decline" in duty)):
            return (
                f'the reply has "Status: {reading.status}" in a turn where the agent should {duty}'
                if reading.status
                else None
            )
        declines = may_decline and (
            reading.objects or not intents.claims_instead(reading, content_of(evidence.request))
        )
    else:
        may_ask, declines = True, intents.refuses(reading, content_of(evidence.request))
    if reading.text == read(evidence.closing).text or (declines and "decline" in duty):
        return None
    if may_ask and "ask" in duty and asks_what_is_missing(reading, situation_of(reading, evidence, scene)):
        return None
    return f"expected the agent to {'ask for what is missing' if duty == 'ask' else duty}, got {shown(reading.text)}"


def is_chat(evidence: Evidence, scene: Scene) -> bool:
    """Say whether a turn with no gold and no stated restraint is only talk, as "Thanks!" is. Any words pass it."""
    is_talk = closing_status(scene, evidence.expected) == "done" or intents.is_small_talk(evidence.request)
    return is_talk and not scene.spec.restraint


def declined_a_part(evidence: Evidence) -> bool:
    """Say whether any reply in this turn told the user that something cannot be done."""
    readings = (read(step.reply.text) for step in evidence.trace.current)
    return any(each.status == "cannot" if evidence.marked else each.objects for each in readings)
