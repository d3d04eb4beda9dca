"""Goes past each limit under a cap on memory and processor time, and prints each refusal: excess.py [all]"""

import gzip
import json
import resource
import sys
import tempfile
from functools import reduce
from pathlib import Path

import sandbox
from sandbox import limits

MEMORY, SECONDS = 400 << 20, 30
HEAD = "format: 1\nid: a\napps: [files, sql]\n"
BIG = HEAD + f"world: {{files: {{entries: [{{path: /a, text: {'a' * 19_000}}}]}}}}\n"
READ = "{call: read_file, with: {path: /a}, as: a}"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


class Echo(sandbox.App):
    @sandbox.tool(read_only=True)
    def repeat(self, times: int) -> str:
        """Repeat a letter."""
        return "a" * times


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def turn(*gold, more=""):
    return f"turns: [{{user: Hi, {more} gold: [{', '.join(gold)}]}}]"


def writing(text):
    return f"{{call: write_file, with: {{path: /b, text: {text}}}}}"


def actions():
    sql = {
        "sql work": ENDLESS + "SELECT count(*) FROM n",
        "sql value": "WITH RECURSIVE n(s) AS (SELECT 'a' UNION ALL SELECT s || s FROM n) SELECT max(s) FROM n",
        "sql growth": f"CREATE TABLE t AS {ENDLESS} SELECT zeroblob(900) FROM n",
        "sql compiling": f"WITH c0(x) AS (SELECT random()), {', '.join(f'c{n + 1}(x) AS (SELECT x + x FROM c{n})' for n in range(60))} SELECT * FROM c60",
    }
    yield from ((name, [call("execute_sql", sql=text)]) for name, text in sql.items())
    yield "characters", ["a" * (10 * limits.ACTION_CHARACTERS)]
    yield "values", [call("repeat", times=reduce(lambda part, _: [part] * 10, range(20), 0))]
    yield "calls", [[call("repeat", times=1)] * 1_000_000]
    yield (
        "nesting",
        ['<tool_call>{"name": "repeat", "arguments": {"times": ' + "[" * 500_000 + "]" * 500_000 + "}}</tool_call>"],
    )
    yield "digits", ['<tool_call>{"name": "repeat", "arguments": {"times": ' + "9" * 1_000_000 + "}}</tool_call>"]
    yield "result", [call("repeat", times=limits.RESULT_CHARACTERS)]
    yield "quota", [call("write_file", path=f"/{n}", text="a" * 1_000_000) for n in range(2)]
    yield "grep", [call("write_file", path="/a", text="a" * 1_000_000), call("grep_files", pattern="(a{1,30}){1,30}b")]


def episodes(folder):
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(20))
    yield "aliases", f"a0: &a0 ha\n{laughs}"
    yield "file nesting", "[" * 100_000
    yield "code", HEAD + f"turns: !!python/object/apply:os.mkdir [{folder}/ran]"
    yield "$format", BIG + turn(READ, writing(f"{{$format: '{'${a}' * 100_000}'}}"))
    yield "$ref", BIG + turn(READ, writing(f"[{'{$ref: a},' * 20_000}]"))
    yield (
        "$slot",
        HEAD
        + turn(
            writing(f"[{'{$slot: s},' * 9000}]"), more=f"withhold: [{{slot: s, say: s, value: [{'1,' * 20_000}]}}],"
        ),
    )
    yield "$any", HEAD + turn(*[writing("{$any: [a, b]}")] * 60)
    yield "gold", BIG + turn(READ, writing(f"{{$format: '{'${a}' * 150}'}}"))


def refusals(folder):
    path = folder / "a.yaml"
    path.write_text("format: 1\nid: a\napps: [files, sql, echo]\nworld: {files: {disk: {quota: 1500000}}}\n" + turn())
    env = sandbox.make(path, apps=[Echo])
    for name, steps in actions():
        env.reset(seed=0)
        yield name, [env.step(step) for step in steps][-1][0]["messages"][0]["content"][:300]
    for name, text in episodes(folder):
        path.write_text(text)
        yield name, refusal(path)
    assert not (folder / "ran").exists()
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    yield "file size", refusal(path)
    if sys.argv[1:]:
        path.write_bytes(gzip.compress(b" " * (1 << 20)) * 5000)
        yield "packed file size", refusal(path)


def refusal(path):
    try:
        return f"loaded {sandbox.load(path)}"
    except sandbox.InputError as error:
        return str(error)


if __name__ == "__main__":
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + MEMORY + limits.FILE_BYTES * bool(sys.argv[1:]),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(dict(refusals(Path(scratch))), indent=1))
