"""All that a task template or a fake world imports. docs/templates.md shows how to write one."""

from sandbox.generate.case import Case
from sandbox.generate.expert import expert
from sandbox.generate.fake import Maker, fake
from sandbox.generate.request import Request, template
from sandbox.generate.stage import Stage
from sandbox.generate.tracked import Slot, Value, derive, either, filled, text
from sandbox.generate.wording import WEEKDAYS

__all__ = [
    "WEEKDAYS",
    "Case",
    "Maker",
    "Request",
    "Slot",
    "Stage",
    "Value",
    "derive",
    "either",
    "expert",
    "fake",
    "filled",
    "template",
    "text",
]
