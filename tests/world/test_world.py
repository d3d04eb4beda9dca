import json
from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from sandbox import App, Id, InputError, Key, Moment, Money, Page, Ref, Row, Table, ToolError, paged, tool
from sandbox.world.world import World


class Coin(Row):
    id: Id
    colour: str
    heir: Ref["Coin"] | None = None


class Stamp(Row):
    append_only = True
    code: Key


class Size(BaseModel):
    width: int


class Purse(App):
    coins: Table[Coin]
    stamps: Table[Stamp]

    @tool
    def apply(self, edits: list[tuple[str, int, str]], then: Literal["keep", "refuse", "crash"] = "keep") -> None:
        """Change coins."""
        for edit, place, colour in edits:
            keys = [coin.id for coin in self.coins]
            if edit == "add" or not keys:
                self.coins.add(colour=colour)
            elif edit == "update":
                self.coins.update(keys[place % len(keys)], colour=colour)
            else:
                self.coins.remove(keys[place % len(keys)])
        if then != "keep":
            raise ToolError("No.") if then == "refuse" else ZeroDivisionError

    @tool
    def unstamp(self) -> None:
        """Try to take a stamp back."""
        self.stamps.remove(self.stamps.add(code="x").code)

    @tool(read_only=True)
    def echo(
        self,
        at: Moment | None = None,
        price: Money | None = None,
        size: Size | None = None,
        page: Annotated[int, Field(ge=1)] = 1,
    ) -> Page[object]:
        """Repeat the arguments."""
        return paged([at, price, size], page, size=2)

    @tool(read_only=True)
    def flood(self) -> str:
        """Say too much."""
        return "x" * 3_000_000


class Shop(App):
    purse: Purse

    @tool
    def sell(self) -> None:
        """Take a coin, then think better of it."""
        self.purse.coins.add(colour="gold")
        raise ToolError("Sold out.")


def purse(**tables):
    return World.of([Purse], {"purse": tables}, zone=ZoneInfo("Europe/Berlin"))


edits = st.lists(
    st.tuples(st.sampled_from(["add", "update", "remove"]), st.integers(0, 9), st.sampled_from("rg")), max_size=4
)


@given(st.lists(st.tuples(edits, st.sampled_from(["keep", "refuse", "fork"])), max_size=8))
def test_a_table_behaves_like_a_dict_and_forks_like_a_copy(calls):
    start = {"coin_3": "r", "b": "g"}
    world, model, issued, left = (
        purse(coins=[{"id": key, "colour": colour} for key, colour in start.items()]),
        dict(start),
        3,
        [],
    )
    for changes, then in calls:
        if then == "fork":
            left.append((world, dict(model)))
            world, then = world.fork(), "keep"
        before = dict(model)
        result = world.call("apply", {"edits": changes, "then": then})
        for edit, place, colour in changes if then == "keep" else ():
            if edit == "add" or not model:
                issued += 1
                model[f"coin_{issued}"] = colour
            elif edit == "update":
                model[list(model)[place % len(model)]] = colour
            else:
                del model[list(model)[place % len(model)]]
        assert result.wrote == (before != model)
    for each, rows in [*left, (world, model)]:
        coins = each.app(Purse).coins
        assert [(coin.id, coin.colour) for coin in coins] == list(rows.items())
        assert len(coins) == len(rows)
        assert {coin.id for coin in coins.where(colour="r")} == {key for key in rows if rows[key] == "r"}
        assert {change.key for change in each.changes()} == {
            key for key in start | rows if start.get(key) != rows.get(key)
        }


def test_a_bug_in_an_app_is_undone_and_raised():
    world = purse()
    with pytest.raises(ZeroDivisionError, match=r"purse\.apply"):
        world.call("apply", {"edits": [("add", 0, "r")], "then": "crash"})
    with pytest.raises(TypeError, match="append-only"):
        world.call("unstamp", {})
    assert world.changes() == []


def test_a_refusal_undoes_what_it_did_in_another_app():
    world = World.of([Shop])
    assert (world.call("sell", {}).error, world.changes()) == ("refused", [])
    assert list(world.origin.tools) == ["sell"]


def test_arguments_become_local_times_and_exact_money_and_null_means_left_out():
    result = purse().call("echo", {"at": "2031-07-01T10:00Z", "price": 0.1, "page": None})
    assert json.loads(result.content) == {
        "items": [datetime(2031, 7, 1, 12).isoformat(), "0.10"],
        "page": 1,
        "pages": 2,
        "total": 3,
    }


@pytest.mark.parametrize(
    "arguments",
    [{"at": 5}, {"at": "9999-01-01T00:00"}, {"price": 0.001}, {"price": "1e99"}, {"price": "NaN"}, {"page": 3}],
)
def test_values_that_apps_could_not_handle_are_refused(arguments):
    assert purse().call("echo", arguments).error


def test_a_schema_has_no_references_or_titles():
    size = purse().origin.tools["echo"][1].schema["function"]["parameters"]["properties"]["size"]
    assert size == {"type": "object", "properties": {"width": {"type": "integer"}}, "required": ["width"]}


def test_a_result_past_the_limit_is_refused():
    assert purse().call("flood", {}).error == "result_too_large"


@pytest.mark.parametrize(
    ("coins", "cause"),
    [
        ([{"id": "a", "colour": "r"}] * 2, 'two rows with id "a"'),
        ([{"color": "r"}], 'Did you mean "colour"'),
        ([{"colour": "r", "heir": "z"}], 'heir "z", which is no row'),
    ],
)
def test_bad_rows_are_named(coins, cause):
    with pytest.raises(InputError, match=cause):
        purse(coins=coins)


def test_a_tool_that_changes_a_nested_argument_leaves_the_call_as_it_was_sent():
    class Store(App):
        @tool
        def order(self, lines: list[dict], note: Any = None) -> int:
            """Order these lines."""
            note.clear()
            return lines[0]["item"].pop("count")

    sent = {"lines": [{"item": {"count": 3}}], "note": ["quick"]}
    assert World.of([Store]).call("order", sent).content == "3"
    assert sent == {"lines": [{"item": {"count": 3}}], "note": ["quick"]}
