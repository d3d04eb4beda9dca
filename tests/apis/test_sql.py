import json
import os
import pickle
import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox import InputError
from sandbox.checks.state import compare
from sandbox.fixtures.fake import fake_world

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(scope="module")
def company(device):
    return device("sql", data={"sql": {"database": "larkspur.sql"}}, folder=files("sandbox.fixtures") / "company")


@pytest.fixture
def db(company):
    return company.fork()


@pytest.fixture
def load(device, tmp_path):
    return lambda source: device("sql", data={"sql": {"database": source}}, folder=tmp_path)


def value(db, expression):
    return db.query_sql(sql=f"SELECT ({expression}) AS value")["rows"][0]["value"]


def differences(company, *scripts):
    worlds = [company.fork() for _ in scripts]
    for world, script in zip(worlds, scripts, strict=True):
        for statement in script.split("|"):
            world.execute_sql(sql=statement)
    return compare(*(each.world.changes() for each in worlds)).differences


def test_the_schema_can_be_inspected(db):
    tables = {table["name"]: table for table in db.list_tables()["tables"]}
    assert tables["order_totals"] == {"name": "order_totals", "type": "view", "columns": ["order_id", "total"]}
    assert "sqlite_sequence" not in tables
    assert "'cancelled'" in db.describe_table(table="ORDERS")["definition"]
    assert db.describe_table(table="orders")["row_count"] == 11
    assert "`list_tables`" in db.refused("describe_table", table="order")
    db.execute_sql(sql="DROP TABLE order_items")
    assert [table["name"] for table in db.list_tables()["tables"] if "error" in table] == ["order_totals"]


def test_structured_reads_join_filter_sort_and_page(db):
    found = db.select_rows(
        table="orders",
        columns=["orders.id", "customers.id", "name"],
        joins=[{"table": "customers", "left": "customer_id", "right": "id"}],
        where=[
            {"column": "name", "operator": "like", "value": "fern%"},
            {"column": "status", "operator": "in", "value": ["pending", "shipped"]},
        ],
        order_by=[{"column": "placed_on", "descending": True}],
        limit=1,
        offset=1,
    )
    assert found == {"rows": [{"id": 7068, "id_2": 312, "name": "Fernhollow Farms"}], "truncated": True}
    assert len(db.select_rows(table="customers", where=[{"column": "email", "value": None}])["rows"]) == 2


def test_structured_writes_treat_names_and_values_as_text(load):
    name, text = 'a`"b; --', "'); DROP TABLE t; --"
    db = load({"tables": {name: [{"id": 1, name: "x"}]}})
    assert db.insert_rows(table=name, rows=[{name: text}])["rows"] == [{"id": 2, name: text}]
    assert db.update_rows(table=name, values={name: "y"}, where=[{"column": name, "value": text}])["rows_changed"] == 1
    assert "no such column" in db.refused("delete_rows", table=name, where=[{"column": "typo", "value": "typo"}])
    assert db.delete_rows(table=name, where=[{"column": "id", "value": 1}])["rows"] == [{"id": 1, name: "x"}]
    assert "`where`" in db.refused("delete_rows", table=name, where=[])


def test_a_script_runs_whole_or_not_at_all(db):
    script = "UPDATE products SET stock = 1; CREATE TABLE t (a); INSERT INTO orders (customer_id) VALUES (1)"
    assert "number 3 of 3: FOREIGN KEY" in db.refused("execute_sql", sql=script)
    assert value(db, "SELECT stock FROM products WHERE id = 502") == 412
    assert db.execute_sql(sql="BEGIN; UPDATE customers SET city = 'a;b'; -- done;\nCOMMIT;") == {"rows_changed": 8}
    assert len(db.world.changes()) == 8


def test_a_deferred_foreign_key_is_a_refusal_too(load):
    db = load({"script": "CREATE TABLE t (id INTEGER PRIMARY KEY, up REFERENCES t DEFERRABLE INITIALLY DEFERRED)"})
    assert "FOREIGN KEY" in db.refused("execute_sql", sql="INSERT INTO t VALUES (1, 9)")


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH '{file}' AS other",
        "VACUUM INTO '{file}'",
        "SELECT load_extension('{file}')",
        "PRAGMA foreign_keys = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT * FROM dbstat",
        "COMMIT",
        "SAVEPOINT attempt",
        "CREATE TEMP TABLE t (a)",
        "CREATE TABLE temp.t (a)",
        "CREATE VIRTUAL TABLE t USING fts5(a)",
        "DROP TRIGGER sandbox_touched_INSERT_0",
        "UPDATE sqlite_sequence SET seq = 0",
        "DELETE FROM sqlite_master",
        "CREATE TABLE t (a TEXT PRIMARY KEY); INSERT INTO t VALUES (NULL)",
        "SELECT '\0'",
        "SELECT ?",
    ],
)
def test_sql_cannot_leave_its_database_or_its_transaction(db, tmp_path, sql):
    assert "SQL error" in db.refused("execute_sql", sql=sql.format(file=tmp_path / "out.db"))
    assert not list(tmp_path.iterdir())


def test_the_reading_tool_cannot_write(db):
    assert "only reads" in db.refused("query_sql", sql="DELETE FROM tickets RETURNING id")
    assert "only reads" in db.refused("query_sql", sql="DROP VIEW order_totals")
    assert "one statement" in db.refused("query_sql", sql="SELECT 1; SELECT 2")
    assert value(db, "SELECT sum(value) FROM json_each('[1, 2]')") == 3


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (ENDLESS + "SELECT max(i) FROM n", "too much work"),
        (ENDLESS + "INSERT INTO customers (name, city) SELECT i, i FROM n", "too much work"),
        (ENDLESS + "SELECT max(hex(zeroblob(50000 + i % 2))) FROM n", "too much work"),
        ("SELECT trim(hex(zeroblob(50000)), replace(hex(zeroblob(20000)), 0, 1) || 0)", "too much work"),
        (f"SELECT {('(b || 1)+' * 99 + '1, ') * 40}1 FROM (SELECT hex(zeroblob(60000)) AS b)", "too many expressions"),
        ("SELECT zeroblob(1e9)", "over 125,000 bytes"),
        ("SELECT randomblob(1e18)", "over 125,000 bytes"),
        ("SELECT printf('%.*c', 2000000000, 'x')", "over 125,000 bytes"),
    ],
    ids=lambda text: text[:40],
)
def test_work_and_size_are_bounded(db, sql, cause):
    assert cause in db.refused("execute_sql", sql=sql)
    db.execute_sql(sql="DELETE FROM tickets WHERE id = 903")
    assert [change.key for change in db.world.changes()] == [903]


def test_long_values_work_and_long_results_are_cut(db):
    db.execute_sql(sql=f"UPDATE products SET stock = stock + 1; UPDATE tickets SET subject = '{'x' * 30_000}'")
    assert value(db, "SELECT stock FROM products WHERE id = 502") == 413
    assert len(db.query_sql(sql="SELECT subject FROM tickets")["rows"]) == 3
    assert list(db.query_sql(sql=f"SELECT 1{' + 100' * 400}")["rows"][0].values()) == [40_001]
    endless = db.query_sql(sql=ENDLESS + "SELECT i FROM n")
    assert (len(endless["rows"]), endless["truncated"]) == (200, True)


def test_a_huge_result_is_refused_before_it_is_built(db):
    wide = f"SELECT {'b, ' * 99}b FROM (SELECT zeroblob(124000) AS b)"
    tracemalloc.start()
    assert "over 2,000,000 characters" in db.refused("execute_sql", sql=f"DELETE FROM tickets; {wide}; {wide}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
    assert db.world.changes() == []
    assert "over 2,000,000" in db.refused("execute_sql", sql="SELECT zeroblob(100000);" * 11)


@pytest.fixture(scope="module")
def tickets(device):
    """A dump of 5,000 short rows and one long one."""
    rows = "".join(f"({n}, 1, 'open', 'ticket {n}'), " for n in range(1, 5001))
    script = f"""CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO people VALUES (1, 'Ann');
    CREATE TABLE t (id INTEGER PRIMARY KEY, person REFERENCES people, status TEXT, body TEXT);
    CREATE TABLE notes (ticket REFERENCES t); CREATE VIEW padded AS SELECT hex(zeroblob(30000)) || id AS a FROM t;
    INSERT INTO t VALUES {rows} (9999, 1, 'open', 'refund {"y" * 100_000}');
    CREATE INDEX by_status ON t (status, person, id)"""
    return device("sql", data={"sql": {"database": {"script": script}}})


@pytest.mark.parametrize(
    ("sql", "result"),
    [
        ("SELECT count(*) AS n FROM t WHERE lower(body) LIKE '%refund%'", [{"n": 1}]),
        ("SELECT id FROM t ORDER BY length(body) DESC, body LIMIT 1", [{"id": 9999}]),
        ("SELECT name FROM t JOIN people p ON p.id = person WHERE body LIKE '%t%' GROUP BY 1", [{"name": "Ann"}]),
        ("UPDATE t SET status = 'closed', body = body || '.'", 5001),
        ("CREATE TABLE copy AS SELECT * FROM t; ALTER TABLE copy DROP status; DELETE FROM copy WHERE id > 9", 4992),
        ("DELETE FROM t WHERE body NOT LIKE 'refund%'", 5000),
    ],
)
def test_one_long_cell_does_not_make_a_pass_over_its_table_too_much_work(tickets, sql, result):
    answer = tickets.fork().execute_sql(sql=sql)
    assert answer.get("rows", answer["rows_changed"]) == result


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(upper(b.body) || a.id) FROM t a JOIN t b ON b.id = 9998 + a.person",
        "SELECT max(upper(a.body || b.id)) FROM t a CROSS JOIN t b WHERE a.id = 9999",
        "SELECT max((SELECT body FROM t WHERE id = 9999) || id) FROM t",
        f"SELECT max('{'x' * 40_000}' || ({'id + ' * 20}id)) FROM t",
        "SELECT max(a) FROM padded",
        ENDLESS + "SELECT max(body || i) FROM t, n WHERE id = 9999",
    ],
    ids=range(6),
)
def test_meeting_a_long_value_again_at_every_row_is_too_much_work(tickets, sql):
    assert "too much work" in tickets.fork().refused("query_sql", sql=sql)


AUTHORS = """CREATE TABLE author (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO author VALUES (1, 'Ann');
CREATE TABLE book (author REFERENCES author DEFERRABLE INITIALLY DEFERRED); INSERT INTO book VALUES (1);"""
REBUILD = """CREATE TABLE new (id INTEGER PRIMARY KEY, name TEXT NOT NULL); INSERT INTO new SELECT * FROM author;
DROP TABLE author; ALTER TABLE new RENAME TO author"""


def test_what_a_deferred_foreign_key_refuses_at_the_commit_is_refused_and_undone(load):
    assert "FOREIGN KEY" in load(None).refused("execute_sql", sql=AUTHORS + REBUILD)
    db = load({"script": AUTHORS})
    db.execute_sql(sql="INSERT INTO book VALUES (2); INSERT INTO author VALUES (2, 'Bo')")
    before = db.world.changes()
    assert "FOREIGN KEY" in db.refused("execute_sql", sql=REBUILD)
    assert (db.world.changes(), value(db, "SELECT count(*) FROM author")) == (before, 2)
    db.execute_sql(sql="ALTER TABLE author ADD born; DELETE FROM book")
    db.execute_sql(sql="DELETE FROM author")
    assert db.fork().select_rows(table="author") == {"rows": []}


def test_no_new_id_comes_from_the_machines_random_numbers(load):
    db = load({"script": "CREATE TABLE t (id INTEGER PRIMARY KEY); CREATE TABLE u (k TEXT PRIMARY KEY) WITHOUT ROWID"})
    assert "no room" in db.refused("execute_sql", sql=f"INSERT INTO t VALUES ({2**63 - 1}), (NULL) RETURNING id")
    db.execute_sql(sql=f"INSERT INTO u VALUES ('a'); INSERT INTO t VALUES (1); UPDATE t SET id = {2**63 - 1}")
    assert "no room" in db.refused("insert_rows", table="t", rows=[{"id": None}])


def test_the_database_cannot_grow_without_end(load):
    db = load({"script": "CREATE TABLE t (a)"})
    fill = {"sql": ENDLESS + "INSERT INTO t SELECT zeroblob(100000) FROM n LIMIT 200"}
    assert "database is full" in db.refused("execute_sql", **fill)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("CURRENT_TIMESTAMP", "2031-03-04 11:40:00"),
        ("date()", "2031-03-04"),
        ("date(CAST('NOW' AS BLOB), '-4 days')", "2031-02-28"),
        ("datetime('now', 'localtime')", "2031-03-04 11:40:00"),
        ("time('2031-07-01 09:00', 'utc')", "09:00:00"),
        ("strftime('%Y')", "2031"),
        ("date(NULL)", None),
        ("printf('%5.2f|%s', 1, 'a')", " 1.00|a"),
        ("0.1 + 0.2", 0.3),
        ("1e999", "inf"),
        ("x'00ff'", "x'00ff'"),
    ],
)
def test_values_are_json_and_time_is_the_worlds(db, expression, expected):
    assert value(db, expression) == expected


def test_random_numbers_ignore_reads_and_forks_but_differ_between_writes(db):
    draw = {"sql": "UPDATE departments SET name = hex(randomblob(4)) || random() WHERE id = 11 RETURNING name"}
    other = db.fork()
    value(other, "random()")
    other.execute_sql(sql="SELECT random()")
    first = db.execute_sql(**draw)
    assert other.execute_sql(**draw) == first
    assert db.fork().execute_sql(**draw) == db.execute_sql(**draw) != first


def test_random_numbers_do_not_depend_on_a_long_value_beside_them(db):
    short, long = (f"SELECT random(); SELECT random() AS r, length(zeroblob({n})) > 0 AS z" for n in (1, 9000))
    assert db.fork().execute_sql(sql=short) == db.fork().execute_sql(sql=long)


def order(customer, product):
    return (
        f"INSERT INTO orders (customer_id) VALUES ({customer})|"
        f"INSERT INTO order_items VALUES (last_insert_rowid(), {product}, 1)"
    )


def test_inserts_in_another_order_pair_up_and_crossed_links_do_not(company):
    gold = f"{order(305, 502)}|{order(312, 509)}"
    assert not differences(company, gold, f"{order(312, 509)}|{order(305, 502)}")
    assert differences(company, gold, f"{order(312, 502)}|{order(305, 509)}")


def test_rows_without_a_key_pair_up_by_content(load):
    db = load({"script": "CREATE TABLE log (line)"})
    assert not differences(db, "INSERT INTO log VALUES (1), (2)", "INSERT INTO log VALUES (2), (1)")
    assert differences(db, "INSERT INTO log VALUES (1), (2)", "INSERT INTO log VALUES (1), (1)")


def test_a_definition_may_be_spelled_otherwise_but_not_weakened(company):
    gold = "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT CHECK (a != ''), c INT REFERENCES customers (id))"
    same = "create table \"T\" (ID integer, c bigint, [a] varchar(9) check(a!=''), PRIMARY KEY (id), "
    assert not differences(company, gold, same + "FOREIGN KEY (c) REFERENCES customers)")
    assert differences(company, gold, gold.replace("CHECK (a != '')", ""))
    assert differences(company, gold, gold.replace("REFERENCES customers (id)", ""))


def test_a_new_column_is_one_change_and_a_detour_through_another_name_hides_nothing(db):
    db.execute_sql(sql="ALTER TABLE customers ADD COLUMN phone TEXT CHECK (phone != '')")
    db.execute_sql(sql="ALTER TABLE tickets RENAME TO t; DELETE FROM t WHERE id = 903; ALTER TABLE t RENAME TO tickets")
    assert [change.key for change in db.world.changes()] == ["table customers", 903]


def test_only_a_net_change_is_a_write(db):
    def wrote(sql):
        return db.world.call("execute_sql", {"sql": sql}).wrote

    assert not wrote("UPDATE products SET stock = stock; CREATE TABLE t (a); DROP TABLE t")
    assert wrote("UPDATE products SET stock = stock + 1")
    assert wrote("UPDATE products SET stock = stock - 1")
    assert db.world.changes() == []
    assert len(db.world.recent_changes()) == 7


SCHEMA = """CREATE TABLE a (id INTEGER PRIMARY KEY, v UNIQUE);
CREATE TABLE b (k TEXT PRIMARY KEY COLLATE NOCASE, v REFERENCES a ON DELETE CASCADE ON UPDATE CASCADE) WITHOUT ROWID;
INSERT INTO a VALUES (1, 1), (2, 2); INSERT INTO b VALUES ('x', 1), ('y', 2)"""
STATEMENTS = st.builds(
    str.format,
    st.sampled_from(
        [
            "INSERT INTO a VALUES ({0}, {1})",
            "REPLACE INTO a VALUES ({0}, {1})",
            "UPDATE OR REPLACE a SET id = {0} WHERE v = {1}",
            "UPDATE OR FAIL a SET v = {0}",
            "INSERT OR ROLLBACK INTO b VALUES ('k{0}', {1})",
            "UPDATE b SET k = upper(k) WHERE v = {0}",
            "DELETE FROM a WHERE id = {0}",
            "DELETE FROM b",
            "DROP TABLE a",
            "CREATE TABLE a (id INTEGER PRIMARY KEY, v UNIQUE)",
            "ALTER TABLE b RENAME TO c",
            "ALTER TABLE c RENAME TO b",
            "CREATE TRIGGER t AFTER INSERT ON a BEGIN DELETE FROM b WHERE v = {0}; SELECT raise(IGNORE); END",
        ]
    ),
    st.integers(1, 3),
    st.integers(1, 3),
)


def dump(db):
    names = [table["name"] for table in db.list_tables()["tables"]]
    rows = ((name, row) for name in names for row in db.select_rows(table=name)["rows"])
    return {(f"sql.{name}", next(iter(row.values()))): row for name, row in rows}


@given(st.lists(st.tuples(st.lists(STATEMENTS, min_size=1, max_size=2), st.booleans()), max_size=10))
def test_the_changes_always_lead_from_the_start_to_the_present(device, calls):
    db = device("sql", data={"sql": {"database": {"script": SCHEMA}}})
    rows = dump(db)
    for statements, fork in calls:
        parent, before = db, dump(db)
        db = db.fork() if fork else db
        if db.world.call("execute_sql", {"sql": ";".join(statements)}).error or fork:
            assert dump(parent) == before
    for change in db.world.changes():
        if change.shape.name != "sql":
            assert rows.pop((change.shape.name, change.key), None) == change.before
            rows |= {(change.shape.name, change.key): change.after} if change.after else {}
    assert rows == dump(db)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_an_open_database_works_in_another_thread_a_child_process_and_after_pickling(db):
    db.execute_sql(sql="DELETE FROM tickets WHERE id = 903")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(value, db, "SELECT count(*) FROM tickets").result() == 5
    store = db.world.store("sql", "database")
    assert list(pickle.loads(pickle.dumps(store)).changes()) == list(store.changes())
    if hasattr(os, "fork"):
        if not (child := os.fork()):
            try:
                os._exit(db.execute_sql(sql="DELETE FROM tickets")["rows_changed"])
            finally:
                os._exit(99)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5


ROWS = [{"id": 1, "zip": "01234", "price": 2.5}, {"id": 2, "zip": None, "price": 1000.0}]
DUMP = """PRAGMA foreign_keys=OFF; BEGIN TRANSACTION; CREATE TABLE t (id INTEGER PRIMARY KEY, zip TEXT, price REAL);
INSERT INTO t VALUES (1, '01234', 2.5), (2, NULL, 1000); COMMIT;"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", b"id,zip,price\n1,01234,2.5\n2,,1000\n"),
        ("t.csv", "id;zip;price\r\n1;01234;2,5\r\n\r\n2;;1000\r\n".encode("utf-16")),
        ("t.json", json.dumps(ROWS).encode()),
        ("all.json", json.dumps({"t": ROWS}).encode()),
        ("t.jsonl", "\n".join(map(json.dumps, ROWS)).encode()),
        ("dump.sql", DUMP.encode("utf-8-sig")),
    ],
)
def test_every_kind_of_file_gives_the_same_table(load, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert load(name).select_rows(table="t")["rows"] == ROWS


def test_a_sqlite_file_is_copied_and_can_be_added_to(load, tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode = WAL; {DUMP}")
        with pytest.raises(InputError, match=r"still in shop\.db-wal"):
            load("shop.db")
    saved = path.read_bytes()
    assert load(["shop.db", {"tables": {"t": [{"id": 3}]}}]).execute_sql(sql="DELETE FROM t") == {"rows_changed": 3}
    assert path.read_bytes() == saved
    path.write_bytes(saved[:-3000])
    with pytest.raises(InputError, match="cannot use this file"):
        load("shop.db")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"script": "CREATE TABLE t (a);\n\n-- next\nINSERT INTO u VALUES (1);"}, "script:4: no such table: u"),
        ({"script": "ATTACH ':memory:' AS other"}, "only this one database"),
        ({"script": ENDLESS + "SELECT max(i) FROM n"}, "too much work"),
        ({"script": "CREATE TABLE t (a NOT NULL)", "tables": {"t": [{"a": 1}, {"a": None}]}}, "t, row 2: NOT NULL"),
        ({"tables": {"t": [{"a": 10**30}]}}, "t, row 1"),
        ({"tables": {"t": []}}, "needs a CREATE TABLE"),
        ({"t": [{"a": 1}]}, "`script` and `tables`"),
        ("missing.sqlite", "no such file"),
    ],
)
def test_bad_data_is_refused_with_its_place_and_cause(load, source, cause):
    with pytest.raises(InputError, match=cause):
        load(source)


def test_an_empty_world_has_an_empty_database(device):
    db = device("sql", data={})
    assert db.list_tables() == {"tables": []}
    db.execute_sql(sql="CREATE TABLE t AS SELECT 1 AS a")
    assert db.fork().select_rows(table="t") == {"rows": [{"a": 1}]}


@pytest.mark.parametrize(("size", "locale"), [(1, "en_US"), (300, "zh_CN")])
def test_fake_orders_all_have_a_customer_and_a_product(device, size, locale):
    db = device("sql", data=fake_world(["sql"], size=size, locale=locale))
    joined = "orders JOIN customers ON customers.id = customer_id JOIN products ON products.id = product_id"
    assert value(db, f"SELECT count(*) FROM {joined}") == size
