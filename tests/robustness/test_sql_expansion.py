"""SQL that would grow without bound while it is compiled is refused, and real analytical SQL is not."""

import json
import sqlite3
from contextlib import closing

import pytest

import sandbox

LEVELS = 22  # seconds and gigabytes without the bound, yet not enough to take a machine down


def chain(step, first="SELECT id AS x FROM orders", last="SELECT * FROM {}", columns="", levels=LEVELS):
    ctes = [f"c0{columns} AS ({first})", *(f"c{n + 1}{columns} AS ({step.format(f'c{n}')})" for n in range(levels))]
    return f"WITH {', '.join(ctes)} {last.format(f'c{levels}')}"


def nested(step, core, levels):
    for _ in range(levels):
        core = step.format(core)
    return core


def views(step, levels=LEVELS):
    made = (f"CREATE VIEW v{n + 1} AS {step.format(f'v{n}')};" for n in range(levels))
    return f"CREATE VIEW v0 AS SELECT id AS x FROM orders; {' '.join(made)}"


DOUBLE = "SELECT x + x AS x FROM {}"
GROWING = {
    "ctes": chain(DOUBLE),
    "ctes in reverse": f"WITH {', '.join(f'c{n} AS (SELECT x + x x FROM c{n + 1})' for n in range(LEVELS))}, c{LEVELS} AS (SELECT id x FROM orders) SELECT * FROM c0",
    "subqueries": nested("SELECT x+x+x+x+x AS x FROM ({})", "SELECT id AS x FROM orders", 10),
    "bracketed joins": chain("SELECT x + x AS x FROM (({}) JOIN (SELECT 1))"),
    "column lists": chain("SELECT x + x FROM {}", columns="(x)"),
    "quoted names": chain("SELECT [a\"b] + `a\"b` AS 'a\"b' FROM '{}'", 'SELECT id AS "a""b" FROM orders'),
    "odd names": chain("SELECT a$€ + a$€ AS a$€ FROM {}", "SELECT id AS a$€ FROM orders"),
    "repeated names": chain('SELECT 1 AS x, "x:1" + "x:1" AS x FROM {}', "SELECT 1 AS x, id AS x FROM orders"),
    "stars": chain("SELECT * FROM (SELECT x + x AS x FROM {})"),
    "unions": chain("SELECT 1 AS x FROM orders UNION ALL SELECT x + x FROM {}"),
    "self joins": chain("SELECT 1 AS x FROM {0} a, {0} b"),
    "scalar subqueries": chain("SELECT (SELECT x FROM {0}) + (SELECT x FROM {0}) AS x"),
    "between": chain("SELECT id AS x FROM orders WHERE (SELECT x FROM {}) BETWEEN id AND 2", levels=18),
    "row values": chain("SELECT id AS x FROM orders WHERE (id, status) IN (SELECT x, 1 FROM {})", levels=18),
    "in a table": chain("SELECT 1 AS x WHERE 1 IN {0} AND 2 IN {0}"),
    "aliases": f"SELECT coalesce({'id,' * 100}id) + {'+'.join(['abs(id)'] * 400)} AS a FROM orders WHERE 1 IN ({'a,' * 9000}a)",
    "in a write": chain(DOUBLE, last="UPDATE orders SET id = id WHERE id IN (SELECT x FROM {})"),
    "views": views(DOUBLE),
    "views used at once": views("SELECT x + x AS x FROM main.{}") + f"SELECT * FROM v{LEVELS}; DROP VIEW v0",
    "a trigger": f"CREATE TRIGGER t AFTER DELETE ON orders BEGIN {chain(DOUBLE)}; END",
    "generated columns": f"CREATE TABLE g (a{LEVELS}, {', '.join(f'a{n} AS (a{n + 1} + a{n + 1})' for n in range(LEVELS))})",
    "many statements": ";".join([chain(DOUBLE, levels=13)] * 60),
    "brackets": f"SELECT {'(' * 5000}1{')' * 5000}",
}
REAL = {
    "a pipeline": chain(
        "SELECT *, CASE WHEN x > 5 AND status <> 'new' THEN round(x * 1.2, 2) ELSE coalesce(x, 0) END FROM {} WHERE x > 0",
        "SELECT id AS x, status FROM orders",
        levels=30,
    ),
    "cohorts": """
        WITH RECURSIVE months(m) AS (SELECT '2030-01-01' UNION ALL SELECT date(m, '+1 month') FROM months WHERE m < '2031-03'),
        sales AS (SELECT o.id, o.customer_id, o.status, t.total AS "Order Total" FROM orders o JOIN order_totals t ON t.order_id = o.id),
        kinds AS (SELECT * FROM sales WHERE status = 'paid' UNION ALL SELECT * FROM sales WHERE status = 'shipped' UNION ALL SELECT * FROM sales),
        spend AS (SELECT customer_id, sum("Order Total") AS spent, count(*) n FROM kinds GROUP BY 1),
        ranked AS (SELECT *, rank() OVER w AS place, spent - lag(spent) OVER w AS gap, ntile(4) OVER w q FROM spend WINDOW w AS (ORDER BY spent DESC)),
        stats AS (SELECT avg(spent) mean, avg(spent * spent) - avg(spent) * avg(spent) AS variance FROM ranked),
        scored AS (SELECT r.*, (spent - mean) * (spent - mean) / nullif(variance, 0) AS z FROM ranked r, stats)
        SELECT a.customer_id, CASE WHEN a.z > 4 THEN 'high' WHEN a.z > 1 THEN 'middle' ELSE 'low' END AS band, a.z - b.z,
          (SELECT count(*) FROM scored c WHERE c.z > a.z), (SELECT count(*) FROM months)
        FROM scored a LEFT JOIN scored b ON b.place = a.place + 1 WHERE a.spent > (SELECT mean / 9 FROM stats) ORDER BY 2, 1""",
    "a long list": f"SELECT id FROM orders WHERE id IN ({', '.join(map(str, range(1, 14000, 2)))})",
    "a long union": " UNION ALL ".join(f"SELECT {n} AS n, count(*) FROM order_totals" for n in range(300)),
    "layers of views": views("SELECT x + 1 AS x FROM {} WHERE x > 0", 30) + "SELECT * FROM v30",
    "generated columns": "CREATE TABLE g (a, b AS (a * 2), c AS (b + b)); INSERT INTO g VALUES (1); SELECT c FROM g",
}


def world(folder, world):
    path = folder / "episode.json"
    path.write_text(json.dumps({"format": 1, "id": "sql", "apps": ["sql"], "world": world, "turns": [{"user": "Hi"}]}))
    env = sandbox.make(path)
    env.reset(seed=0)
    return env


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    return world(tmp_path_factory.mktemp("sql"), "company")


def execute(env, sql):
    return json.loads(env.step({"name": "execute_sql", "arguments": {"sql": sql}})[0]["messages"][0]["content"])


@pytest.mark.parametrize("name", GROWING)
def test_sql_that_multiplies_is_refused_and_leaves_the_database_usable(company, name):
    env = company.fork()
    assert "too complex" in execute(env, GROWING[name])["error"]["message"]
    assert execute(env, "SELECT count(*) AS n FROM order_totals")["rows"][0]["n"] > 0


@pytest.mark.parametrize("name", REAL)
def test_analytical_sql_runs(company, name):
    assert execute(company.fork(), REAL[name]).get("rows")


def test_a_view_from_an_earlier_call_counts_where_it_is_used(company):
    env = company.fork()
    assert "error" not in execute(env, views(DOUBLE, 12))
    assert "too complex" in execute(env.fork(), f"SELECT {'+'.join('x' * 200)} FROM V12")["error"]["message"]


def test_a_world_whose_views_multiply_is_refused(tmp_path):
    script = f"CREATE TABLE orders (id); {views(DOUBLE)}"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(script)
    for source in ("shop.db", {"script": script}):
        with pytest.raises(sandbox.InputError, match="too complex"):
            world(tmp_path, {"sql": {"database": source}})
