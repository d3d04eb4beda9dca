"""Random and malformed actions through `env.step`: python tests/robustness/actions.py COUNT [SEED] [SUITE]

It prints what came of them as JSON. A fault is an exception, a slow step, a reply that is not UTF-8 JSON, or a failed
call that changed the world.
"""

import faulthandler
import json
import sys
import time
import traceback
from collections import Counter
from random import Random

import sandbox

SLOW_SECONDS = 5
TEXTS = (
    *(
        "",
        " ",
        "\n",
        "\0",
        "a\0b",
        "é",
        "İß",
        "ǅ",
        "٣",
        "²",
        "½",
        "😀",
        "中文",
        "\u202e",
        "\ufeff",
        "'",
        '"',
        "\\",
        "%",
        "*",
        "(",
        "[",
    ),
    *(
        "-1",
        "0",
        "1e999",
        "NaN",
        "null",
        "9" * 5000,
        "x" * 300,
        "a " * 3000,
        ".",
        "..",
        "/",
        "~",
        "../..",
        "/a/../b",
        "{0}",
        "${a}",
    ),
    *(
        "0001-01-01",
        "9999-12-31",
        "1900-01-01",
        "2200-12-31",
        "2031-02-30",
        "2200-12-31T23:59",
        "1900-01-01T00:00+14:00",
    ),
    *(
        "2031-03-09T02:30",
        "2031-03-04",
        "2031-03-06",
        "2031-03-05T15:00",
        "2031-03-05T16:00Z",
        "07:30",
        "23:59:59.999999",
        "07:30+02:00",
    ),
    *(
        "America/New_York",
        "Etc",
        "a@b.co",
        "+15035550199",
        "(a+)+$",
        "SELECT 1",
        "; DROP TABLE orders",
        "https://a.example/[",
    ),
)
NUMBERS = (0, 1, 1, 2, 2, 3, 5, 10, 30, 100, -1, 0.5, 12.34, 0.001, -0.0, 5e-324, 1e308, -1e308, 2**31, 2**63, 10**99)
BROKEN = ("\ud800", "a\udfff", float("nan"), float("inf"), 10**5000, b"x", {1: 2}, {1}, object(), 1j)
SHAPES = (None, True, [], {}, [None], [[]], {"": {}}, {"$ref": "a"})
REPLIES = (
    "Done.",
    "Which one?",
    "Answer: yes",
    "<answer>",
    "",
    "1, 2 or 3",
    "٣ ²",
    "99:99 13/13/13 0月0日",
    "\ud800",
    "\0",
    "-$1,000.5e9",
)
WRAPPERS = ("<tool_call>{}</tool_call>", "```json\n{}\n```", "[TOOL_CALLS][{}]", "<think>{}", "<|python_tag|>{}", "{}")


class Agent:
    """Shapes calls by the tools' schemas, with values that it has seen, so that many get past validation."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.seen = {}
        self.gold = []

    def read(self, value, key=""):
        if isinstance(value, dict):
            for name, part in value.items():
                self.read(part, name)
        elif isinstance(value, list):
            for part in value[:10]:
                self.read(part, key)
        elif value is not None and len(str(value)) < 1000:
            for name in (key, ""):
                self.seen[name] = [*self.seen.get(name, ())[-40:], value]

    def act(self, tools, gold):
        pick, chance = self.random.choice, self.random.random()
        calls = [gold] if isinstance(gold, dict) else gold if isinstance(gold, list) else []
        self.gold = [*self.gold[-20:], *calls]
        self.read([call["arguments"] for call in calls])
        if chance < 0.12:
            return gold
        if chance < 0.18:
            return " ".join(
                str(pick(self.seen.get("", TEXTS)) if self.random.random() < 0.5 else pick(REPLIES)) for _ in range(3)
            )
        if chance < 0.20:
            return pick(
                (
                    *BROKEN,
                    *SHAPES,
                    *REPLIES,
                    {"role": "assistant", "tool_calls": [pick(SHAPES)], "content": pick(BROKEN)},
                )
            )
        if chance < 0.24:
            return [self.call(tools) for _ in range(self.random.randrange(4))]
        call = self.call(tools)
        if chance < 0.32:
            try:
                text = pick(WRAPPERS).format(json.dumps(call))
            except (TypeError, ValueError):
                return call
            return self.spoiled(text) if chance < 0.28 else text
        return call

    def call(self, tools):
        random = self.random
        tool = random.choice(tools)["function"] if tools else {"name": "none"}
        if self.gold and random.random() < 0.3:
            base = random.choice(self.gold)
            tool = next((each["function"] for each in tools if each["function"]["name"] == base["name"]), tool)
            fresh = self.value(tool.get("parameters") or {"type": "object"}, "", sure=True)
            changed = {name: value for name, value in fresh.items() if random.random() < 0.4}
            return {"name": tool["name"], "arguments": base["arguments"] | changed}
        name = tool["name"] if random.random() < 0.99 else random.choice((*TEXTS, *BROKEN))
        return {"name": name, "arguments": self.value(tool.get("parameters") or {"type": "object"}, "")}

    def value(self, schema, key, sure=False):
        random, pick = self.random, self.random.choice
        if not sure and random.random() < 0.03:
            return pick(pick((BROKEN, SHAPES, NUMBERS, TEXTS)))
        schema = pick(schema["anyOf"]) if "anyOf" in schema else schema
        kind = schema.get("type")
        if "enum" in schema:
            return pick(schema["enum"])
        if kind in ("object", "dict"):
            fields = schema.get("properties", {str(pick(self.seen.get("", TEXTS))): {}} if key else {})
            wanted = (name for name in fields if name in schema.get("required", ()) or random.random() < 0.4)
            return {name: self.value(fields[name], name) for name in wanted}
        if kind == "array":
            return [self.value(schema.get("items", {}), key.removesuffix("s")) for _ in range(pick((0, 1, 1, 2, 3)))]
        if kind == "boolean":
            return random.random() < 0.5
        if kind in ("integer", "number", "float"):
            return pick((*NUMBERS, *(schema[edge] for edge in ("minimum", "maximum") * 4 if edge in schema)))
        known = self.seen.get(key if random.random() < 0.6 else "") or self.seen.get("id" if "id" in key else "")
        if not known or random.random() < 0.25:
            return pick(TEXTS)
        text = str(pick(known))
        return self.spoiled(text) if random.random() < 0.1 else text

    def spoiled(self, text):
        at = self.random.randrange(len(text) + 1)
        return text[:at] + self.random.choice(TEXTS) + text[at + self.random.choice((0, 1, 5, 10_000)) :]


def checked_step(env, action, counts):
    world = env._rollout.world
    before, start = world.changes(), time.process_time()
    observation, reward, terminated, truncated, _ = env.step(action)
    assert time.process_time() - start < SLOW_SECONDS, "a slow step"
    assert -1 <= reward <= 1, "a reward out of range"
    json.dumps(observation["messages"], ensure_ascii=False).encode()
    results = env._rollout.trace.steps[-1].results
    counts.update(result.error or "ran" for result in results)
    counts["no call"] += not results
    # BFCL's own classes keep what a call did before it failed, and its rules require that.
    if all(result.error for result in results) and not env._rollout.episode.suite.startswith("bfcl"):
        assert world.changes() == before, "a failed call changed the world"
    return observation, terminated or truncated


def run(count, seed=0, suite="core"):
    episodes = sandbox.load(suite)
    random, counts, faults, tools_run = Random(seed), Counter(), {}, set()
    while counts["actions"] < count:
        noise = random.choice(("clean",) * 16 + ("slight", "medium", "heavy", "union"))
        options = {"faults": random.choice((0, 0, 0.1)), "distractors": random.choice((0,) * 9 + (2,))}
        env = sandbox.make(episodes, reward=random.choice(("outcome", "progress")), noise=noise, **options)
        observation, info = env.reset(seed=random.getrandbits(31))
        agent, forks, tools = Agent(random.random()), [], list(observation["tools"])
        faulthandler.dump_traceback_later(300, exit=True)
        for _ in range(min(150, count - counts["actions"])):
            if random.random() < 0.3:
                forks.append(env.fork())
            action = agent.act(tools, env.gold())
            counts["actions"] += 1
            try:
                observation, done = checked_step(env, action, counts)
                if done and random.random() < 0.2:
                    json.dumps(
                        [env.conversation()["messages"], str(env.verdict())], ensure_ascii=False, allow_nan=False
                    ).encode()
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                notes = getattr(error, "__notes__", "")
                faults.setdefault(f"{place.filename}:{place.lineno}", f"{info['episode']}: {error!r:.200} {notes}")
                break
            step = env._rollout.trace.steps[-1]
            tools_run.update(
                call.name for call, result in zip(step.calls, step.results, strict=False) if not result.error
            )
            for message in observation["messages"]:
                if message["role"] == "user":
                    tools = list(observation["tools"])
                elif message["content"].startswith(("{", "[")) and suite.partition("/")[0] != "bfcl":
                    result = json.loads(message["content"])
                    agent.read(None if "error" in result else result)
            if done:
                if not forks:
                    break
                env = random.choice(forks).fork()
    faulthandler.cancel_dump_traceback_later()
    return {"counts": counts, "tools that succeeded": len(tools_run), "faults": faults}


if __name__ == "__main__":
    count, seed, suite = [*sys.argv[1:], *("0", "core")[len(sys.argv) - 2 :]]
    print(json.dumps(run(int(count), int(seed), suite), indent=1))
