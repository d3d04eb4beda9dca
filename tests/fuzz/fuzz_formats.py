"""Fuzz `parse` with atheris: python tests/fuzz/fuzz_formats.py -max_total_time=120"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["sandbox.formats"]):
    from sandbox.formats import assistant_message, parse, scanner, tokens  # noqa: F401

PROPERTIES = {"a": {"type": "string"}, "b": {"type": "integer"}}
TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"properties": PROPERTIES}}}]
# Each byte over 127 stands for a mark, so that mutations reach past the regular expressions.
MARKS = (
    *("<think>", "</think>", "<tool_call>", "</tool_call>", '{"name": "f", "arguments": ', '{"a": "x"}', "{}"),
    *('{"name": "f", "arguments": {"b": 1}}', "<function=f>", "</function>", "<parameter=b>", "</parameter>"),
    *("<arg_key>a</arg_key><arg_value>", "</arg_value>", "[ARGS]", "[f(", ")]", "f(a=", "f()", "```json\n", "\n```"),
    *("\nThought: ", "\nAction: f", "\nAction Input: ", "\nObservation: ", "\nFinal Answer: ", "\ud800", "\\ud800"),
    *("<|channel|>", "analysis", " to=functions.f", "<|message|>", "<|end|>", "<|start|>assistant", "<|call|>"),
    *("<|im_end|>", "<tool_response>", "call:f{a:", '<|"|>', "<｜tool▁sep｜>", "\\N{DIGIT ONE}", "Some words. "),
    *('{"role": "assistant", "content": ', ', "tool_calls": [', '{"type": "text", "text": ', "1e999", "²", "\x85"),
    *tokens.BLOCKS,
    *tokens.BLOCKS.values(),
)


def check(output):
    reply = parse(output, TOOLS)
    assert "could not be read" not in (reply.error or "")
    json.dumps(reply, ensure_ascii=False, allow_nan=False).encode()
    again = parse(assistant_message(reply, ["id"] * len(reply.calls)), TOOLS)
    assert [call[:2] for call in again.calls] == [call[:2] for call in reply.calls]
    assert (again.text, bool(again.error)) == (reply.text, bool(reply.error))


def fuzz(data):
    text = "".join(chr(byte) if byte < 128 else MARKS[(byte - 128) % len(MARKS)] for byte in data)
    try:
        check(text)
        check({"role": "assistant", "content": text, "tool_calls": [{"name": "f", "arguments": {"b": 1}}]})
        check({"name": "f", "arguments": text})
        assert not parse("<think>" + text.replace("</think>", " "), TOOLS).calls
        if text.startswith(("{", "[")):
            check(json.loads(text))
    except (json.JSONDecodeError, RecursionError):
        pass
    except AssertionError as error:
        raise AssertionError(ascii(text)) from error


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz)
    atheris.Fuzz()
