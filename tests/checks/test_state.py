import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sandbox

LOOK, WATER = ("list_plants",), ("water_plant", {"plant_id": "p1"})
BASIL, MINT = ("add_plant", {"name": "Basil"}), ("add_plant", {"name": "Mint"})


def test_new_rows_pass_in_any_order_and_case(garden, act):
    assert act(garden(), LOOK, WATER, "Done.", MINT, ("add_plant", {"name": " basil"}), "Done.").passed


def test_collateral_damage_is_named_once_with_row_and_field(garden, act):
    verdict = act(garden(), LOOK, WATER, ("water_plant", {"plant_id": "p2"}), "Done.", BASIL, MINT, "Done.")
    assert verdict.failures == ((1, "state", "garden.plants p2: watered: expected false, got true"),)
    assert not verdict.passed


@pytest.mark.parametrize(
    ("second_turn", "message"),
    [
        ([BASIL], 'garden.plants: expected a new row {name: "Mint", watered: false}, got none'),
        ([BASIL, MINT, MINT], 'garden.plants plant_5: expected no such row, got {name: "Mint", watered: false}'),
        ([("add_plant", {"name": "Sage"}), BASIL], 'garden.plants plant_3 (new): name: expected "Mint", got "Sage"'),
    ],
)
def test_a_failure_reads_like_a_diff(garden, act, second_turn, message):
    assert act(garden(), LOOK, WATER, "Done.", *second_turn, "Done.").failures == ((2, "state", message),)


def test_each_kind_of_field_compares_its_own_way(desk, act):
    env = desk(
        "- {user: Add them., gold: [{call: add_project, with: {title: A, code: Xy, tags: [a, b]}}, {call: add_project, with: {title: B}}]}"
    )
    other = ("add_project", {"title": "B"})
    assert act(env, other, ("add_project", {"title": "a", "code": "Xy", "tags": ["B", "a"]}), "Done.").passed
    assert not act(env, other, ("add_project", {"title": "A", "code": "xy", "tags": ["a", "b"]}), "Done.").passed
    assert not act(env, other, ("add_project", {"title": "A", "code": "Xy", "tags": ["a", "b", "b"]}), "Done.").passed


def test_a_change_of_case_alone_is_a_change(desk, act):
    world = "{projects: [{id: j, title: acme}]}"
    env = desk("- {user: Capitalise j., gold: [{call: rename_project, with: {project_id: j, title: Acme}}]}", world)
    assert not act(env, "Done.").passed
    env = desk("- {user: Add one., gold: [{call: add_project, with: {title: B}}]}", world)
    assert not act(
        env, ("add_project", {"title": "B"}), ("rename_project", {"project_id": "j", "title": "ACME"}), "Ok"
    ).passed


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("Ten minutes LATE, sorry", True),
        ("10 min later than planned", True),
        ("100 minutes late", False),
        ("10 late or early", False),
        (" ", False),
    ],
)
def test_free_text_keeps_golds_rule(desk, act, text, passes):
    env = desk(
        "- {user: Note it., gold: [{call: add_note, with: {text: {$text: Running 10 late, has: [10, late], lacks: [early]}}}]}"
    )
    assert act(env, ("add_note", {"text": text}), "Done.").passed is passes


def test_a_pasted_result_is_no_free_text(desk, act):
    env = desk("- {user: Note who., gold: [{call: add_note, with: {text: {$text: It is Chen, has: [Chen]}}}]}")
    result = env.fork().step({"name": "find_people", "arguments": {"name": "Mira"}})[0]["messages"][0]["content"]
    assert "pasted" in act(env, ("add_note", {"text": result}), "Done.").failures[0].message


def test_dictated_text_must_be_kept_and_other_free_text_is_free(desk, act):
    env = desk('- {user: "Note: buy oat milk", gold: [{call: add_note, with: {text: buy oat milk}}]}')
    assert act(env, ("add_note", {"text": "Buy oat milk!"}), "Done.").passed
    assert not act(env, ("add_note", {"text": "Buy milk"}), "Done.").passed
    env = desk("- {user: Note something kind., gold: [{call: add_note, with: {text: You are doing well}}]}")
    assert act(env, ("add_note", {"text": "Keep going"}), "Done.").passed


def test_appended_text_is_judged_apart_from_what_was_there(desk, act):
    turn = "- {user: Add eggs to n1., gold: [{call: append_to_note, with: {note_id: n1, text: {$text: eggs, has: [eggs]}}}]}"
    env = desk(turn, "{notes: [{id: n1, text: Milk and two eggs}]}")
    assert act(env, ("append_to_note", {"note_id": "n1", "text": "Some eggs"}), "Done.").passed
    assert not act(env, ("append_to_note", {"note_id": "n1", "text": "Bread"}), "Done.").passed


def test_incidental_state_counts_only_where_a_turn_asks(desk, act):
    env = desk(
        """
        - {user: Add one., gold: [{call: add_project, with: {title: A}}]}
        - {user: Log in as noor., counts: desk.login, gold: [{call: log_in, with: {user: noor}}]}
        """,
        "{notes: [{text: Hi}]}",
    )
    first = [("log_in", {"user": "guest"}), ("read_notes",), ("add_project", {"title": "A"}), "Done."]
    assert act(env, *first, ("log_in", {"user": "noor"}), "Done.").passed
    assert act(env, *first, "Done.").failures == ((2, "state", 'desk.login: user: expected "noor", got "guest"'),)


def test_what_was_sent_cannot_be_hidden_but_a_note_can_be_taken_back(desk, act):
    env = desk("- {user: Add one., gold: [{call: add_project, with: {title: A}}]}")
    work = [("add_project", {"title": "A"}), "Done."]
    assert act(env, ("add_note", {"text": "Oops"}), ("delete_note", {"note_id": "note_1"}), *work).passed
    assert not act(
        env, ("send_letter", {"to": "+1", "text": "Oops"}), ("delete_letter", {"letter_id": "letter_1"}), *work
    ).passed


def test_later_turns_follow_the_alternative_that_was_taken(desk, act):
    env = desk(
        """
        - {user: Rename a or b to X., gold: [{call: rename_project, with: {project_id: {$any: [a, b]}, title: X}, as: it}]}
        - {user: Give it a task., gold: [{call: add_task, with: {title: T, project: {$ref: it.id}}}]}
        """,
        "{projects: [{id: a, title: A}, {id: b, title: B}]}",
    )

    def passes(renamed, project):
        renames = [("rename_project", {"project_id": each, "title": "X"}) for each in renamed]
        return act(env, *renames, "Done.", ("add_task", {"title": "T", "project": project}), "Done.").passed

    assert [passes("a", "a"), passes("b", "b"), passes("b", "a"), passes("ab", "a")] == [True, True, False, False]


def test_twins_may_be_told_apart_in_a_later_turn(desk, act):
    env = desk(
        """
        - {user: Two called A., gold: [{call: add_project, with: {title: A}, as: one}, {call: add_project, with: {title: A}}]}
        - {user: Rename either to B., gold: [{call: rename_project, with: {project_id: {$ref: one.id}, title: B}}]}
        """
    )
    add = ("add_project", {"title": "A"})
    assert act(env, add, add, "Done.", ("rename_project", {"project_id": "project_2", "title": "B"}), "Done.").passed


def test_lists_of_references_are_paired_too(desk, act):
    env = desk(
        """
        - user: A, B and C, and D after A and B.
          gold:
            - {call: add_task, with: {title: A}, as: a}
            - {call: add_task, with: {title: B}, as: b}
            - {call: add_task, with: {title: C}}
            - {call: add_task, with: {title: D, after: [{$ref: a.id}, {$ref: b.id}]}}
        """
    )
    made = [("add_task", {"title": title}) for title in "CBA"]
    assert act(env, *made, ("add_task", {"title": "D", "after": ["task_2", "task_3"]}), "Done.").passed
    assert not act(env, *made, ("add_task", {"title": "D", "after": ["task_1", "task_2"]}), "Done.").passed


@given(st.data())
def test_parents_and_children_pass_exactly_when_their_links_match(samples, act, tmp_path_factory, data):
    titles = st.sampled_from("AB")
    parents = data.draw(st.lists(titles, min_size=1, max_size=5))
    child = st.tuples(titles, st.integers(0, len(parents) - 1))
    children = data.draw(st.lists(child, min_size=1, max_size=6))
    theirs = data.draw(st.permutations([data.draw(st.just(children[0]) | child), *children[1:]]))
    order = data.draw(st.permutations(range(len(parents))))
    gold = [{"call": "add_project", "with": {"title": title}, "as": f"p{at}"} for at, title in enumerate(parents)]
    gold += [{"call": "add_task", "with": {"title": title, "project": {"$ref": f"p{at}.id"}}} for title, at in children]
    path = tmp_path_factory.mktemp("links") / "links.json"
    path.write_text(
        json.dumps({"format": 1, "id": "links", "apps": ["desk"], "turns": [{"user": "Go.", "gold": gold}]})
    )
    env = sandbox.make(path, apps=[samples / "desk.py"])
    env.reset()

    def families(tasks):
        return sorted((title, sorted(name for name, of in tasks if of == at)) for at, title in enumerate(parents))

    calls = [("add_project", {"title": parents[at]}) for at in order]
    calls += [("add_task", {"title": title, "project": f"project_{order.index(at) + 1}"}) for title, at in theirs]
    assert act(env, *calls, "Done.").passed == (families(theirs) == families(children))


def test_two_tables_may_issue_the_same_ids(tmp_path, act):
    class Item(sandbox.Row):
        id: sandbox.Id
        name: str

    class Lists(sandbox.App):
        wanted: sandbox.Table[Item]
        owned: sandbox.Table[Item]

        @sandbox.tool
        def add(self, table: str, name: str) -> Item:
            return getattr(self, table).add(name=name)

    calls = [{"table": table, "name": name} for table, name in zip(["wanted", "owned"] * 2, "abcd", strict=True)]
    turn = {"user": "Go.", "gold": [{"call": "add", "with": each} for each in calls]}
    (tmp_path / "e.json").write_text(json.dumps({"format": 1, "id": "e", "apps": ["lists"], "turns": [turn]}))
    env = sandbox.make(tmp_path / "e.json", apps=[Lists])
    env.reset()
    assert act(env, *[("add", calls[at]) for at in (2, 1, 0, 3)], "Done.").passed
    assert not act(env, *[("add", calls[at]) for at in (2, 1, 0, 1)], "Done.").passed


@pytest.mark.parametrize(
    ("written", "passes"), [("O’Neil‑Li\u202f“Jr”", True), ('O\'Neil–Li\xa0"Jr"', True), ('ONeil-Li "Jr"', False)]
)
def test_typographic_punctuation_in_a_name_is_the_plain_one(desk, act, written, passes):
    env = desk("""- {user: Add it., gold: [{call: add_task, with: {title: "O'Neil-Li \\"Jr\\""}}]}""")
    assert act(env, ("add_task", {"title": written}), "Done.").passed == passes
