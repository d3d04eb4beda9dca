import json

import pytest

import sandbox
from sandbox.cli import execute

PLUGIN = '''
from sandbox import App, Id, Row, Table, tool
from sandbox.generate.template import Request, fake, template

class Ticket(Row):
    id: Id
    subject: str
    note: str = ""
    open: bool = True

class Desk(App):
    tickets: Table[Ticket]

    @tool(read_only=True)
    def list_tickets(self) -> list[Ticket]:
        """List every ticket."""
        return list(self.tickets)

    @tool
    def add_remark(self, ticket_id: str, note: str) -> Ticket:
        """Leave a note on a ticket."""
        return self.tickets.update(self.tickets.require(ticket_id).id, note=note)

    @tool
    def close_ticket(self, ticket_id: str) -> Ticket:
        """Close a ticket."""
        return self.tickets.update(self.tickets.require(ticket_id).id, open=False)

    @tool
    def delete_ticket(self, ticket_id: str) -> Ticket:
        """Delete a ticket."""
        return self.tickets.remove(self.tickets.require(ticket_id).id)

@fake("desk")
def tickets(maker):
    return {"tickets": [{"subject": f"{maker.person()}'s laptop"} for _ in range(maker.size)]}

@template("desk")
def close(s):
    s.slot("subject", [each.subject for each in s.app("desk").tickets if each.open], "Which ticket?")

    def gold(subject):
        ticket = s.call("list_tickets").one(subject=subject)
        s.call("add_remark", ticket_id=ticket["id"], note="SOLVED")
        s.call("close_ticket", ticket_id=ticket["id"])

    return Request(
        ["Close [the ticket about {subject}|a ticket]"],
        gold,
        system="Note SOLVED on a ticket before you close it.",
        forbid=["delete_ticket"],
        order=["add_remark", "close_ticket"],
    )
'''


@pytest.fixture
def desk(tmp_path):
    path = tmp_path / "desk.py"
    path.write_text(PLUGIN)
    return path


def test_only_and_turns_narrow_a_written_file(desk, tmp_path):
    out = tmp_path / "out.jsonl"
    flags = ["--plugin", str(desk), "--only", "desk", "--turns", "2-3", "--count", "8", "--out", str(out)]
    assert execute(["generate", *flags]) == 0
    episodes = sandbox.load(out, apps=[desk])
    assert {each.spec.apps for each in episodes} == {("desk",)}
    assert {len(each.spec.turns) for each in episodes} == {2, 3}
    again = sandbox.load("generated/train", apps=[desk]).find(episodes[5].id)
    assert again.document.data == episodes[5].document.data


def test_only_takes_several_apps_and_no_pattern_brings_in_another():
    used = [each.spec.apps for each in sandbox.load("generated/train?only=clock+notes&turns=1-3")[:15]]
    assert {app for apps in used for app in apps} == {"clock", "notes"}


def test_a_plugin_gives_its_own_fake_world(desk):
    first, second = (each.spec.world for each in sandbox.load("generated/train?only=desk", apps=[desk])[:2])
    assert len(first["desk"]["tickets"]) >= 5
    assert first != second


def test_a_fake_world_that_does_not_fit_its_app_is_named(desk):
    desk.write_text(PLUGIN.replace('{"subject": f', '{"subjet": f'))
    with pytest.raises(sandbox.InputError, match=r"fake world .* desk.tickets has no field \"subjet\""):
        sandbox.load("generated/train?only=desk", apps=[desk])[0]


def test_a_template_sets_system_forbid_and_order(desk):
    episode = sandbox.load("generated/train?only=desk&turns=1&pattern=correction_inline", apps=[desk])[0]
    assert episode.spec.turns[0].forbid == ("delete_ticket",)
    env = sandbox.make(episode)
    assert "Note SOLVED" in env.reset(seed=0)[0]["messages"][0]["content"]
    look, remark, close, reply = episode.turns("official")[0].gold
    for (call,) in (look, close, remark):
        env.step({"name": call.name, "arguments": call.arguments})
    env.step(reply)
    assert "expected the order add_remark, close_ticket" in env.verdict().failures[0].message


def test_apps_with_a_tool_of_one_name_are_never_in_one_episode(desk):
    stream = sandbox.load("generated/train?only=desk+trips+wallet", apps=[desk])
    used = [set(each.spec.apps) for each in stream[:12]]
    assert {"desk", "trips"} <= set().union(*used)
    assert not any({"desk", "trips"} <= apps for apps in used)


def test_tools_of_one_name_keep_their_own_effects(desk, capsys):
    desk.write_text(PLUGIN.replace("@tool(read_only=True)", "@tool"))
    assert execute(["tools", "desk", "trips", "--plugin", str(desk), "--format", "mcp"]) == 0
    listed = [each for each in json.loads(capsys.readouterr().out) if each["name"] == "list_tickets"]
    assert [each["annotations"]["readOnlyHint"] for each in listed] == [False, True]


def test_a_plugin_that_takes_a_built_in_name_gets_none_of_its_templates(desk):
    desk.write_text(PLUGIN.replace("class Desk", "class Notes").replace('"desk"', '"notes"'))
    episodes = sandbox.load("generated/train?only=notes", apps=[desk])[:5]
    assert {name for each in episodes for name in each.spec.templates} == {"notes.close"}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("only=calender", 'Did you mean "calendar"'),
        ("only=clock&app=notes", "no app with train templates"),
        ("only=messages", r"Try messages\+contacts"),
        ("turns=3-1", "a number or a range"),
        ("turns=0", "a number or a range"),
        ("turns=9-12", "1 to 8 turns"),
    ],
)
def test_a_bad_only_or_turns_is_named(query, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        sandbox.load(f"generated/train?{query}")
