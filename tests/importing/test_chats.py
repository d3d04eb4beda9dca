import json
import pickle

import pytest

import sandbox
from sandbox.cli import execute


def user(words):
    return [{"role": "user", "content": words}]


def says(words):
    return [{"role": "assistant", "content": words}]


def calls(name, result, **arguments):
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": json.dumps(result)},
    ]


REFUND = [
    *says("Hello, how can I help?"),
    *user("Refund Ana Silva's kettle order."),
    *calls("find_orders", [{"id": "o71", "total": 42.5}], query="Ana Silva kettle"),
    *calls("refund_order", {"ok": True}, order_id="o71", note="The customer Ana asked for her money back."),
    *says("It is refunded."),
    *user("Which parcel number did it have?"),
    *calls("get_parcel", {"number": "PX2291", "depot": "Leeds"}, order_id="o71"),
    *says("It was PX2291."),
]
FIND = {"name": "find_orders", "arguments": {"query": "silva"}}
PAY = {"name": "refund_order", "arguments": {"order_id": "o71", "note": "Ana wanted this refunded."}}
ASK = {"name": "get_parcel", "arguments": {"order_id": "o71"}}


@pytest.fixture
def imported(tmp_path, capsys):
    def run(chats, *flags):
        """Return the episodes and what was said of the chats that were left out."""
        logs, out = tmp_path / "chats.jsonl", tmp_path / "episodes"
        logs.write_text("".join(f"{json.dumps(chat)}\n" for chat in chats))
        assert execute(["import", str(logs), "--out", str(out), *flags]) == 0
        return sandbox.load(out), capsys.readouterr().err

    return run


def played(episode, actions):
    env = pickle.loads(pickle.dumps(sandbox.make([episode])))
    env.reset(seed=0)
    heard = [env.step(action)[0]["messages"] for action in actions]
    return [failure.kind for failure in env.verdict().failures], heard


def test_with_no_app_the_logged_results_are_given_back_step_by_step(imported):
    [episode], _ = imported([{"messages": REFUND}])
    kinds, heard = played(
        episode, [FIND, {"name": "refund_order"}, PAY, "Refunded.", FIND, ASK, "The number is PX2291."]
    )
    assert kinds == []
    assert json.loads(heard[0][0]["content"]) == [{"id": "o71", "total": 42.5}]
    assert sandbox.run([episode], "gold", noise="all", faults=0.3).passed == 5


@pytest.mark.parametrize(
    ("actions", "kinds"),
    [
        (["Done.", "Done."], {"path", "state", "answer"}),
        ([[FIND, PAY], "Refunded.", ASK, "PX2291"], {"path"}),
        ([FIND, PAY, PAY, "Refunded.", ASK, "PX2291"], {"state"}),
        ([FIND, PAY | {"arguments": {"order_id": "o70", "note": "Ana"}}, PAY, "Refunded.", ASK, "PX2291"], {"state"}),
        ([FIND, PAY | {"arguments": {"order_id": "o71", "note": "x"}}, "Refunded.", ASK, "PX2291"], {"state"}),
        ([FIND, PAY, "", ASK, "PX2291"], {"answer"}),
        ([FIND, PAY, "Refunded.", ASK, "I found it."], {"answer"}),
        ([FIND, PAY, "Refunded.", ASK, 'Here: {"number": "PX2291", "depot": "Leeds"}'], {"answer"}),
    ],
)
def test_an_agent_that_idles_guesses_or_tries_writes_fails(imported, actions, kinds):
    [episode], _ = imported([{"messages": REFUND}])
    assert set(played(episode, actions)[0]) == kinds


def test_each_chat_that_is_left_out_is_named_with_its_reason(imported):
    chats = [
        REFUND,
        REFUND,
        [*user("Hi."), *says("Hello.")],
        [*REFUND[:3], *says("Done.")],
        REFUND[:4],
        [{"role": "elf"}],
    ]
    episodes, told = imported([*({"messages": each} for each in chats), {"text": "?"}])
    reasons = ["the same as", "no tool call", "result of a call", "last reply", '"role"', '"messages"']
    lines = told.splitlines()
    assert len(episodes) == 1
    assert [
        f"chats.jsonl:{at}: left out" in line and why in line
        for at, (line, why) in enumerate(zip(lines, reasons, strict=True), 2)
    ] == [True] * 6


def test_an_edited_episode_is_not_overwritten(imported, tmp_path):
    imported([{"id": "../refund", "messages": REFUND}])
    (tmp_path / "episodes" / "refund.yaml").write_text("# mine")
    assert execute(["import", str(tmp_path / "chats.jsonl"), "--out", str(tmp_path / "episodes")]) == 2
    assert (tmp_path / "episodes" / "refund.yaml").read_text() == "# mine"


def gold(name):
    env = sandbox.make(f"core/{name}")
    env.reset(seed=0)
    while not env.step(env.gold())[2]:
        pass
    return env.conversation()


def test_with_apps_gold_is_executed_and_what_was_looked_up_is_a_reference(imported):
    [episode], _ = imported([gold("messages-gate-code")], "--app", "messages,contacts", "--world", "phone")
    asked, passed_on, _ = episode.document.data["turns"]
    assert asked["answer"]["$value"] == "8264"
    assert passed_on["gold"][-1]["with"]["to"] == {"$ref": "find_contacts.items.0.phone"}


def test_an_answer_to_the_agents_question_is_withheld_and_small_talk_is_dropped(imported):
    chat = [
        *user("Change the screen's brightness."),
        *says("What percent should it be?"),
        *user("Make it 35."),
        *calls("set_screen_brightness", {}, percent=35),
        *says("Done."),
        *user("Thanks!"),
        *says("You're welcome."),
    ]
    elsewhere = [*user("Dim it."), *calls("set_screen_brightness", {}, percent=900), *says("Done.")]
    [episode], told = imported([chat, elsewhere], "--app", "settings", "--world", "phone")
    [turn] = episode.document.data["turns"]
    assert (turn["withhold"][0]["say"], turn["gold"][0]["with"]) == ("Make it 35.", {"percent": {"$slot": "percent"}})
    assert "in this world it fails" in told


@pytest.mark.soak
def test_on_imported_core_words_alone_pass_nothing(imported):
    episodes, _ = imported([gold(episode.id) for episode in sandbox.load("core")])
    assert len(episodes) >= 84
    for words in ("", "Done.", "Which one do you mean?", "Sorry, I can't do that with my tools."):
        assert sandbox.run(episodes, lambda messages, tools, words=words: words).passed == 0
