import json
from typing import Annotated

import pytest
from pydantic import Field

import sandbox
from sandbox import App, Id, InputError, Ref, Row, Serial, Table, tool
from sandbox.world.app import blueprint
from sandbox.world.world import World

LETTER = {
    "type": "object",
    "properties": {"from": {"type": "string"}, "copies": {"$ref": "#/$defs/few"}},
    "required": ["from"],
    "$defs": {"few": {"type": "integer", "maximum": 3}},
}


class Box(Row):
    id: Serial
    inside: Ref["Box", int] | None = None


class Letter(Row):
    id: Id
    box: Ref[Box]


class Post(App):
    boxes: Table[Box]
    letters: Table[Letter]

    @tool(name="post.send", schema=LETTER)
    def send(self, from_, copies=1):
        """Send a letter."""
        return [from_] * copies

    @tool(name="post-reply", confirm=["reply-to"])
    def reply(self, reply_to: Annotated[str, Field(alias="reply-to")]):
        """Reply."""
        return reply_to

    @tool
    def rent(self) -> Box:
        return self.boxes.add()

    @tool(read_only=True)
    def mean(self):
        return {"mean": float("nan")}


def call(name, arguments, data=None):
    return json.loads(World.of([Post], {"post": data}).call(name, arguments).content)


def test_a_tool_takes_a_name_and_a_json_schema():
    assert blueprint(Post).tools["post.send"].schema["function"]["parameters"] == LETTER
    assert call("post.send", {"from": "a", "copies": 2}) == ["a", "a"]
    assert call("post.send", {"from": "a", "copies": None}) == ["a"]
    for arguments, cause in (
        ({}, "`from` is required"),
        ({"from": "a", "copies": 4}, "`copies`: 4 is greater"),
        ({"form": "a"}, "Did you mean `from`"),
    ):
        assert cause in call("post.send", arguments)["error"]["message"]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"properties": {"text": {"type": "text"}}}, "not valid"),
        ({"properties": {"text": {"$ref": "http://127.0.0.1:9/text"}}}, "not inside it"),
        ({"properties": {"text": {}}}, "needs a default"),
        ({"properties": {"text": {}, "more": {}}, "required": ["text"]}, "no such parameter"),
    ],
)
def test_a_schema_that_could_crash_a_call_is_refused(schema, cause):
    with pytest.raises(InputError, match=cause):
        blueprint(type("Bad", (App,), {"say": tool(schema=schema)(lambda self, text: text)}))


def test_two_tools_cannot_share_a_name():
    with pytest.raises(InputError, match="both offered"):
        blueprint(type("Bad", (Post,), {"hire": tool(name="rent")(lambda self: None)}))


def test_a_parameter_goes_by_its_alias_in_calls_and_in_the_policy(act):
    turns = [{"user": "Reply to ann.", "gold": [{"call": "rent"}, {"call": "post-reply", "with": {"reply-to": "ann"}}]}]
    env = sandbox.make({"id": "e", "apps": ["post"], "turns": turns}, apps=[Post])
    env.reset(seed=0)
    steps = ("rent",), ("post-reply", {"reply-to": "ann"}), "Done."
    assert [act(env, f"Shall I go ahead and reply to {name}?", *steps).passed for name in ("ann", "bob")] == [
        True,
        False,
    ]


def test_integer_ids_are_issued_around_those_in_use_and_references_are_checked():
    assert call("rent", {}, {"boxes": [{"id": 2}], "letters": [{"box": 2}]})["id"] == 3
    for data in ({"letters": [{"box": 5}]}, {"boxes": [{"inside": 5}]}):
        with pytest.raises(InputError, match="which is no row"):
            call("rent", {}, data)


def test_a_result_is_always_json():
    assert call("mean", {}) == {"mean": None}
