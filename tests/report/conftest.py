import json
from dataclasses import replace

import pytest

import sandbox
from sandbox.cli import execute
from sandbox.rollout import Rollout, Settings
from sandbox.runs.record import Header, Outage, record_of
from sandbox.runs.store import writing

PLUGIN = '''
from sandbox import App, Id, Row, Table, tool

class Jar(Row):
    id: Id
    label: str
    grams: int

class Pantry(App):
    name = "pantry"
    jars: Table[Jar]

    @tool
    def add_jar(self, label: str, grams: int) -> Jar:
        """Put a jar on the shelf."""
        return self.jars.add(label=label, grams=grams)

    @tool(read_only=True)
    def list_jars(self) -> list[Jar]:
        """List every jar."""
        return list(self.jars)
'''


def _episode(name, pattern):
    turns = [
        {
            "user": f"Add 500 grams of {label}.",
            "gold": [{"call": "add_jar", "with": {"label": label, "grams": 500}}],
            "reply": "It is on the shelf.",
        }
        for label in (name, "salt")
    ]
    return {"format": 1, "id": name, "apps": ["pantry"], "patterns": [pattern], "turns": turns}


@pytest.fixture(scope="session")
def pantry(tmp_path_factory):
    """Four episodes of two turns, by id."""
    folder = tmp_path_factory.mktemp("pantry")
    (folder / "pantry.py").write_text(PLUGIN)
    names = {"rice": "grain", "oats": "grain", "tea": "drink", "cocoa": "drink"}
    (folder / "pantry.jsonl").write_text("\n".join(json.dumps(_episode(*each)) for each in names.items()))
    return {each.id: each for each in sandbox.load(folder / "pantry.jsonl", apps=[folder / "pantry.py"])}


@pytest.fixture
def played(pantry):
    def play(name, *actions, outage=None, noise="clean"):
        """Take these actions. Then meet the outage, or else finish the turn and follow gold."""
        rollout = Rollout(pantry[name], Settings(noise=noise))
        for action in actions:
            rollout.step(action)
        if not outage:
            if rollout.trace.taken:
                rollout.step("Done.")
            rollout.follow_gold()
        record = replace(record_of(rollout), position=list(pantry).index(name))
        return replace(record, outage=outage and Outage(*outage))

    return play


@pytest.fixture
def graded():
    def regrade(record, **first_turn):
        """Give a record's first turn another verdict."""
        verdict = record.outcome.verdict
        turns = (verdict.turns[0]._replace(**first_turn), *verdict.turns[1:])
        failures = tuple(failure for turn in turns for failure in turn.failures)
        verdict = replace(verdict, turns=turns, failures=failures, passed=not failures)
        return replace(record, outcome=replace(record.outcome, verdict=verdict))

    return regrade


@pytest.fixture
def stored(tmp_path):
    def store(file, records, name="scripted", planned=None, **settings):
        path = tmp_path / f"{file}.sqlite"
        with writing(path, Header(name, {"agent": name, **settings}, planned or len(records))) as run:
            run.add(records)
        return path

    return store


@pytest.fixture
def mixed(played, stored):
    """A run with a pass, a wrong value, a missing call and an outage."""
    wrong = {"name": "add_jar", "arguments": {"label": "oats", "grams": 50}}
    lost = played("cocoa", outage=("rate_limit", "429 from the endpoint"))
    return stored("mixed", [played("rice"), played("oats", wrong), played("tea", "Kettle is on."), lost], "careless")


@pytest.fixture
def perfect(pantry, played, stored):
    return stored("perfect", [played(name) for name in pantry], "gold")


@pytest.fixture
def report(capsys):
    def write(*arguments):
        assert execute(["report", *map(str, arguments), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return write
