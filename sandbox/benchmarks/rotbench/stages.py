"""RoTBench's ReAct format and its three stages."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.benchmarks.answers import TextFormat, shown
from sandbox.calls import Call

STAGES = ("tool_selection", "parameter_identification", "content_filling")
_ACTION, _INPUT = "Action:", "Action Input:"
_WILDCARD = "None"


def decode(text: str) -> list[Call]:
    """Read ReAct text. Like the authors' scorer, this skips one character after each label, whatever it is."""
    start, end = text.find(_ACTION), text.find(_INPUT)
    if not 0 <= start < end:
        raise ValueError(f'the text needs "{_ACTION} NAME" and then "{_INPUT} {{...}}"')
    try:
        arguments = json.loads(text[end + len(_INPUT) + 1 :])
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise ValueError(f'all that follows "{_INPUT} " must be one JSON object')
    return [Call(text[start + len(_ACTION) + 1 : end].removesuffix("\n"), arguments)]


REACT = TextFormat(lambda text: _INPUT in text, decode)


class StageReached(NamedTuple):
    passed: int
    """How many stages were passed."""
    cause: str = ""


def grade(call: Call, answers: Sequence[Call], ask: str, finish: str, strict: bool) -> StageReached:
    """Return the best outcome over the acceptable answers. `ask` and `finish` are those tools' present names."""
    if not call.arguments and not strict:
        return StageReached(0, "the official scorer fails every call that has no arguments")
    expected = " or ".join(dict.fromkeys(answer.name for answer in answers))
    best = StageReached(0, f"expected {expected}, got {shown(call.name)}")
    unchecked = (ask, finish) if strict else (ask, finish, "ask_to_user", "finish")
    name, given = call.name, call.arguments
    for answer in answers:
        if strict:
            name, given = call.name, call.arguments
        if name == "finish" and answer.name == finish:
            name = finish
        if name != answer.name:
            continue
        same_keys = call.arguments.keys() == answer.arguments.keys()
        cause = f"expected the parameters {shown(sorted(answer.arguments))}, got {shown(sorted(call.arguments))}"
        if given.keys() == answer.arguments.keys():
            # The official scorer takes wildcard keys out of the prediction for good, which spoils later answers.
            given = {key: value for key, value in given.items() if answer.arguments[key] != _WILDCARD}
            wrong = next((key for key, value in given.items() if value != answer.arguments[key]), None)
            if wrong is None or name in unchecked:
                return StageReached(3)
            cause = f"{wrong}: expected {shown(answer.arguments[wrong])}, got {shown(given[wrong])}"
        if best.passed < 1 + same_keys:
            best = StageReached(1 + same_keys, cause)
    return best
