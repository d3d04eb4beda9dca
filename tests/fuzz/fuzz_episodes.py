"""Fuzz the episode loader with atheris: python tests/fuzz/fuzz_episodes.py -max_total_time=120

The bytes choose edits to a valid episode and its fixture, since raw bytes would seldom get past the schema.
"""

import copy
import json
import sys
import tempfile
from functools import partial
from importlib.resources import files
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sandbox.episode", "sandbox.world", "sandbox.episode_files", "sandbox.apis"]):
    import sandbox

    sandbox.load("core")  # the loader and the apps are imported on first use

CORE = [
    each.data
    for path in sorted(Path(str(files("sandbox.episodes")), "core").iterdir())
    for each in sandbox.read_documents(path)
]
PHONE = {
    path.stem: next(sandbox.read_documents(path)).data
    for path in sorted(Path(str(files("sandbox.fixtures")), "phone").glob("*.yaml"))
}
KEYS = (
    *(
        "$ref",
        "$value",
        "from",
        "$text",
        "has",
        "lacks",
        "$format",
        "$any",
        "$slot",
        "is",
        "csv",
        "dates",
        "script",
        "tables",
    ),
    *(
        "world",
        "now",
        "timezone",
        "hide",
        "answer",
        "rivals",
        "reply",
        "withhold",
        "offer",
        "after",
        "counts",
        "order",
        "fails",
        "as",
        "id",
    ),
)
VALUES = (
    *(
        None,
        True,
        False,
        0,
        -1,
        1.5,
        1e300,
        10**99,
        "",
        " ",
        "\0",
        ".",
        "..",
        "*",
        "é" * 200,
        "é",
        "²",
        "${",
        "${a.0}",
        [],
        {},
        [[]],
        [None],
        [{}],
    ),
    *(
        "9999d",
        "2200-12-31T23:59",
        "0000-00-00",
        "2031-03-04T99:99",
        "America",
        "phone",
        "company",
        "fixture.json",
        "t.csv",
        "sql",
        "a.b.c.d",
    ),
)


def places(value):
    """Yield every container and key inside a value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def fuzz(folder, data):
    source = atheris.FuzzedDataProvider(data)
    episode = copy.deepcopy(source.PickValueInList(CORE))
    app = source.PickValueInList(episode["apps"])
    fixture = {"format": 1, app: copy.deepcopy(PHONE.get(app, {"database": {"tables": {"t": [{"id": 1}]}}}))}
    target = fixture if source.ConsumeIntInRange(0, 2) == 1 else episode
    if target is fixture:
        episode["world"] = [episode.get("world", {}), "fixture.json"][source.ConsumeBool() :]
    for _ in range(source.ConsumeIntInRange(1, 3)):
        found = list(places(target))
        holder, key = source.PickValueInList(found)
        other, other_key = source.PickValueInList(found)
        value = copy.deepcopy(other[other_key] if source.ConsumeBool() else source.PickValueInList(list(VALUES)))
        edit, name = source.ConsumeIntInRange(0, 5), source.PickValueInList(list(KEYS))
        if edit == 0 and len(target) > 1:
            del holder[key]
        elif edit == 1 and isinstance(holder, dict):
            holder[name] = value
        else:
            holder[key] = {2: {name: value}, 3: [holder[key], value], 4: {name: holder[key]}}.get(edit, value)
    # Fixtures are cached by time and size, and two runs can share both.
    name = f"{hash(json.dumps(fixture))}.json"
    (folder / name).write_text(json.dumps(fixture))
    (folder / "episode.json").write_text(json.dumps(episode).replace("fixture.json", name))
    try:
        sandbox.load(folder / "episode.json")
    except sandbox.InputError:
        pass
    finally:
        (folder / name).unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "t.csv").write_text("id,name\n1,a\n")
        atheris.Setup(sys.argv, partial(fuzz, Path(scratch)))
        atheris.Fuzz()
