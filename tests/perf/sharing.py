"""Work that is done once, however many steps, episodes or rollouts rest on it. For each figure, 1 is ideal."""

import json
import tempfile
from pathlib import Path

from timing import ratio, seconds

import sandbox

ROWS, EPISODES, GROUP = 50_000, 20, 8
ORDERS = f"CREATE TABLE orders (id INTEGER PRIMARY KEY, amount); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS}) INSERT INTO orders SELECT i, i FROM n"
ONE_MORE = {"contacts": {"contacts": [{"id": "new", "name": "Noor Haddad", "phone": "+19715550100"}]}}


def _read_after_a_large_update():
    """Under the progress reward, beside the same read after an update of one row."""
    zero = "UPDATE orders SET amount = 0 WHERE id <= {}".format
    turn = {"user": "Zero two orders.", "gold": [{"call": "execute_sql", "with": {"sql": zero(2)}}], "budget": 200}
    episodes = sandbox.load(
        {"id": "e", "apps": ["sql"], "world": {"sql": {"database": {"script": ORDERS}}}, "turns": [turn]}
    )

    def side(rows):
        env = sandbox.make(episodes, reward="progress")
        env.reset()
        env.step({"name": "execute_sql", "arguments": {"sql": zero(rows)}})
        assert len(env.changes()) == rows

        def read(_):
            (message,) = env.step({"name": "query_sql", "arguments": {"sql": "SELECT 1"}})[0]["messages"]
            assert "rows" in json.loads(message["content"])

        return (read,)

    return ratio(side(ROWS), side(1))


def _episodes_on_one_table(folder, world):
    """Beside loading one such episode. The CSV is written again each time, so that it is read again."""

    def side(count):
        path = folder / f"{count}.jsonl"
        episode = {"format": 1, "apps": ["contacts"], "world": world, "turns": [{"user": "Hi", "restraint": "decline"}]}
        path.write_text("".join(json.dumps({"id": f"e{at}", **episode}) + "\n" for at in range(count)))
        return lambda _: sandbox.load(path), lambda: (folder / "people.csv").write_text(people)

    people = "id,name,phone\n" + "".join(f"p{at},Person {at},+1971{at:07}\n" for at in range(5000))
    (folder / "people.yaml").write_text("format: 1\ncontacts: {contacts: people.csv}\n")
    return ratio(side(EPISODES), side(1), rounds=5)


def _group_of_rollouts():
    """Resetting an env for each rollout on a new generated episode, beside the first of those resets."""
    envs = [sandbox.make("generated/train") for _ in range(GROUP)]
    costs = [[seconds(lambda _, env=env, seed=seed: env.reset(seed=seed)) for env in envs] for seed in range(120)]
    warm = costs[60:]  # the first episodes import their apps
    return sum(map(sum, warm)) / sum(first for first, *_ in warm)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return {
            f"read_after_{ROWS}_row_update": _read_after_a_large_update(),
            f"{EPISODES}_episodes_on_a_csv": _episodes_on_one_table(folder, {"contacts": {"contacts": "people.csv"}}),
            f"{EPISODES}_episodes_over_a_fixture": _episodes_on_one_table(folder, ["people.yaml", ONE_MORE]),
            f"group_of_{GROUP}_rollouts": _group_of_rollouts(),
        }
