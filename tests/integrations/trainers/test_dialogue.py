import asyncio
import json

import pytest

import sandbox
from sandbox.integrations.dialogue import Dialogue, Start, starts


def follow_gold(dialogue):
    """Return the chat that was sent before each reply."""
    chats = []
    while not dialogue.done:
        chats.append(dialogue.messages)
        action = dialogue.env.gold()
        reply = {"role": "assistant", "content": action, "reasoning": f"Step {len(chats)}."}
        if not isinstance(action, str):
            calls = action if isinstance(action, list) else [action]
            functions = [call | {"arguments": json.dumps(call["arguments"])} for call in calls]
            reply |= {"content": None, "tool_calls": [{"type": "function", "function": each} for each in functions]}
        asyncio.run(dialogue.step(reply))
    return chats


def test_gold_earns_1_under_noise_and_every_call_is_answered():
    env = sandbox.make(sandbox.load("core")[::12], noise="heavy", faults=0.1, replies="marked", reward="shaped")
    for start in starts(env):
        dialogue = Dialogue(env, start)
        chat = follow_gold(dialogue)[-1]
        assert dialogue.reward() == 1, start
        called = [call["id"] for message in chat for call in message.get("tool_calls", ())]
        assert called == [message["tool_call_id"] for message in chat if message["role"] == "tool"]


class Polite:
    def respond(self, cue):
        return cue.scripted._replace(text=f"Please! {cue.scripted.text}") if cue.scripted else None


def test_a_user_of_your_own_speaks_and_replies_keep_their_reasoning(lamps):
    dialogue = Dialogue(sandbox.make(**lamps, user=Polite()), Start("three-lamps", 0))
    chat = follow_gold(dialogue)[-1]
    assert (chat[1]["content"], chat[2]["reasoning"]) == ("Please! Put a lamp in the shed.", "Step 6.")
    assert dialogue.reward() == 1


@pytest.mark.parametrize("count", [0, -1, 1.5, "3"])
def test_a_count_is_a_number_of_episodes(env, count):
    with pytest.raises(sandbox.InputError, match="1 or more"):
        starts(env, count)
