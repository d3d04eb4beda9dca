"""The marks that model families put around reasoning, calls and turns, as patterns."""

import re
from collections.abc import Iterable


def _any_of(marks: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(marks, key=lambda mark: (-len(mark), mark))))


# A family may put its name in a common tag, as in <seed:think>. DeepSeek's bars come in several spellings.
FAMILY = r"(?:\w{1,20}:|[|｜]{1,2}DSML[|｜]{1,2} ?)?"
MINIMAX = "]<]minimax[>["
"""Stands before each tag of a call, and so tells its tags from any in a value."""
_MINIMAX = rf"(?:{re.escape(MINIMAX)})?"
INKLING_CALL = "<|content_invoke_tool_json|>"
APERTUS_END = "<|tools_suffix|>"

_THINKING = r"(?i:think(?:ing)?|thoughts?|reason(?:ing)?|scratch_?pad|inner_monologue|reflection|analysis)"
_THINK_TAG = rf"{FAMILY}{_THINKING}(?::\w{{1,20}})?>"
# Opening marks with their closing ones, where `closer_of` could not work those out.
_REASONING = {
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",
    "<unused94>": "<unused95>",
}
# Reasoning in a message of its own, which ends as any other does.
_REASONING_MESSAGES = {"<|content_thinking|>": "<|end_message|>", "<|think|>": "<|end|>"}
THINK = (
    rf"<{_THINK_TAG}|<\|(?i:(?:start|begin)(?:_of)?_{_THINKING}|{_THINKING}_(?:start|begin))\|>"
    rf"|{_any_of(_REASONING | _REASONING_MESSAGES)}"
)
THOUGHT = rf"</{_THINK_TAG}|<\|(?i:end(?:_of)?_{_THINKING}|{_THINKING}_end)\|>|{_any_of(_REASONING.values())}"

_BLOCK_TAG = (
    rf"(?:{FAMILY}(?:(?:longcat_)?tool_calls?|function_calls?|functioncall|TOOLCALL)|tools"
    r"|[|｜]{1,2}DSML[|｜]{1,2} ?calls)>"
)
# A block with no closing mark ends with its last call.
_BLOCKS = {
    f"<{bar}tool{gap}{what}{gap}begin{bar}>": f"<{bar}tool{gap}{what}{gap}end{bar}>"
    for bar in "｜|"
    for gap in "▁_"
    for what in ("call", "calls", "calls_section", "call_section")
} | {
    "<|tool_call_start|>": "<|tool_call_end|>",
    "<|tool_call|>": "<|/tool_call|>",
    "<|tool_call>": "<tool_call|>",
    "<|tools_prefix|>": APERTUS_END,
    "<start_function_call>": "<end_function_call>",
    "<|python_start|>": "<|python_end|>",
    "<|action_start|><|plugin|>": "<|action_end|>",
    "<|action_start|> <|plugin|>": "<|action_end|>",
    "<|START_ACTION|>": "<|END_ACTION|>",
    "[TOOL_REQUEST]": "[END_TOOL_REQUEST]",
    "```tool_code": "```",
    "```tool_call": "```",
    "<|python_tag|>": "",
    "[TOOL_CALLS]": "",
    INKLING_CALL: "",
}
# Blocks that may open and close without a closing mark.
LOOSE = frozenset({"<|python_tag|>", "[TOOL_CALLS]", "<|tool_call|>", "<function_call>", "<functioncall>"})
OPEN = rf"{_MINIMAX}<{_BLOCK_TAG}|{_any_of(_BLOCKS)}"
CLOSE = rf"{_MINIMAX}</{_BLOCK_TAG}|{_any_of(set(_BLOCKS.values()) - {'', '```'})}"
XML = rf"<function=|{_MINIMAX}<{FAMILY}(?:invoke|function) name="
XML_END = rf"{_MINIMAX}</{FAMILY}(?:function|invoke)>"
HARMONY = r"<\|start\|>(?=assistant)|<\|channel\|>"
# The model has run on into a turn that is not its own.
FOREIGN = (
    r"<\|im_start\|>(?:user|system|tool|environment)|<\|start_header_id\|>(?:user|system|ipython|tool)"
    r"|<start_of_turn>user|<\|turn>user|<\|start\|>(?:user|system|developer|tool|functions\.)"
    r"|<\|(?:user|observation|message_user|message_tool)\|>|<｜User｜>|<tool_response>"
    r"|<｜tool▁outputs?▁begin｜>|\[TOOL_RESULTS\]|\[INST\]"
)
CONTROL = (
    r"<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<start_of_turn>model"
    r"|<\|(?!tool_call_argument)\w{1,40}\|>|<｜(?!tool)[\w▁]{1,40}｜>|\[e~\["
    r"|<(?:end_of_turn|eos|pad|seed:eos|start_function_response|turn\||\|tool_response|/assistant)>"
    r"|</s>(?=\s*+(?:\Z|</s>|<pad>))"
)
# What is left of a call whose opening mark is missing, or the marks of a call in a format that is not known here.
_CALLING = r"(?i:tool[ _▁-]?(?:call|use|sep|name|request)|func(?:tion)?[ _▁-]?call|invoke|use_(?:mcp_)?tool)"
REMNANT = (
    rf"(?<=\w)\[ARGS\]|<arg_key>|<(?:{FAMILY}param(?:eter)? name|parameter)=|</?[|｜]{{1,2}}DSML|{re.escape(MINIMAX)}"
    rf"|<[/|｜]{{0,2}}(?:[\w▁]{{1,20}}?[:_▁])?{_CALLING}[\w▁:]{{0,30}}+[|｜]?(?:>|\Z|(?=\n| \w+=))"
    r"|<\|open\|>(?:tools|call)|<(?:tool|call|action)(?: name=|>(?=\s*+[{\[<]))|<function>"
    rf"|\[{_CALLING}(?i:s?)[\]:](?!\()|\[Calling (?:tool|function)|to=functions\."
)

_CLOSERS = _REASONING | _REASONING_MESSAGES | _BLOCKS


def closer_of(opener: str) -> str:
    """Return the mark that ends what a match of `THINK` or `OPEN` begins."""
    if opener in _CLOSERS:
        return _CLOSERS[opener]
    if opener.startswith("<|") and opener.endswith("|>"):
        return re.sub("START|BEGIN", "END", re.sub("start|begin", "end", opener))
    before, _, tag = opener.rpartition("<")
    return f"{before}</{tag}"
