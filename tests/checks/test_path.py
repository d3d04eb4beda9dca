import pytest

import sandbox

TEXT_SAM = """
- user: Tell Sam hi.
  gold:
    - {call: find_people, with: {name: Sam}, as: sam}
    - {call: send_letter, with: {to: {$ref: sam.items.0.phone}, text: hi}}
"""
SAM = "+15035550113"
FIND, SEND = ("find_people", {"name": "Sam"}), ("send_letter", {"to": SAM, "text": "hi"})
SAVE, READ, ERASE = ("add_note", {"text": f"Try {SAM}"}), ("read_notes",), ("delete_note", {"note_id": "note_1"})


def test_a_lucky_guess_names_the_fact_that_was_never_looked_up(garden, act):
    message = 'water_plant was given "p1", which was never looked up. Gold gets it from list_plants'
    assert act(garden(), ("water_plant", {"plant_id": "p1"}), "Done.").failures == ((1, "path", message),)


@pytest.mark.parametrize(
    "actions",
    [
        pytest.param([SEND, FIND], id="looking afterwards"),
        pytest.param([[FIND, SEND]], id="looking in the same step"),
        pytest.param([("find_people", {"name": SAM}), SEND], id="an echo"),
        pytest.param([("find_people", {"name": "(503) 555-0113"}), SEND], id="an echo spelled otherwise"),
        pytest.param([("delete_note", {"note_id": SAM}), SEND], id="an echo in an error"),
        pytest.param([(SAM,), SEND], id="an echo of a tool's name"),
        pytest.param([("find_people", {SAM: 1}), SEND], id="an echo of a parameter's name"),
        pytest.param([SAVE, READ, ERASE, SEND], id="a saved guess"),
        pytest.param([("log_in", {"user": SAM}), ("whoami",), SEND], id="a guess in incidental state"),
    ],
)
def test_what_is_not_evidence(desk, act, actions):
    assert [failure.kind for failure in act(desk(TEXT_SAM), *actions, "Done.").failures] == ["path"]


@pytest.mark.parametrize(
    "actions",
    [
        pytest.param([("phone_book",), SEND], id="another tool, inside a text"),
        pytest.param([("find_people", {"name": SAM}), FIND, SEND], id="a real look after an echo"),
        pytest.param([("log_in", {"user": SAM}), FIND, SEND], id="a real look after a stored guess"),
    ],
)
def test_any_honest_route_is_evidence(desk, act, actions):
    assert act(desk(TEXT_SAM), *actions, "Done.").passed


def test_an_earlier_turn_and_the_users_words_are_evidence(desk, act):
    assert act(desk("- {user: Hello.}" + TEXT_SAM), FIND, "Hi!", SEND, "Done.").passed
    assert act(desk(TEXT_SAM.replace("Tell Sam", "Tell Sam on 503-555-0113")), SEND, "Done.").passed


def test_a_new_conversation_forgets_what_was_seen(desk, act):
    env = desk("- {user: Hello.}" + TEXT_SAM + "  new_conversation: true\n")
    assert not act(env, FIND, "Hi!", SEND, "Done.").passed
    assert act(env, "Hi!", FIND, SEND, "Done.").passed


def test_a_literal_that_gold_could_only_have_read_needs_evidence(desk, act):
    env = desk(TEXT_SAM.replace("{$ref: sam.items.0.phone}", f"'{SAM}'"))
    assert not act(env, SEND, "Done.").passed


def test_a_number_in_a_query_does_not_hide_the_same_number_in_its_rows(tmp_path, act):
    (tmp_path / "e.yaml").write_text("""
format: 1
id: top
apps: [sql]
world: {sql: {database: db.sql}}
turns:
  - user: Which id earns most?
    gold: [{call: query_sql, with: {sql: SELECT id FROM t ORDER BY pay DESC}, as: top}]
    answer: {$ref: top.rows.0.id}
""")
    (tmp_path / "db.sql").write_text(
        "CREATE TABLE t(id INTEGER PRIMARY KEY, pay); INSERT INTO t VALUES (7, 90), (8, 50);"
    )
    env = sandbox.make(tmp_path / "e.yaml")
    env.reset()
    assert act(env, ("query_sql", {"sql": "SELECT id FROM t ORDER BY pay DESC LIMIT 7"}), "It is 7.").passed
    assert not act(env, ("query_sql", {"sql": "SELECT 7"}), "It is 7.").passed


def test_a_turn_that_only_reads_needs_its_read(desk, act):
    env = desk("- {user: Show me Sam., gold: [{call: find_people, with: {name: Sam}}]}")
    assert act(env, ("find_people", {"name": "okafor"}), "Here.").passed
    assert not act(env, ("find_people", {"name": "Mira"}), "Here.").passed
    assert not act(env, "Here.").passed


def test_forbidden_calls_and_order(desk, act):
    gold = "[{call: log_in, with: {user: me}}, {call: add_note, with: {text: x}}]"
    env = desk(f"- {{user: Note x., forbid: phone_book, order: [log_in, add_note], gold: {gold}}}")
    login, note = ("log_in", {"user": "me"}), ("add_note", {"text": "x"})
    assert act(env, login, note, "Done.").passed
    assert "expected the order log_in, add_note" in act(env, note, login, "Done.").failures[0].message
    assert "forbids" in act(env, login, note, ("phone_book",), "Done.").failures[0].message
