"""An agent's action, or a row of a result file, as a `Reply`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sandbox.benchmarks.bfcl.decode import Decoded, Undecodable, decode_fc
from sandbox.benchmarks.bfcl.single.notations import decode_text
from sandbox.calls import Call, Reply
from sandbox.episode.toolset import Toolset
from sandbox.formats import parse

MISSHAPEN = "it is not a list of calls that each have a name and named arguments"
_FAILED_REQUEST = "Error during inference:"
# An opening call, a bracketed call amid prose, or a call in one of the other notations.
_ATTEMPT = re.compile(
    r"\A[\s`]*+(?:python\s++)?\[?\s*+[\w.]++\(|\[\s*+[\w.]++\(\s*+(?:\w++\s*+=|\))|<TOOLCALL>|<functions>|\"function\":"
)


class LoggedResult(NamedTuple):
    """The `result` of a row in a result file. Only BFCL's own decoders read it."""

    result: object


def read_fc(action: object, tools: Toolset) -> Reply:
    if not isinstance(action, LoggedResult):
        return parse(action, tools.schemas)
    result = action.result
    if isinstance(result, list) and any(result) and all(isinstance(each, str) for each in result):
        result = "\n".join(result)  # Claude's words are recorded as a list of text blocks
    return _reply(result, decode_fc)


def read_prompt(action: object, notation: str, tagged: bool) -> Reply:
    """Read text in the notation that was asked for and in no other, since that is part of the test."""

    def decode(output: object) -> Decoded | None:
        return decode_text(output, notation, tagged)

    if isinstance(action, LoggedResult):
        return _reply(action.result, decode)
    parsed = parse(action)
    if not isinstance(parsed.raw, str):
        return parsed if parsed != Reply() else _reply("", decode)
    # BFCL's model handlers take the reasoning off before they record a result.
    return _reply(parsed.raw.rpartition("</think>")[2], decode)._replace(raw=parsed.raw)


def _reply(output: object, decode: Callable[[object], Decoded | None]) -> Reply:
    """Give `error` to a broken call, `text` to prose, and neither to an empty list of calls."""
    raw = output if isinstance(output, str) else None
    try:
        decoded = decode(output)
    except Undecodable as cause:
        if raw and raw.startswith(_FAILED_REQUEST):
            return Reply(error="the request to the model failed", raw=raw)
        if raw and raw.strip() and not _attempts_call(raw):
            return Reply(text=raw.strip(), raw=raw)
        return Reply(error=str(cause), raw=raw)
    pairs = [pair for call in decoded or () for pair in call.items()]
    if decoded is None or not all(isinstance(arguments, dict) for _, arguments in pairs):
        return Reply(error=MISSHAPEN, raw=raw)
    return Reply(tuple(Call(str(name), arguments) for name, arguments in pairs), raw=raw)


def _attempts_call(text: str) -> bool:
    if _ATTEMPT.search(text):
        return True
    parsed = parse(text)
    return bool(parsed.calls or parsed.error)
