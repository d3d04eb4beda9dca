import pickle

import pytest

import sandbox

TURNS = """
- user: Ask +15035550113 for the code by letter, then add a project Gate with that code.
  events:
    - {rows: {desk.tasks: [{id: t1, title: Moved}]}, remove: {desk.people: [c2]}}
    - {after_write: desk.letters, where: {to: "+15035550113"}, rows: {desk.notes: [{text: "The code is QX7."}]}}
  gold:
    - {call: send_letter, with: {to: "+15035550113", text: {$text: "What is the code?", has: [code]}}}
    - {call: read_notes, as: notes}
    - {call: add_project, with: {title: Gate, code: {$value: QX7, from: notes.0.text}}}
- {user: 'Add a note "Done".', gold: [{call: add_note, with: {text: Done}}]}
"""
WORLD = "{tasks: [{id: t1, title: Old}]}"
ASK = {"name": "send_letter", "arguments": {"to": "+15035550113", "text": "What is the code?"}}


def test_an_event_at_a_turns_start_is_no_change_of_the_agents(desk):
    env = desk(TURNS, WORLD, reward="progress")
    assert (env.world["desk"].tasks["t1"].title, "c2" in env.world["desk"].people) == ("Moved", False)
    assert env.changes() == []
    assert env.step("I give up.")[1] == 0


def test_an_event_answers_only_its_write_once_and_takes_no_id_of_the_agents(desk):
    env = desk(TURNS, WORLD)
    env.step({"name": "send_letter", "arguments": ASK["arguments"] | {"to": "+15035550111"}})
    waiting = env.fork()
    env.step([ASK, ASK, {"name": "add_note", "arguments": {"text": "Mine"}}])
    assert [note.id for note in pickle.loads(pickle.dumps(env)).world["desk"].notes] == ["note_e1021", "note_1"]
    assert len(waiting.world["desk"].notes) == 0
    assert [each.key for each in env.changes() if each.table == "desk.notes"] == ["note_1"]


def test_gold_passes_and_a_check_sees_only_the_agents_changes(desk):
    seen = []
    env = desk(
        TURNS, WORLD, checks=[lambda turn: seen.append({each.table for each in turn.changes if not each.before})]
    )
    while not env.step(env.gold())[2]:
        pass
    assert env.verdict().passed
    assert seen == [{"desk.letters", "desk.projects"}, {"desk.notes"}]


def test_a_reply_that_never_came_is_not_held_against_the_agent(desk, act):
    failures = act(desk(TURNS, WORLD), "I can't.").failures
    assert {each.where for each in failures if each.kind == "state"} == {"desk.letters", "desk.projects"}


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("{rows: {desk.nots: [{text: Hi}]}}", 'Did you mean "desk.notes"'),
        ("{rows: {desk.notes: [{txt: Hi}]}}", 'Did you mean "text"'),
        ("{rows: {desk.notes: [{seen: true}]}}", 'needs the field "text"'),
        ("{after_write: desk.notes, rows: {desk.notes: [{seen: true}]}}", 'needs the field "text"'),
        ("{rows: {desk.notes: [{text: Hi, seen: perhaps}]}}", "bad seen"),
        ("{after_write: desk.notes}", "changes nothing"),
    ],
)
def test_a_bad_event_is_refused_on_loading(desk, event, cause):
    with pytest.raises(sandbox.InputError, match=f"turn 1 has an event .*{cause}"):
        desk(f"- {{user: Hi, events: [{event}]}}")
