"""What a release promises, as data. `python pins.py`, run with that release installed, writes `pins.json`."""

import contextlib
import hashlib
import inspect
import io
import json
import pkgutil
import re
import tempfile
from pathlib import Path

import sandbox
from sandbox.cli import COMMANDS, execute

HERE = Path(__file__).parent
SUITES = {"core": "core", "generated": str(HERE / "generated.jsonl.gz")}
DOCUMENTED = {
    "sandbox.apis.wallet": "Wallet",
    "sandbox.fixtures.fake": "fake_world",
    "sandbox.generate.template": "Request Slot Stage Value WEEKDAYS derive either filled template text",
    "sandbox.integrations.demonstrations": "demonstrations",
    "sandbox.integrations.tokens": "Chat Generated Segment TokenRollout play",
    "sandbox.integrations.trl": "Tasks sft_dataset",
    "sandbox.testing": "check_app",
    "sandbox": " ".join(sandbox.__all__),
}


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()):
        execute(arguments)
    return out.getvalue()


def parameters(thing):
    """Return the names that a call takes, with `*` before each that can only be given by name."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return ["*" * (each.kind is each.KEYWORD_ONLY) + each.name for each in found]


def members(thing):
    own = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("sandbox")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    return sorted(name for name in names if not name.startswith(("_", "model_")))


def describe(path):
    thing = pkgutil.resolve_name(path)
    return {"parameters": parameters(thing), "members": members(thing)}


def flags(command):
    return sorted(set(re.findall(r"^│ [ *]{0,3}(?:[A-Z-]+ )?(--[a-z-]+)", printed(command, "--help"), re.MULTILINE)))


def tools():
    listed = json.loads(printed("tools", "--json"))["tools"]
    return {
        tool["name"]: {"parameters": list(tool["parameters"]["properties"]), "required": tool["parameters"]["required"]}
        for tool in listed
    }


def replayed(suite):
    """Return a digest of each conversation that `replay --out` writes."""
    with tempfile.TemporaryDirectory() as folder:
        printed("replay", SUITES[suite], "--out", f"{folder}/out.jsonl")
        lines = Path(folder, "out.jsonl").read_text(encoding="utf-8").splitlines()
    return {json.loads(line)["episode"]: hashlib.sha256(line.encode()).hexdigest()[:12] for line in lines}


def audited(suite, *options):
    """Return how often each cheat and variation applied, and how often it came out wrong."""
    metrics = json.loads(printed("audit", SUITES[suite], "--json", *options))["metrics"]
    rows = metrics["cheats"] | metrics["variations"]
    return {name: [row["applied"], row.get("passed", row.get("failed"))] for name, row in rows.items()}


if __name__ == "__main__":
    paths = [f"{module}:{name}" for module, names in DOCUMENTED.items() for name in names.split()]
    pins = {
        "names": {path: describe(path) for path in paths},
        "flags": {command: flags(command) for command in COMMANDS},
        "tools": tools(),
        "replay": {suite: replayed(suite) for suite in SUITES},
        "audit": {suite: audited(suite, "--limit", "25") for suite in SUITES},
    }
    sections = (
        f'"{title}": {{\n' + ",\n".join(f"  {json.dumps(key)}: {json.dumps(row)}" for key, row in rows.items()) + "\n}"
        for title, rows in pins.items()
    )
    (HERE / "pins.json").write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")
