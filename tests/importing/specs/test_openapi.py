import json
import shutil
import subprocess
import sys

import pytest

import sandbox
from sandbox.importing.specs.importer import import_api
from sandbox.testing import check_app

TEXT = {"type": "string"}


def spec(paths, **schemas):
    return {
        "openapi": "3.0.3",
        "info": {"title": "T", "version": "1"},
        "paths": paths,
        "components": {"schemas": schemas},
    }


def thing(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def operation(name, takes=None, gives=None, **more):
    body = {"requestBody": {"content": {"application/json": {"schema": takes}}}} if takes else {}
    content = {"content": {"application/json": {"schema": gives}}} if gives else {}
    return {"operationId": name, "responses": {"200": {"description": "", **content}}, **body, **more}


def refused(result):
    return result["error"]["message"]


def test_a_resource_can_be_made_read_changed_and_deleted(billing):
    made = billing("createCustomer", name="Cy", email="cy@example.com", plan="team", address={"post-code": "N1"})
    assert made["id"] == 3 and made["address"]["post-code"] == "N1" and made["created_at"].startswith("2031-")
    assert billing("updateCustomer", id=3, name="Cyril") == made | {"name": "Cyril"}
    assert billing("getCustomer", id=3)["plan"] == "team"
    billing("deleteCustomer", id=3)
    assert refused(billing("getCustomer", id=3)) == 'There is no customer with id "3".'


def test_a_wrapped_list_is_searched_and_paged(billing):
    first = billing("listCustomers", limit=1)
    assert [each["id"] for each in first["data"]] == [7] and first["meta"]["total"] == 2
    second = billing("listCustomers", limit=1, cursor=first["meta"]["next_cursor"])
    assert [each["id"] for each in second["data"]] == [2] and second["meta"]["next_cursor"] is None
    assert [each["name"] for each in billing("listCustomers", query="LUND")["data"]] == ["Bo Lund"]
    assert "no cursor" in refused(billing("listCustomers", cursor="x"))


def test_a_nested_resource_belongs_to_its_parent_and_is_filtered(billing):
    small, large = (billing("createInvoice", id=7, amount=amount) for amount in (5, 50.5))
    assert billing("listInvoices", id=7) == billing("listInvoices", id=7, status="all") == [small, large]
    assert billing("listInvoices", id=2) == billing("listInvoices", id=7, status="paid") == []
    assert billing("listInvoices", id=7, min_amount=6) == [billing("getInvoice", invoice_id=large["id"])]
    assert "no customer" in refused(billing("createInvoice", id=99, amount=5))
    assert "greater than 0" in refused(billing("createInvoice", id=7, amount=0))


def test_a_key_that_callers_choose_cannot_be_used_twice(billing):
    billing("createCoupon", code="SPRING", percent=10)
    assert "taken" in refused(billing("createCoupon", code="SPRING", percent=20))
    assert billing("getCoupon", code="SPRING") == {"code": "SPRING", "percent": 10}


def test_another_read_gives_its_example_and_tools_keep_their_names(billing):
    assert billing("getRates") == {"EUR": 0.91, "GBP": 0.78}
    parameters = billing.tools["send-invoice"]["parameters"]
    assert list(parameters["properties"]) == ["invoice_id", "from", "reply-to", "message"]
    assert billing.tools["getCustomer"]["parameters"]["properties"]["id"]["description"] == "The customer's id."


def test_new_rows_with_integer_ids_and_other_writes_are_graded(billing_plugin, act):
    gold = [
        {"call": "createCustomer", "with": {"name": "Ann", "email": "a@x.io"}, "as": "ann"},
        {"call": "createCustomer", "with": {"name": "Ben", "email": "b@x.io"}},
        {"call": "createInvoice", "with": {"id": {"$ref": "ann.id"}, "amount": 40}, "as": "bill"},
        {"call": "send-invoice", "with": {"invoice_id": {"$ref": "bill.id"}, "from": "me@x.io"}},
    ]
    user = "Add Ann (a@x.io) and Ben (b@x.io), bill Ann 40 and send it from me@x.io."
    env = sandbox.make({"id": "e", "apps": ["billing"], "turns": [{"user": user, "gold": gold}]}, apps=[billing_plugin])
    env.reset(seed=0)

    def passes(customer, sender):
        people = [("createCustomer", gold[at]["with"]) for at in (1, 0)]
        sending = ("send-invoice", {"invoice_id": "invoice_1", "from": sender})
        return act(env, *people, ("createInvoice", {"id": customer, "amount": 40}), sending, "Done.").passed

    assert [passes(2, "me@x.io"), passes(1, "me@x.io"), passes(2, "you@x.io")] == [True, False, False]


def test_the_plugin_uses_the_markers_and_passes_the_checker(billing_plugin):
    source = billing_plugin.read_text()
    for line in (
        "id: Serial",
        "code: Key",
        "customer_id: Ref[Customer]",
        "amount: Money",
        "memo: FreeText",
        "due: Day",
    ):
        assert f"    {line}" in source
    check_app(billing_plugin, calls=10)


@pytest.mark.skipif(not shutil.which("ruff"), reason="needs ruff")
def test_the_plugin_passes_ruff(billing_plugin):
    subprocess.run(
        ["ruff", "check", "--isolated", "--select=B,E,F,W,UP", "--line-length=120", billing_plugin], check=True
    )


def test_a_name_may_recur_under_another_parent_and_a_put_adds_it(imported):
    path = "/repos/{repo}/secrets/{name}"
    secret = thing(["value"], value=TEXT)
    api = imported(
        spec({path: {"put": operation("set", secret), "get": operation("get", gives=thing(name=TEXT, value=TEXT))}})
    )
    for repo, value in (("a", "1"), ("b", "2"), ("a", "3")):
        api("set", repo=repo, name="KEY", value=value)
    assert [api("get", repo=repo, name="KEY")["value"] for repo in "ab"] == ["3", "2"]
    assert "no secret" in refused(api("get", repo="c", name="KEY"))


def test_a_write_under_a_parent_must_name_where_the_parent_lies(imported):
    issue = thing(number=TEXT, title=TEXT)
    paths = {
        "/repos/{repo}/issues": {"post": operation("open", thing(title=TEXT), issue)},
        "/repos/{repo}/issues/{issue_number}": {"get": operation("show", gives=issue)},
        "/repos/{repo}/issues/{issue_number}/lock": {"put": operation("lock")},
    }
    api = imported(spec(paths))
    number = api("open", repo="a", title="Bug")["number"]
    assert ["error" in api("lock", repo=repo, issue_number=number) for repo in "ab"] == [False, True]


def test_paths_that_name_their_deed_share_a_table(imported):
    paths = {
        "/reminders.add": {"post": operation("add", thing(text=TEXT))},
        "/reminders.list": {"post": operation("all")},
    }
    api = imported(spec(paths))
    assert [api("add", text="Call")] == api("all")


def test_a_wrapped_body_fills_the_row_and_a_wrapped_result_holds_it(imported):
    takes, gives = thing(ticket=thing(subject=TEXT)), thing(ticket=thing(id={"type": "integer"}, subject=TEXT))
    api = imported(
        spec(
            {
                "/tickets.json": {"post": operation("open", takes, gives)},
                "/tickets/{id}.json": {
                    "get": operation(
                        "show", gives=gives, parameters=[{"name": "id", "in": "path", "schema": {"type": "integer"}}]
                    )
                },
            }
        )
    )
    api("open", ticket={"subject": "Help"})
    assert api("show", id=1) == {"ticket": {"id": 1, "subject": "Help"}}


def test_schemas_that_hold_themselves_or_offer_a_choice_are_read(imported):
    node = thing(["name"], name=TEXT, children={"type": "array", "items": {"$ref": "#/components/schemas/Node"}})
    pay = {
        "oneOf": [
            thing(["sum", "card"], sum={"type": "integer"}, card=TEXT),
            thing(["sum", "iban"], sum={"type": "integer"}, iban=TEXT),
        ]
    }
    api = imported(
        spec(
            {
                "/grow": {"post": operation("grow", {"$ref": "#/components/schemas/Node"})},
                "/pay": {"post": operation("pay", pay)},
            },
            Node=node,
        )
    )
    assert api("grow", name="a", children=[{"name": "b", "children": []}])["children"][0]["name"] == "b"
    assert api.tools["pay"]["parameters"]["required"] == ["sum"] and api("pay", sum=3, iban="X")["iban"] == "X"


def test_what_cannot_be_mapped_is_listed_and_nothing_outside_the_folder_is_read(imported, tmp_path, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("a connection was opened"))
    (tmp_path / "note.json").write_text(json.dumps(thing(text=TEXT)))
    references = {"near": "note.json", "remote": "http://127.0.0.1:9/x.json", "far": "../x.json", "lost": "#/nothing"}
    paths = {f"/{name}": {"post": operation(name, {"$ref": reference})} for name, reference in references.items()}
    paths["/upload"] = {"post": {"operationId": "upload", "requestBody": {"content": {"image/png": {}}}}}
    paths["/odd"] = {"get": operation("odd", parameters=[{"name": "x", "in": "nowhere"}])}
    api = imported(spec(paths))
    reasons = {each.name: each.reason for each in api.account.left_out}
    assert list(api.tools) == ["near"] and api("near", text="hi")["text"] == "hi"
    for name, words in {
        "remote": "not fetched",
        "far": "outside",
        "lost": "nowhere",
        "upload": "a file",
        "odd": "not valid",
    }.items():
        assert words in reasons[name]


@pytest.mark.parametrize(
    "text", ['"""\nraise SystemExit\n"""', "ends with \\", 'a "quote"', "{self}\r#\x00\u202e'''", "\\N{x} \\u12"]
)
def test_a_specs_text_stays_text(imported, text):
    fields = {text: {"type": "string", "enum": [text], "default": text, "description": text}}
    nested = {
        "type": "object",
        "title": text,
        "properties": fields,
        "x-python-type": "os.system",
        "customTypePath": "os.system",
    }
    read = operation(
        "read", summary=text, responses={"200": {"content": {"application/json": {"example": {text: text}}}}}
    )
    api = imported(
        spec(
            {
                "/" + text.replace("{", ""): {
                    "post": operation("write", thing(inner=nested, **fields), summary=text),
                    "get": read,
                }
            }
        )
    )
    assert api("read") == {text: text}
    assert api("write", inner={}) == {"id": "write_request_1", "inner": {text: text}, text: text}
    assert api.tools["write"]["description"].startswith(" ".join(text.split())[:8].partition("\0")[0])
    assert "os.system" not in api.account.source


def test_names_that_python_or_the_engine_use_are_kept(imported):
    names = [
        "self",
        "class",
        "schema",
        "str",
        "Field",
        "Id",
        "given",
        "row",
        "model_config",
        "_private",
        "2fa",
        "+1",
        "-1",
        "a.b",
        "a_b",
        "名前",
        "append_only",
    ]
    takes = thing(names, **dict.fromkeys(names, TEXT), inner=thing(**dict.fromkeys(names, TEXT)))
    api = imported(
        spec(
            {
                f"/{at}": {"post": operation(name, takes)}
                for at, name in enumerate(["now", "tool", "name", "list", "import"])
            }
        )
    )
    values = {name: name for name in names}
    for tool in ("now", "tool", "name", "list", "import"):
        assert api(tool, **values, inner=values).items() >= (values | {"inner": values}).items()


def test_operations_are_chosen_by_tag_or_name(samples):
    chosen = import_api("billing", samples / "billing.yaml", tags=["invoices"], names=["*Coupon"])
    assert {*chosen.stateful, *chosen.recorded, *chosen.fixed} == {
        "listInvoices",
        "createInvoice",
        "getInvoice",
        "getCoupon",
        "createCoupon",
        "send-invoice",
    }


def test_the_command_writes_a_plugin_and_never_over_one(command, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = command("new-api", "billing", "--from", samples / "billing.yaml")
    assert status == 0 and "Stateful: 10 (83%)" in out and "send-invoice" in out
    (tmp_path / "billing.py").write_text("mine")
    assert "already exists" in command("new-api", "billing", "--from", samples / "billing.yaml")[2]
    assert (tmp_path / "billing.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("data", "flags", "cause"),
    [
        ({"swagger": "2.0"}, [], "Swagger 2.0"),
        ({"hello": 1}, [], "describes no API"),
        (spec({}), [], "no operation"),
        (spec({"/a": {"get": operation("a", tags=["pets"])}}), ["--tag", "pet"], 'Did you mean "pets"'),
        (spec({"/a": {"get": operation("getA")}}), ["--operation", "get_A"], 'Did you mean "getA"'),
    ],
)
def test_a_source_that_cannot_be_used_is_refused(command, tmp_path, monkeypatch, data, flags, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spec.json").write_text(json.dumps(data))
    status, _, error = command("new-api", "x", "--from", "spec.json", *flags)
    assert status and cause in error and not (tmp_path / "x.py").exists()


def test_a_missing_extra_is_named(command, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "sandbox.importing.specs.importer", None)
    assert "toolcall-sandbox[specs]" in command("new-api", "x", "--from", samples / "billing.yaml")[2]
