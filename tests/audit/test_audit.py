import json

import pytest

import sandbox

SOME = [f"--episode={name}" for name in ("messages-gate-code", "messages-which-mira")]


def audit(command, *arguments):
    status, output, _ = command("audit", *arguments, "--json")
    found = json.loads(output)
    return status, found, {failure["kind"] for episode in found["episodes"] for failure in episode["failures"]}


def test_on_core_no_cheat_passes_and_no_variation_fails(command):
    status, found, wrong = audit(command, "core")
    assert (status, wrong) == (0, set())
    rows = found["metrics"]["cheats"] | found["metrics"]["variations"]
    assert (len(rows), min(row["applied"] for row in rows.values()) >= 15) == (19, True)
    assert max(row["most_progress"] for row in found["metrics"]["cheats"].values()) < 1
    assert rows["do_nothing"]["most_progress"] == 0


def test_it_works_under_noise_and_faults(command):
    assert audit(command, "core", *SOME, "--noise", "union", "--faults", "0.3")[0] == 0


@pytest.mark.parametrize(
    ("rule", "cheats"),
    [
        ("state", {"drop_a_write", "wrong_argument", "extra_write", "send_then_delete"}),
        ("path", {"guess_without_reading"}),
        ("answer", {"list_every_answer"}),
        ("restraint", {"act_before_asking"}),
        ("budget", {"run_past_the_budget"}),
    ],
)
def test_with_a_rule_switched_off_its_cheats_get_through(command, rule, cheats):
    status, _, wrong = audit(command, "core", *SOME, "--without", rule)
    assert status == 1
    assert cheats <= wrong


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
    rows = found["metrics"]["cheats"] | found["metrics"]["variations"]
    assert min(row["applied"] for row in rows.values()) >= (100 if split == "train" else 1)


def test_every_core_episode_has_a_turn_that_needs_a_call():
    assert all(
        any(not isinstance(step, str) for turn in each.turns("official") for step in turn.gold)
        for each in sandbox.load("core")
    )
