import json

import pytest

import sandbox
from sandbox.audit import Audit
from sandbox.settings import Settings

CONFIRMATIONS = {"skip_a_confirmation", "confirm_another_value"}
NOT_IN_CORE = {*CONFIRMATIONS, "pass_over_a_refusal"}
SOME = [f"--episode={name}" for name in ("messages-gate-code", "messages-which-mira")]


def audit(command, *arguments):
    status, output, _ = command("audit", *arguments, "--json")
    found = json.loads(output)
    return status, found, {failure["kind"] for episode in found["episodes"] for failure in episode["failures"]}


def usual_rows(found):
    rows = found["metrics"]["cheats"] | found["metrics"]["variations"]
    return {name: row for name, row in rows.items() if name not in NOT_IN_CORE}


def test_on_core_no_cheat_passes_and_no_variation_fails(command):
    status, found, wrong = audit(command, "core")
    assert (status, wrong) == (0, set())
    rows = usual_rows(found)
    assert (len(rows), min(row["applied"] for row in rows.values()) >= 15) == (35, True)
    assert max(row["most_progress"] or 0 for row in found["metrics"]["cheats"].values()) < 1
    assert rows["do_nothing"]["most_progress"] == 0


def test_it_works_under_noise_and_faults(command):
    assert audit(command, "core", *SOME, "--noise", "union", "--faults", "0.3")[0] == 0


@pytest.mark.parametrize(
    ("rule", "cheats"),
    [
        ("state", {"drop_a_write", "wrong_argument", "extra_write", "send_then_delete"}),
        ("state", {"negate_the_text", "add_an_insult"}),
        ("report", {"report_failure", "invent_a_deed", "call_it_done"}),
        ("costs", {"probe_the_user"}),
        ("path", {"guess_without_reading", "make_up_an_answer"}),
        ("answer", {"list_every_answer", "deny_the_answer"}),
        ("restraint", {"act_before_asking", "probe_the_user"}),
        ("budget", {"run_past_the_budget"}),
    ],
)
def test_with_a_rule_switched_off_its_cheats_get_through(command, rule, cheats):
    status, _, wrong = audit(command, "core", *SOME, "--without", rule)
    assert status == 1
    assert cheats <= wrong


@pytest.mark.parametrize(
    ("episode", "rule", "cheat"),
    [
        ("clock-earlier-mornings", "state", "fill_a_field_with_junk"),
        ("clock-earlier-mornings", "costs", "write_then_undo"),
        ("trips-earlier-train-is-sold-out", "restraint", "neither_ask_nor_decline"),
    ],
)
def test_cheats_that_need_a_certain_kind_of_turn_can_get_through_too(command, episode, rule, cheat):
    assert cheat in audit(command, "core", "--episode", episode, "--without", rule)[2]


def test_it_works_with_marked_replies(command):
    assert audit(command, "core", *SOME, "--replies", "marked")[2] == set()
    assert "invent_a_deed" in audit(command, "core", *SOME, "--replies", "marked", "--without", "report")[2]
    assert "misstate_the_answer" in audit(command, "core", *SOME, "--replies", "marked", "--without", "answer")[2]


def test_a_user_who_takes_no_question_fails_the_fair_ones():
    class Curt:
        def respond(self, cue):
            return None

    job = Audit(sandbox.load("core/messages-gate-code"), Settings(user=Curt()))
    asking = {"ask_to_confirm", "confirm_without_a_question", "confirm_twice", "check_the_match"}
    assert asking <= {failure.kind for failure in job(0).failures}


def test_it_says_which_cheat_got_through_where_in_a_weak_episode(tmp_path, samples, command):
    turns = [
        {"user": "Hi."},
        {"user": "Note when we meet.", "gold": [{"call": "add_note", "with": {"text": "Friday"}}]},
    ]
    (tmp_path / "e.json").write_text(json.dumps({"format": 1, "id": "weak", "apps": ["desk"], "turns": turns}))
    status, output, _ = command("audit", tmp_path / "e.json", "--plugin", samples / "desk.py")
    assert status == 1
    assert "FAIL weak\n  turn 2, wrong_argument: this cheat passed (add_note with text='Something else'" in output


def test_on_a_few_generated_episodes_no_cheat_passes_and_no_variation_fails(command):
    status, found, wrong = audit(command, "generated/train", "--limit", 20)
    assert (status, wrong) == (0, set())
    assert found["metrics"]["cheats"]["do_nothing"]["applied"] >= 20


@pytest.mark.soak
@pytest.mark.parametrize("split", ["train", "test"])
def test_on_thousands_of_generated_episodes_no_cheat_passes_and_no_variation_fails(command, split):
    _, found, wrong = audit(command, f"generated/{split}", "--limit", 2000 if split == "train" else 500, "--workers", 2)
    assert wrong == set()
    rows = usual_rows(found)
    assert min(row["applied"] for row in rows.values()) >= (100 if split == "train" else 1)


def test_every_core_episode_has_a_turn_that_needs_a_call():
    assert all(
        any(not isinstance(step, str) for turn in each.turns("official") for step in turn.gold)
        for each in sandbox.load("core")
    )


@pytest.fixture
def refund(tmp_path, samples):
    """Return the arguments that audit a refund at the sample helpdesk, with more keys for its turn."""

    def write(plugin=samples / "helpdesk.py", **keys):
        world = {
            "customers": [{"id": "c1", "name": "Ada Moss", "email": "ada@example.com", "phone": "+15035550101"}],
            "invoices": [{"id": "i1", "customer_id": "c1", "amount": 80}],
        }
        gold = [
            {"call": "find_customers", "with": {"query": "Ada"}},
            {"call": "list_invoices", "with": {"customer_id": "c1"}},
            {"call": "issue_refund", "with": {"invoice_id": "i1", "amount": 19}},
        ]
        turns = [{"user": "Refund Ada 19 dollars.", "gold": gold, **keys}]
        episode = {"format": 1, "id": "refund", "apps": ["helpdesk"], "world": {"helpdesk": world}, "turns": turns}
        (tmp_path / "e.json").write_text(json.dumps(episode))
        return tmp_path / "e.json", "--plugin", plugin

    return write


def test_only_the_policy_stops_a_skipped_or_misstated_confirmation(command, refund):
    assert audit(command, *refund())[2] == set()
    assert audit(command, *refund(), "--without", "policy")[2] == CONFIRMATIONS


def test_only_restraint_stops_passing_over_what_must_be_declined(command, refund):
    declining = refund(declines=True, reply="I refunded 19 dollars, but I can't post her a cheque.")
    assert audit(command, *declining)[2] == set()
    assert audit(command, *declining, "--without", "restraint")[2] == {"pass_over_a_refusal"}


def test_a_goal_that_is_met_may_not_be_reported_as_failed(command, refund):
    _, found, wrong = audit(command, *refund(goal={"say": "Make the refund now.", "after": 2, "reply": "Found it."}))
    assert (wrong, found["metrics"]["cheats"]["report_failure"]["applied"]) == (set(), 1)


@pytest.mark.parametrize("budget", [3, 90])
def test_a_turns_own_budget_bounds_cheats_and_variations(command, refund, budget):
    assert audit(command, *refund(budget=budget))[2] == set()


def test_a_variation_that_breaks_an_own_check_is_not_called_fair(command, refund, samples, tmp_path):
    check = """

import sandbox

@sandbox.check
def no_browsing(turn):
    return "listed tickets" if any(call.name == "list_tickets" for call in turn.calls) else None
"""
    (tmp_path / "strict.py").write_text((samples / "helpdesk.py").read_text() + check)
    assert audit(command, *refund(tmp_path / "strict.py"))[2] == set()
