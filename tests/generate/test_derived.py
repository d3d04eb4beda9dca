import json
import pickle
import re
from functools import cache
from pathlib import Path

import pytest

import sandbox
from sandbox.audit import Audit
from sandbox.cli import execute
from sandbox.text.mentions import holds, leaves

SAMPLES = Path(__file__).parents[1] / "samples"
PLUGINS = {"garden": "garden.py", "helpdesk": "helpdesk.py"} | dict.fromkeys(
    ("tracker", "stockroom", "ledger"), "shapes.py"
)
apps = pytest.mark.parametrize("app", PLUGINS)
splits = pytest.mark.parametrize("split", ["train", "test"])


def stream(app, query="", split="train"):
    return sandbox.load(f"generated/{split}?only={app}&{query}", apps=[SAMPLES / PLUGINS[app]])


@cache
def composed(app, split="train"):
    return list(map(stream(app, split=split).composed, range(40)))


def episodes(app, split="train"):
    return [episode for episode, _ in composed(app, split)]


def played(app, split="train"):
    """Yield each turn as it is written, with what replaying its gold gave."""
    for episode in episodes(app, split):
        yield from zip(episode.spec.turns, episode.script.chain[1:], strict=True)


def calls(app, tool):
    return [(turn, call) for turn, done in played(app) for call in done.calls if call.call.name == tool]


@apps
@splits
def test_every_tool_that_does_something_is_called_and_no_try_is_a_bug(app, split):
    assert [each for _, rejections in composed(app, split) for each in rejections if each.fault] == []
    called = {call.call.name for _, done in played(app, split) for call in done.calls}
    assert episodes(app)[0].script.origin.tools.keys() - called == (
        {"delete_supplier"} if app == "stockroom" else set()
    )


@apps
def test_the_splits_share_no_template_and_no_request(app):
    train, test = (
        {name for each in episodes(app, split) for name in each.spec.templates} for split in ("train", "test")
    )
    assert train.isdisjoint(test)
    train, test = ({each.spec.turns[0].user for each in episodes(app, split)} for split in ("train", "test"))
    assert train.isdisjoint(test)


@apps
def test_the_words_hold_no_names_from_the_code(app):
    for turn, _ in played(app):
        words = re.sub(r"\b[a-z]+_\d+\b", "", turn.user)  # the id of a row that gold made
        assert not re.search(r"[a-z]_[a-z]|[a-z][A-Z]|[{}|]", words), words


@apps
def test_all_that_gold_writes_was_said_or_looked_up(app):
    for episode in episodes(app):
        known = ""
        for turn, done in zip(episode.spec.turns, episode.script.chain[1:], strict=True):
            known += " / ".join(["", turn.user, *(slot.say for slot in turn.withhold)])
            for call in done.calls:
                for value in leaves(call.call.arguments) if call.wrote else ():
                    is_a_date = re.fullmatch(r"\d{4}-\d\d-\d\d", str(value))
                    assert is_a_date or holds(known, value) or holds(known, str(value).replace("_", " ")), turn.user
                known += f"\n{json.dumps(call.result)}"


@apps
@splits
@pytest.mark.parametrize("count", [3, pytest.param(40, marks=pytest.mark.soak)])
def test_the_audit_finds_nothing(app, split, count):
    assert [found for found in map(Audit(episodes(app, split)), range(count)) if found.failures] == []


@pytest.mark.parametrize(
    "pattern",
    [
        *("missing_parameter", "mQmA", "ambiguous", "intent_shift", "correction_inline", "correction_asked"),
        *("correction_after", "repeat", "long_context", "no_tool", "late_tool", "parallel", "follow_up"),
    ],
)
def test_the_patterns_apply(pattern):
    assert pattern in stream("helpdesk", f"pattern={pattern}")[0].spec.patterns


def test_vague_words_fit_several_rows():
    for episode in stream("garden", "pattern=ambiguous&turns=1")[:5]:
        (turn,) = episode.spec.turns
        kind = turn.withhold[0].value.split()[-1]
        assert sum(plant["name"].endswith(kind) for plant in episode.spec.world["garden"]["plants"]) > 1
        assert f"the {kind}" in turn.user


def test_a_refusal_hides_every_tool_that_could_do_it():
    for episode in stream("tracker", "template=tracker.assignTask&pattern=no_tool&turns=2")[:4]:
        declined = next(turn for turn in episode.spec.turns if turn.restraint)
        assert ("assignTask" in episode.spec.hide) == ("assign " in declined.user.lower())


def test_gold_keeps_the_rules_and_asks_before_a_refund():
    refunds = stream("helpdesk", "template=helpdesk.issue_refund&turns=1")[:15]
    made = [call.call for each in refunds for call in each.script.chain[1].calls if call.call.name == "issue_refund"]
    assert 0 < max(call.arguments["amount"] for call in made) <= 50
    for episode in refunds:
        turn = episode.turns("official")[0]
        assert "Refunds over 50 go to a manager." in turn.messages[0]["content"]
        assert any(isinstance(step, str) and "go ahead" in step for step in turn.gold[:-1])


def test_a_put_changes_only_the_field_that_was_asked_for():
    for episode in stream("stockroom", "template=stockroom.put_product&turns=1&pattern=correction_inline")[:8]:
        for change in episode.script.chain[1].changes:
            assert sum(change.before[name] != change.after[name] for name in change.before) == 1


def test_a_tool_with_a_meaningless_name_is_worded_from_its_description():
    assert all(re.search("(?i)cancel|try|go ahead|same", turn.user) for turn, _ in calls("stockroom", "op7"))


def test_a_plugins_own_fake_world_is_used(tmp_path):
    path = tmp_path / "garden.py"
    fake = '@fake("garden")\ndef plants(maker):\n    return {"plants": [{"name": "Audrey"}, {"name": "Triffid"}]}\n'
    path.write_text(f"from sandbox.generate.template import fake\n{(SAMPLES / 'garden.py').read_text()}\n{fake}")
    episode = sandbox.load("generated/train?template=garden.water_plant&only=garden", apps=[path])[0]
    assert [plant["name"] for plant in episode.spec.world["garden"]["plants"]] == ["Audrey", "Triffid"]


def test_the_command_needs_no_further_code_and_names_the_tools_left_out(tmp_path, capsys):
    plugin, out = str(SAMPLES / "shapes.py"), str(tmp_path / "out.jsonl")
    assert execute(["generate", "--plugin", plugin, "--only", "stockroom", "--count", "5", "--out", out]) == 0
    assert "tools of stockroom: delete_supplier" in " ".join(capsys.readouterr().err.split())
    assert execute(["replay", out, "--plugin", plugin]) == 0


def test_they_can_be_tiny_and_the_stream_pickles():
    tiny = stream("helpdesk", "difficulty=tiny")
    assert len(tiny[0].turns("official")[0].tools.by_name) <= 4
    assert pickle.loads(pickle.dumps(tiny))[3].document.data == tiny[3].document.data


def test_built_in_apps_get_none():
    assert sandbox.load("generated/train?only=clock+notes").catalog.derived == {}


def test_an_app_with_no_table_is_told_why_it_has_none():
    class Counter:
        def bump(self) -> int:
            """Add one."""
            return 1

    assert sandbox.load("generated/train", apps=[Counter])[0]
    with pytest.raises(sandbox.InputError, match="counter has no templates, and none can be derived: it has no Table"):
        sandbox.load("generated/train?only=counter", apps=[Counter])


def test_an_imported_api_trains_with_no_further_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert execute(["new-api", "billing", "--from", str(SAMPLES / "billing.yaml")]) == 0
    for split in ("train", "test"):
        flags = ["--plugin", "billing.py", "--only", "billing", "--split", split, "--count", "25"]
        assert execute(["generate", *flags, "--out", "billing.jsonl"]) == 0
        written = sandbox.load("billing.jsonl", apps=["billing.py"])
        called = {call.call for each in written for turn in each.spec.turns for call in turn.gold}
        assert called >= {"listCustomers", "listInvoices", "createCustomer", "updateCustomer", "deleteCustomer"}
        assert [found for found in map(Audit(written), range(3)) if found.failures] == []


def test_a_tool_whose_name_gives_no_order_is_left_out(tmp_path):
    path = tmp_path / "garden.py"
    source = (SAMPLES / "garden.py").read_text()
    path.write_text(source.replace("def water_plant", "def hydration_v2_hook").replace("Water one plant.", "Internal."))
    assert sandbox.load("generated/train?only=garden", apps=[path]).catalog.derived["garden"].unused == [
        "hydration_v2_hook"
    ]


def test_gold_asks_which_row_before_it_looks_under_that_rows_parent():
    for episode in stream("tracker", "template=tracker.deleteTask&pattern=missing_parameter&turns=1")[:4]:
        steps = episode.turns("official")[0].gold
        asked = next(at for at, step in enumerate(steps) if isinstance(step, str))
        assert {call.name for step in steps[:asked] for call in step} <= {"listProjects"}
