"""The marks that model families put around reasoning, calls and turns."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType

REASONING: Mapping[str, str] = MappingProxyType(
    {f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "scratch_pad", "seed:think")}
    | {
        "[THINK]": "[/THINK]",
        "◁think▷": "◁/think▷",
        "<|START_THINKING|>": "<|END_THINKING|>",
        "<|begin_of_thought|>": "<|end_of_thought|>",
        "<|channel>thought": "<channel|>",
    }
)

# A block's opening mark and its closing one. A block with none ends with its last call.
BLOCKS: Mapping[str, str] = MappingProxyType(
    {
        f"<{tag}>": f"</{tag}>"
        for tag in (
            *("tool_call", "tool_calls", "function_call", "function_calls", "functioncall", "TOOLCALL"),
            *(
                "seed:tool_call",
                "minimax:tool_call",
                "longcat_tool_call",
                "｜DSML｜function_calls",
                "｜DSML｜tool_calls",
            ),
        )
    }
    | {
        f"<{bar}tool{gap}{what}{gap}begin{bar}>": f"<{bar}tool{gap}{what}{gap}end{bar}>"
        for bar in "｜|"
        for gap in "▁_"
        for what in ("call", "calls", "calls_section", "call_section")
    }
    | {
        "<|tool_call_start|>": "<|tool_call_end|>",
        "<|tool_call|>": "<|/tool_call|>",
        "<|tool_call>": "<tool_call|>",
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
    }
)
# Blocks that may open and close without a closing mark.
LOOSE = frozenset({"<|python_tag|>", "[TOOL_CALLS]", "<|tool_call|>", "<function_call>", "<functioncall>"})


def _any_of(marks: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(marks, key=lambda mark: (-len(mark), mark))))


THINK = _any_of(REASONING)
THOUGHT = _any_of(REASONING.values())
OPEN = _any_of(BLOCKS)
CLOSE = _any_of(set(BLOCKS.values()) - {"", "```"})
XML = r"<function=|<(?:\w{1,20}:|｜DSML｜)?(?:invoke|function) name="
HARMONY = r"<\|start\|>(?=assistant)|<\|channel\|>"
# The model has run on into a turn that is not its own.
FOREIGN = (
    r"<\|im_start\|>(?:user|system|tool)|<\|start_header_id\|>(?:user|system|ipython|tool)|<start_of_turn>user"
    r"|<\|start\|>(?:user|system|developer|functions\.)|<\|(?:user|observation)\|>|<｜User｜>|<tool_response>"
    r"|<｜tool▁outputs?▁begin｜>|\[TOOL_RESULTS\]|\[INST\]"
)
CONTROL = (
    r"<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<start_of_turn>model"
    r"|<\|(?!tool_call_argument)\w{1,40}\|>|<｜(?!tool)[\w▁]{1,40}｜>"
    r"|<(?:end_of_turn|eos|pad|seed:eos|start_function_response|turn\||\|tool_response)>|</s>(?=\s*+(?:\Z|</s>|<pad>))"
)
# What is left of a call whose opening mark is missing.
REMNANT = rf"{CLOSE}|<\|tool_call_argument_begin\|>|<｜tool▁sep｜>|(?<=\w)\[ARGS\]|<arg_key>|<parameter="
