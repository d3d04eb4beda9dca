import pytest

TEXT = {"type": "string"}
STATUS = {"enum": ["open", "closed"]}
TOOLS = {
    "list_tickets": ({}, {"status": STATUS}),
    "get_ticket": ({"ticket_id": TEXT}, {}),
    "desk.createTicket": ({"subject": TEXT, "note": {"type": ["string", "null"]}}, {}),
    "update_ticket_status": ({"ticket_id": TEXT, "status": STATUS}, {}),
    "add_ticket_comment": ({"ticket_id": TEXT, "body": TEXT}, {}),
    "list_ticket_comments": ({"ticket_id": TEXT}, {}),
    "refund": ({"ticket_id": TEXT, "amount": {"type": "number"}}, {}),
    "get_weather": ({"city": TEXT}, {}),
}
SHAPES = {
    "mcp": lambda tools: {"result": {"tools": [{"name": name, "inputSchema": schema} for name, schema in tools]}},
    "chat": lambda tools: [
        {"type": "function", "function": {"name": name, "parameters": schema}} for name, schema in tools
    ],
    "responses": lambda tools: {
        "tools": [{"type": "function", "name": name, "parameters": schema} for name, schema in tools]
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_tools_on_one_noun_share_a_table(imported, shape):
    schemas = [
        (name, {"type": "object", "properties": needed | rest, "required": [*needed]})
        for name, (needed, rest) in TOOLS.items()
    ]
    api = imported(SHAPES[shape](schemas))
    assert list(api.tools) == list(TOOLS)
    assert (api.account.recorded, api.account.fixed) == (["refund"], ["get_weather"])
    first, second = (api("desk.createTicket", subject=subject, note=None)["id"] for subject in "ab")
    api("update_ticket_status", ticket_id=first, status="closed")
    api("add_ticket_comment", ticket_id=second, body="Hello")
    assert api("list_tickets", status="open") == [api("get_ticket", ticket_id=second)]
    assert [len(api("list_ticket_comments", ticket_id=each)) for each in (first, second)] == [0, 1]
    assert "error" in api("refund", ticket_id="none", amount=5)


def test_a_name_that_may_be_a_writes_is_not_taken_for_a_reads(imported):
    writes = ["check_in_guest", "execute_query", "find_and_replace", "get_or_create_user", "mark_read", "publish_view"]
    assert imported([{"name": name} for name in (*writes, "check_stock")]).account.recorded == writes


def test_what_locates_a_row_is_never_changed(imported):
    place = {"owner": TEXT, "repo": TEXT}
    one = place | {"issue_number": {"type": "number"}}
    tools = {"create_issue": place | {"title": TEXT}, "get_issue": one, "update_issue": one | {"title": TEXT}}
    api = imported(
        [{"name": name, "inputSchema": {"properties": takes, "required": [*takes]}} for name, takes in tools.items()]
    )
    made = api("create_issue", owner="a", repo="b", title="Bug")
    assert "error" in api("update_issue", owner="z", repo="b", issue_number=1, title="Fixed")
    assert api("get_issue", owner="a", repo="b", issue_number=1) == made


def test_hints_definitions_and_output_schemas_are_followed(imported):
    line = {"type": "object", "properties": {"sku": TEXT}, "required": ["sku"]}
    api = imported(
        [
            {
                "name": "weigh",
                "annotations": {"readOnlyHint": True},
                "outputSchema": {"properties": {"kg": {"examples": [2]}}},
            },
            {
                "name": "checkout",
                "inputSchema": {"properties": {"line": {"$ref": "#/$defs/Line"}}, "$defs": {"Line": line}},
            },
            {"type": "web_search"},
        ]
    )
    assert api("weigh") == {"kg": 2}
    assert api("checkout", line={"sku": "a"})["line"] == {"sku": "a"} and "error" in api("checkout", line={})
    assert [each.name for each in api.account.left_out] == ["entry 3"]
