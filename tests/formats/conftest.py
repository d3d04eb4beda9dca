import json

import pytest

from sandbox.formats import assistant_message, broken_ids, parse


def schema(name, **properties):
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}


@pytest.fixture(scope="session")
def tools():
    text, count = {"type": "string"}, {"type": "integer"}
    return [
        schema("send", to=text, text=text),
        schema("alarms"),
        schema("search", query=text),
        schema(
            "order",
            code=text,
            count=count,
            gift={"type": "boolean"},
            items={"type": "array"},
            note={"anyOf": [text, {"type": "null"}]},
            size={"enum": ["1", "2"]},
            extra={"type": "dict"},
        ),
    ]


@pytest.fixture(scope="session")
def read(tools):
    """Parse an output, and check what must hold for every reply."""

    def read(output, tools=tools):
        reply = parse(output, tools)
        json.dumps(reply, ensure_ascii=False, allow_nan=False).encode()
        assert not (reply.error and reply.calls)
        record = assistant_message(reply, [f"id{n}" for n in range(len(reply.calls))])
        again = parse(json.loads(json.dumps(record)), tools)
        assert [call[:2] for call in again.calls] == [call[:2] for call in reply.calls]
        assert (again.text, bool(again.error)) == (reply.text, bool(reply.error))
        if reply.error:
            assert broken_ids(reply) == tuple(call["id"] for call in record.get("tool_calls", ()))
        return reply

    return read
