"""Below the limits, cost follows the job. Each figure is the cost of a job ten times the size, so 10 is linear."""

import json
import tempfile
from pathlib import Path

from timing import ratio

import sandbox

DESK = Path(__file__).parent.parent / "samples/desk.py"
PEOPLE = [{"id": f"c{n}", "name": f"Name{n} Patel", "phone": f"+1503555{n:04}"} for n in range(60)]
LOOK_UP = {"call": "find_people", "as": "found"}
TABLES = "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, a, up REFERENCES t); CREATE TABLE u (id INTEGER PRIMARY KEY, a); INSERT INTO u VALUES (1, 1)"


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def write(folder, turn, apps=("desk",), world=None):
    world = world or {"desk": {"people": PEOPLE}}
    path = folder / f"{len(list(folder.iterdir()))}.json"
    path.write_text(
        json.dumps({"format": 1, "id": "a", "apps": apps, "world": world, "turns": [{"user": "Hi", **turn}]})
    )
    return path


def playing(path, *actions, **options):
    env = sandbox.make(path, apps=[DESK], **options)
    env.reset(seed=0)
    return lambda twin: [twin.step(action) for action in actions], env.fork


def replying(answer, right, filler):
    def job(folder, size):
        path = write(folder, {"gold": [LOOK_UP], "answer": answer})
        return playing(path, call("find_people"), f"{right} " + "".join(map(filler, range(size)))[:size])

    return job


def long_argument(folder, size):
    text = {"$text": "10 minutes late", "has": ["late", 10], "lacks": ["early"]}
    letter = {"call": "send_letter", "with": {"to": {"$ref": "found.items.0.phone"}, "text": text}}
    sent = call("send_letter", to=PEOPLE[0]["phone"], text="late 1, " * (size // 8))
    return playing(write(folder, {"gold": [LOOK_UP, letter]}), call("find_people"), sent, "Done.")


def unordered_values(folder, size):
    path = write(folder, {"gold": [{"call": "add_project", "with": {"title": "A"}}]})
    return playing(path, call("add_project", title="A", tags=[str(n) for n in range(size)]), "Done.")


def parallel_calls(folder, size):
    gold = [{"call": "add_task", "with": {"title": f"Task {n}"}} for n in range(size)]
    calls = [call("add_task", **each["with"]) for each in reversed(gold)]
    return playing(write(folder, {"gold": gold}), calls, "Done.", reward="progress")


def reworded_error(folder, size):
    return playing(write(folder, {}), call("delete_note", **{f"a.b_{n}": 1 for n in range(size)}), noise="union")


def look_alikes(before="", after="", up="NULL"):
    def job(folder, size):
        rows = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {size}) INSERT INTO t (a, up) SELECT 1, {{}} FROM n;"
        gold = [{"call": "execute_sql", "with": {"sql": rows.format("NULL")}}]
        path = write(folder, {"gold": gold}, ["sql"], {"sql": {"database": {"script": TABLES}}})
        return playing(path, call("execute_sql", sql=before.format(size // 2) + rows.format(up) + after), "Done.")

    return job


def file_text(folder, size):
    path = write(folder, {}, ["files"], {"files": {}})
    return playing(
        path,
        call("write_file", path="/a", text="aaaa aaaa\n" * (size // 10)),
        call("grep_files", pattern="(a+)+b"),
        "Done.",
    )


def sql_text(folder, size):
    sql = " UNION ALL ".join(f"SELECT (SELECT a + {n} FROM u) AS a" for n in range(size))
    return playing(write(folder, {}, ["sql"], {"sql": {"database": {"script": TABLES}}}), call("query_sql", sql=sql))


def csv_rows(folder, size):
    """The file is written before each load, or it would be read only once."""
    rows = "name;phone\n" + "".join(f"Name {n};{n}\n" for n in range(size))
    path = write(folder, {}, world={"desk": {"people": f"{size}.csv"}})
    return lambda _: sandbox.load(path, apps=[DESK]), lambda: (folder / f"{size}.csv").write_text(rows)


def turns_loaded(folder, size):
    turns = [
        {"user": f"Add the task Task {n}.", "gold": [{"call": "add_task", "with": {"title": f"Task {n}"}}]}
        for n in range(size)
    ]
    return (lambda _: sandbox.load({"id": "a", "apps": ["desk"], "turns": turns}, apps=[DESK]),)


SHIFT = "INSERT INTO t (id) VALUES ({}); DELETE FROM t;"
JOBS = {
    # Only the smaller reply is short enough to be taken apart just once, so these figures can be up to twice too high.
    "reply of words": (replying({"$ref": "found.items.0.name"}, "Name0 Patel", "no w{} ".format), 15_000),
    "reply of phone numbers": (
        replying({"$ref": "found.items.0.phone"}, "+15035550000", "(1) 555-{:04} ".format),
        15_000,
    ),
    "reply of numbers": (replying(60, "60", "x {} or 1; ".format), 15_000),
    "reply of digits": (replying(60, "60", lambda n: "1.,1"[n % 4]), 15_000),
    "reply of dates": (replying("2031-03-04T15:00", "2031-03-04T15:00", "{0}/{0} {0}:00 ".format), 15_000),
    "reply of answer fields": (replying(True, "", lambda n: "Answer: <answer>. "), 15_000),
    "long argument": (long_argument, 21_000),  # a shorter text is taken apart in the first round only
    "unordered values": (unordered_values, 2000),
    "parallel calls": (parallel_calls, 25),
    "reworded error": (reworded_error, 1000),
    "look-alike rows": (look_alikes(before=SHIFT), 300),
    "look-alikes and damage": (look_alikes(after="UPDATE u SET a = 2"), 300),
    "look-alikes wrongly linked": (look_alikes(up="nullif(i - 1, 0)"), 300),
    "file text": (file_text, 50_000),
    "sql text": (sql_text, 40),
    "csv rows": (csv_rows, 1000),
    "turns loaded": (turns_loaded, 200),
}


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        return {
            f"10x {name}": ratio(job(Path(scratch), 10 * size), job(Path(scratch), size), rounds=3)
            for name, (job, size) in JOBS.items()
        }
