"""HammerBench's text format: a JSON call, bare or in a code fence."""

import json
import re
from contextlib import suppress

from sandbox.benchmarks.answers import TextFormat
from sandbox.calls import Call, Json

_FENCE = re.compile("```json(.*?)```", re.DOTALL)
_OPENING = '{"name"'
_OTHER_FORMAT = re.compile(
    r'"(?:tool_calls|function|functionCall|tool_use)"|\A\s*(?:```\w*\s*)?\[|<[|/｜]|\[TOOL_CALLS'
)


def decode(text: str) -> list[Call]:
    with suppress(ValueError, LookupError, TypeError):
        whole = json.loads(text.strip())
        if isinstance(whole["parameters"], dict):
            return [Call(str(whole["name"]), whole["parameters"])]
    blocks = _FENCE.findall(text) or ([text[text.index(_OPENING) :]] if _OPENING in text else [])
    calls = [_call(block.strip()) for block in blocks if block]
    if not calls:
        raise ValueError('the text holds no {"name": ..., "parameters": {...}}, bare or in a json code fence')
    return calls


def _call(block: str) -> Call:
    found: Json = None
    for source in (block, block.rpartition("\n")[2].strip()):
        with suppress(ValueError):
            found = json.loads(source)
            break
    if not isinstance(found, dict) or "name" not in found:
        raise ValueError("the call is not a JSON object with a name")
    given = (found.get(key) for key in ("arguments", "parameters"))
    return Call(str(found["name"]), next((each for each in given if isinstance(each, dict)), {}))


def _attempted(text: str) -> bool:
    return ("```json" in text or _OPENING in text or text.lstrip().startswith("{")) and not _OTHER_FORMAT.search(text)


FENCED = TextFormat(_attempted, decode)
