"""Whether the agent can know each plain value in gold: from the user's words, a result, the date or the schema."""

import json
import re
from collections.abc import Sequence

from sandbox.calls import Json
from sandbox.generate.live import LiveWorld, RanCall
from sandbox.generate.stage import GoldEntry
from sandbox.generate.tracked import TemplateBug
from sandbox.text.mentions import holds, kind_of, spelled


def require_known(step: GoldEntry, said: str, earlier: Sequence[RanCall], live: LiveWorld) -> None:
    """Slots and looked-up values carry their origin with them, so only the rest is in question."""
    for options in step.claims:
        if not any(_known(option, step.made, said, earlier, live) for option in options):
            raise TemplateBug(f"gold gives {step.made.tool} {json.dumps(options[0])}, which the agent cannot know")


def _known(value: Json, made: RanCall, said: str, earlier: Sequence[RanCall], live: LiveWorld) -> bool:
    today, tool = made.now.date(), live.tools[made.tool][1]
    if holds(said, value, today) or value == today.isoformat():
        return True
    if kind_of(value) == "words" and all(word in said.lower() for word in re.findall(r"\w+", value.lower())):
        return True
    if kind_of(value) == "moment" and tool.read_only:
        return True  # a range to search, which any wider one would serve as well
    schema = json.dumps(tool.schema["function"]["parameters"]).replace('"', " ")
    return holds(schema, value) or any(spelled(value) in each.content for each in earlier)
