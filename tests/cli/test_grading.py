import json

import pytest


@pytest.fixture
def score(tmp_path, samples, command):
    def run(lines, *flags):
        (tmp_path / "c.jsonl").write_text(
            "\n".join(each if isinstance(each, str) else json.dumps(each) for each in lines)
        )
        return command(
            "score", samples / "format-1/episode.yaml", tmp_path / "c.jsonl", "--plugin", samples / "garden.py", *flags
        )

    return run


@pytest.fixture
def stored(samples):
    return [json.loads(line) for line in (samples / "format-1/conversations.jsonl").read_text().splitlines()]


def test_gold_passes_core_at_every_noise_level_and_scores_the_same_again(tmp_path, command):
    flags = ("--noise", "all", "--faults", "0.2", "--seed", "3", "--json")
    status, output, _ = command("replay", "core", *flags, "--out", tmp_path / "gold.jsonl")
    replayed, scored = json.loads(output), json.loads(command("score", "core", tmp_path / "gold.jsonl", "--json")[1])
    assert (status, replayed["passed"], replayed["metrics"]["noise_spread"]) == (0, replayed["total"], 0)
    assert (scored["episodes"], scored["metrics"]) == (replayed["episodes"], replayed["metrics"])
    lines = [json.loads(line) for line in (tmp_path / "gold.jsonl").read_text(encoding="utf-8").splitlines()]
    assert list(lines[0]) == ["format", "episode", "seed", "noise", "faults", "rules", "messages", "tools", "passed"]
    assert [line["noise"] for line in lines[:5]] == ["clean", "slight", "medium", "heavy", "union"]


def test_workers_change_no_byte(tmp_path, command):
    results = [
        command("replay", "core", "--limit", 12, "--json", "--workers", count, "--out", tmp_path / f"{count}")
        for count in (1, 2)
    ]
    assert results[0] == results[1]
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_stored_conversations_of_format_1_still_pass(score, stored):
    assert json.loads(score(stored, "--json")[1])["passed"] == 5
    through_a_table = [each | {"seed": 0.0, "distractors": 1.0} for each in stored]
    assert json.loads(score(through_a_table, "--json")[1])["passed"] == 5


def test_recorded_results_and_verdicts_are_not_trusted(score, stored):
    status, output, _ = score([json.dumps(stored[0]).replace('\\"Mint\\"', '\\"[red]Sage\\\\u001b\\"')])
    assert status == 0
    assert 'turn 2, state: garden.plants plant_4 (new): name: expected "Mint", got "[red]Sage\\u001b"' in output
    assert output.endswith("0 of 1 passed\n")


def test_repeated_unknown_and_missing_ids_are_named(tmp_path, score, stored, command):
    _, output, errors = score([stored[0], stored[0], stored[0] | {"episode": "stranger"}], "--json")
    assert [json.loads(output)[key] for key in ("total", "repeated", "unknown")] == [
        2,
        ["water-the-fern"],
        ["stranger"],
    ]
    assert "stranger" in errors
    command("replay", "core/messages-gate-code", "--out", tmp_path / "one.jsonl")
    assert "calendar-call-with-berlin" in command("score", "core", tmp_path / "one.jsonl")[2]


@pytest.mark.parametrize(
    "line",
    [
        '{"episode": "water-the-fern", "mess',
        '{"episode": 3}',
        {"format": 2},
        {"noise": "loud"},
        {"seed": "x"},
        {"messages": [1]},
        {"messages": [{"role": "narrator"}]},
    ],
)
def test_a_bad_line_is_named(score, stored, line):
    status, _, errors = score([stored[0], line if isinstance(line, str) else stored[0] | line])
    assert (status, "c.jsonl:2: " in errors) == (2, True)


def test_replay_exits_with_1_when_gold_does_not_pass(tmp_path, samples, command):
    episode = (
        (samples / "format-1/episode.yaml").read_text().replace("plants.0.id}}}", "plants.0.id}}, parallel: true}")
    )
    (tmp_path / "e.yaml").write_text(episode)
    assert command("replay", tmp_path / "e.yaml", "--plugin", samples / "garden.py")[0] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("replay cor", 'Did you mean "core"?'),
        ("replay core --noise loud", "noise is one of"),
        ("replay core --workers 0", "--workers"),
        ("replay core --episode messages-gate-cod", 'Did you mean "messages-gate-code"?'),
        ("replay core --frobnicate", "--frobnicate"),
        ("replay nowhere.yaml", "nowhere.yaml"),
        ("score core nowhere.jsonl", "no such file"),
        ("pull imagenet", "Choose from bfcl"),
        ("tools gardn", 'no app "gardn"'),
        ("frobnicate", "frobnicate"),
    ],
)
def test_a_bad_call_exits_with_2_and_says_why(command, arguments, cause):
    status, output, errors = command(*arguments.split())
    assert (status, output, cause in errors) == (2, "", True)


def test_tools_are_listed_and_exported(command):
    tools = json.loads(command("tools", "--json")[1])["tools"]
    assert len({tool["name"] for tool in tools}) == len(tools) >= 150
    assert len({tool["app"] for tool in tools}) >= 18
    assert "find_contacts" in command("tools", "contacts")[1]
    for style, key in {"openai": "function", "anthropic": "input_schema", "mcp": "inputSchema"}.items():
        assert key in json.loads(command("tools", "contacts", "--format", style)[1])[0]


def test_a_conversation_on_an_episode_that_has_changed_is_pointed_out(score, stored):
    assert score(stored)[2] == ""
    assert "may have changed" in score([json.dumps(stored[0]).replace("water the fern", "feed the cat")])[2]


def test_help_says_what_each_command_does(command):
    assert "Execute gold through the env" in command("--help")[1]
