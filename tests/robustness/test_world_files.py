"""Worlds as people write them: tables in CSV files, and text that looks like a number."""

import json
import pickle
from decimal import Decimal

import pytest

import sandbox
from sandbox import App, Day, Id, InputError, Money, Row, Table, tool


class Part(Row):
    id: Id
    code: str
    note: str = "none"
    maker: str | None = None
    weight: float = 0
    made: Day | None = None


class Stock(App):
    parts: Table[Part]

    @tool(read_only=True)
    def list_parts(self, under: Money = Decimal("2.50"), over: Money | None = Decimal(1)) -> list[Part]:
        """List the parts."""
        return list(self.parts)


@pytest.fixture
def start(tmp_path):
    def make(world, gold="[]", **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        path = tmp_path / "episode.yaml"
        path.write_text(
            f"format: 1\nid: 1.10\napps: [stock, sql]\nworld: {world}\nturns: [{{user: 1e3, gold: {gold}}}]\n"
        )
        env = sandbox.make(path, apps=[Stock])
        env.reset(seed=0)
        return env

    return make


def result(env, name, **arguments):
    return json.loads(env.step({"name": name, "arguments": arguments})[0]["messages"][0]["content"])


def test_an_ambiguous_file_is_settled_as_its_message_says(start):
    sheet = "code;weight;made\nA;1.234;01/02/2031\n"
    with pytest.raises(InputError, match=r'parts\.csv:2: "1\.234".*\{csv: PATH, decimal: ","\}'):
        start("{stock: {parts: parts.csv}}", parts=sheet)
    with pytest.raises(InputError, match=r"parts\.csv:2: .*\{csv: PATH, dates: dmy\}"):
        start('{stock: {parts: {csv: parts.csv, decimal: ","}}}')
    source = '{csv: parts.csv, dates: dmy, decimal: ","}'
    env = start(f"{{stock: {{parts: {source}}}, sql: {{database: [{source}, {{tables: {{again: {source}}}}}]}}}}")
    found = [
        *result(env, "list_parts"),
        *result(env, "query_sql", sql="SELECT * FROM parts UNION ALL SELECT * FROM again")["rows"],
    ]
    assert [(row["weight"], row["made"]) for row in found] == [(1234, "2031-02-01")] * 3


@pytest.mark.parametrize("source", ["{csv: parts.csv, date: dmy}", "{csv: 3}", "{csv: parts.csv, dates: [dmy]}", "7"])
def test_a_bad_way_to_name_a_file_is_explained(start, source):
    with pytest.raises(InputError, match=r"episode\.yaml:4: .*dmy"):
        start(f"{{stock: {{parts: {source}}}}}", parts="code\nA\n")


def test_text_fields_keep_their_cells_and_empty_cells_leave_defaults(start):
    env = start("{stock: {parts: parts.csv}}", parts="id,code,note,maker,weight\n,1.10,,01/02/2031,\n7,2.50,TRUE,,3\n")
    assert [list(row.values())[:5] for row in result(env, "list_parts")] == [
        ["part_1", "1.10", "none", "01/02/2031", 0],
        ["7", "2.50", "TRUE", None, 3],
    ]


def test_a_text_column_keeps_numbers_as_written_and_gets_iso_dates(start):
    script = "{script: 'CREATE TABLE t (Version TEXT, day TEXT)', tables: {t: [{version: 3.10}], u: [{v: 1.10, n: 2.50}, {v: a}]}}"
    env = start(f"{{sql: {{database: [{script}, t.csv]}}}}", t="version,day\n1.10,13/03/2031\n")
    assert result(env, "query_sql", sql="SELECT * FROM t")["rows"] == [
        {"Version": "3.10", "day": None},
        {"Version": "1.10", "day": "2031-03-13"},
    ]
    assert result(env, "query_sql", sql="SELECT * FROM u")["rows"][0] == {"v": "1.10", "n": 2.5}


@pytest.mark.parametrize(
    ("row", "cause"), [("b,B,heavy", "bad weight"), ("a,B,1", "two rows"), ("b,,1", 'needs the field "code"')]
)
def test_a_bad_row_is_placed_at_its_line_of_the_file(start, row, cause):
    with pytest.raises(InputError, match=rf"parts\.csv:4: .*{cause}"):
        start("{stock: {parts: parts.csv}}", parts=f"id,code,weight\na,A,1\n\n{row}\n")


def test_layers_add_to_a_file_and_each_finds_files_beside_itself(start, tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/parts.csv").write_text("id,code\na,A\nb,B\n")
    (tmp_path / "base/world.yaml").write_text("format: 1\nstock: {parts: parts.csv}\nsql: {database: parts.csv}\n")
    over = "{stock: {parts: {csv: more.csv}}, sql: {database: {tables: {t: more.csv}}}}"
    env = start(f"[base/world.yaml, {over}, {{stock: {{parts: [{{id: a, code: Z}}]}}}}]", more="id,code\nc,C\n")
    assert [row["code"] for row in result(env, "list_parts")] == ["Z", "B", "C"]
    assert result(env, "query_sql", sql="SELECT code FROM t")["rows"] == [{"code": "C"}]


@pytest.mark.parametrize("text", ["1.10", "1e3", "0x1F", "-0", "1.", ".5", "12345678901234567890.5"])
def test_yaml_text_that_looks_like_a_number_stays_as_written(start, text):
    env = start(
        f"{{stock: {{parts: [{{id: {text}, code: {text}, weight: 1.50}}]}}}}",
        "[{call: list_parts, with: {under: 1.50}}]",
    )
    env = pickle.loads(pickle.dumps(env))
    assert type(env.gold()["arguments"]["under"]) is float
    assert (env.conversation()["episode"], env.conversation()["messages"][1]["content"]) == ("1.10", "1e3")
    (row,) = result(env, "list_parts")
    assert (row["id"], row["code"], row["weight"]) == (text, text, 1.5)


def test_a_default_amount_is_a_number_in_the_schema(start):
    properties = start("{}").conversation()["tools"][0]["function"]["parameters"]["properties"]
    assert (properties["under"]["default"], properties["over"]["default"]) == (2.5, 1)


def test_a_header_may_be_written_for_people(start):
    env = start("{stock: {parts: parts.csv}}", parts="ID,Code,WEIGHT\n7,1.10,2\n")
    assert [(row["id"], row["code"], row["weight"]) for row in result(env, "list_parts")] == [("7", "1.10", 2)]
    with pytest.raises(InputError, match='no field "CODE"'):
        start("{stock: {parts: parts.csv}}", parts="Code,CODE\na,b\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format:\xa01\nid: a\n", "no-break spaces"),
        ("format: '1'\nid: a\n", "a bare number"),
        (
            "{format: 1, id: a, apps: sql, world: {sql: {database: {script: CREATE\xa0TABLE t (a)}}}, turns: [user: Hi]}",
            "no-break spaces",
        ),
    ],
)
def test_pasted_text_gets_its_real_cause(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        sandbox.load(tmp_path / "a.yaml")


@pytest.mark.parametrize("name", ["é" * 200, "a" * 5000, "a\0"], ids=["wide", "long", "nul"])
def test_a_name_that_no_file_can_have_is_bad_input(start, name):
    for world in (name, {"sql": {"database": name}}, {"stock": {"parts": name}}):
        with pytest.raises(InputError):
            start(json.dumps(world))
    for source in (name, f"{name}.yaml"):
        with pytest.raises(InputError):
            sandbox.load(source)
