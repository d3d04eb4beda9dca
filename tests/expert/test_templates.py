"""Each expert template is sound, its twins need different play, and a second solution agrees with its gold.

A solution in `solutions/` is a function named for its template, as `support_late_return` is for `support.late_return`.
It sees only what an agent sees, and shares no code with the templates or the apps' policies.
"""

import json
import runpy
from pathlib import Path

import pytest

import sandbox
from sandbox.generate.catalog import Catalog
from sandbox.generate.stream import Stream

TEMPLATES = Catalog().expert_templates
SOLUTIONS = {
    name: solution
    for file in sorted(Path(__file__).with_name("solutions").glob("*.py"))
    for name, solution in runpy.run_path(str(file)).items()
}
each_template = pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.name)


class Agent:
    """An episode as a solution meets it: `system`, the user's latest words in `heard`, `call` and `say`."""

    def __init__(self, episode):
        self._env = sandbox.make(episode)
        self.system, self.heard = (message["content"] for message in self._env.reset(seed=0)[0]["messages"])

    def call(self, tool, /, **arguments):
        return json.loads(self._env.step({"name": tool, "arguments": arguments})[0]["messages"][0]["content"])

    def every(self, tool, /, **arguments):
        """Return the items of all pages."""
        first = self.call(tool, **arguments)
        later = (self.call(tool, **arguments, page=page) for page in range(2, first["pages"] + 1))
        return [item for page in (first, *later) for item in page["items"]]

    def say(self, words):
        """Return the user's next words, or None when the episode is over."""
        messages = self._env.step(words)[0]["messages"]
        self.heard = messages[-1]["content"] if messages else None
        return self.heard


def gold_actions(episode):
    env, actions = sandbox.make(episode), []
    env.reset(seed=0)
    while len(env.verdict().turns) < env.verdict().total_turns:
        actions.append(env.gold())
        env.step(actions[-1])
    return actions


def passes(episode, actions):
    env = sandbox.make(episode)
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    return env.verdict().passed


def check_pairs(template, pairs):
    stream = Stream(template.split, {"difficulty": "expert", "template": template.name})
    for pair in range(pairs):
        (first, rejected), (second, also) = stream.composed(2 * pair), stream.composed(2 * pair + 1)
        assert [each.cause for each in (*rejected, *also) if each.fault] == []
        assert second.spec.twin_of == first.id
        assert not passes(second, gold_actions(first)) and not passes(first, gold_actions(second)), first.id
        for episode in (first, second):
            agent = Agent(episode)
            SOLUTIONS[template.name.replace(".", "_")](agent)
            assert agent._env.verdict().passed, str(agent._env.verdict())


@each_template
def test_a_pair_of_twins_is_sound_and_solved_a_second_way(template):
    check_pairs(template, 1)


@pytest.mark.soak
@each_template
def test_twenty_pairs_of_twins_are_sound_and_solved_a_second_way(template):
    check_pairs(template, 20)
