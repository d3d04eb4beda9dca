"""Model output to calls, and calls and tools back to the shapes that providers take."""

from sandbox.formats.parsing import parse
from sandbox.formats.plain import plain_arguments
from sandbox.formats.records import assistant_message, broken_ids
from sandbox.formats.schemas import export_tools

__all__ = ["assistant_message", "broken_ids", "export_tools", "parse", "plain_arguments"]
