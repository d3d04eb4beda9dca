import json

import pytest

import sandbox


@pytest.fixture
def evening(tmp_path):
    """An episode of two turns, each with one call."""
    turns = [
        {"user": "Put the phone on vibrate.", "gold": [{"call": "set_ringer_mode", "with": {"mode": "vibrate"}}]},
        {"user": "Dim the screen to 30.", "gold": [{"call": "set_screen_brightness", "with": {"percent": 30}}]},
    ]
    path = tmp_path / "evening.json"
    path.write_text(json.dumps({"format": 1, "id": "evening", "world": "phone", "apps": ["settings"], "turns": turns}))
    return path


@pytest.fixture
def follow_gold():
    def follow(episode, **options):
        """Play gold through a session's functions, and return the session."""
        env = sandbox.make([episode], **options)
        env.reset(seed=1)
        session = sandbox.Session(env)
        while session.listen() is not None:
            while not isinstance(action := env.gold(), str):
                if isinstance(action, list):
                    session.call_together((call["name"], call["arguments"]) for call in action)
                else:
                    {each.__name__: each for each in session.functions}[action["name"]](**action["arguments"])
            session.reply(action)
        return session

    return follow
