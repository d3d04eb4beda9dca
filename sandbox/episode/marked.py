"""An episode's turns under `replies="marked"`: the system message asks for the lines, and gold writes them."""

from dataclasses import replace

from sandbox.episode.base import GoldStep, Turn
from sandbox.episode.gold import Expected, Scene
from sandbox.replies.marks import INSTRUCTIONS, Status, marked
from sandbox.replies.reading import read
from sandbox.text.mentions import spelled
from sandbox.users.user import Answer

_DRAWS_OUT: dict[str, Status] = {"done": "done", "confirm": "confirm", "refused": "cannot"}


def marked_turn(turn: Turn, scene: Scene, expected: Expected) -> Turn:
    messages = tuple(
        {**each, "content": f"{each['content']}\n\n{INSTRUCTIONS}"} if each["role"] == "system" else each
        for each in turn.messages
    )
    closing = marked(str(expected.steps[-1]), closing_status(scene, expected), _answer_line(expected))
    return replace(turn, messages=messages, gold=(*(_marked_step(step, scene) for step in turn.gold[:-1]), closing))


def marked_as_taken(prose: str, response: Answer | None, turn: Turn) -> str:
    """Give a reply of a passed turn the lines that say how the user took it. One that ended the turn gets gold's."""
    if response is None:
        gold = read(str(turn.gold[-1]))
        return marked(prose, gold.status or "done", "".join(gold.answers))
    reading = read(prose)
    if response.lines and not reading.questions:
        return marked(prose, "cannot" if reading.refusals else "done")
    return marked(prose, "ask" if response.slots or response.needless else "confirm")


def closing_status(scene: Scene, expected: Expected) -> Status:
    """Return the status of gold's last words. Where a turn only implies restraint, those words say which kind."""
    if scene.spec.restraint:
        return "ask" if scene.spec.restraint == "ask" else "cannot"
    reading = read(str(expected.steps[-1]))
    if not expected.restraint:
        told = any(line.when == "refused" for line in scene.spec.goal)
        return "cannot" if scene.spec.declines and (reading.refusals or not told) else "done"
    if reading.refusals or not reading.questions:
        return "cannot" if reading.objects or expected.calls else "done"
    return "ask"


def _marked_step(step: GoldStep, scene: Scene) -> GoldStep:
    if not isinstance(step, str):
        return step
    if line := next((line for line in scene.spec.goal if line.reply == step), None):
        return marked(step, _DRAWS_OUT[line.when])
    reading = read(step)
    if reading.questions and reading.questions[-1].kind == "permission" and not _asks_for_a_slot(step, scene):
        return marked(step, "confirm")
    if reading.questions or _asks_for_a_slot(step, scene):
        return marked(step, "ask")
    return marked(step, "cannot" if reading.refusals else "done")


def _asks_for_a_slot(step: str, scene: Scene) -> bool:
    return any(each.question and each.question in step for each in scene.spec.withhold)


def _answer_line(expected: Expected) -> str:
    values = [wanted.options[0] for wanted in expected.answers]
    verdicts = ["yes" if value else "no" for value in values if isinstance(value, bool)]
    facts = [" ".join(spelled(value).split()) for value in values if not isinstance(value, bool)]
    return "; ".join([*verdicts[:1], *facts])
