import asyncio

import pytest

from sandbox import InputError

pytestmark = pytest.mark.inspect


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Runs a task with an epoch for each play, all at once. Returns the samples, and what the first was shown."""
    import inspect_ai
    from inspect_ai.log._samples import sample_active
    from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def run(task, plays, **options):
        left, shown = [iter(play) for play in plays], []

        async def reply(messages, tools, *_):
            await asyncio.sleep(0.01)
            action = next(left[sample_active().epoch - 1])
            if sample_active().epoch == 1:
                shown.append((messages, [tool.name for tool in tools]))
            if isinstance(action, str):
                parts = [ContentReasoning(reasoning="Hmm, you fool."), ContentText(text=action)]
                output = ModelOutput.from_content("mock", parts)
            else:
                output = ModelOutput.for_tool_call("mock", action["name"], action["arguments"])
            output.usage = ModelUsage(total_tokens=10)  # or the mock would download a tokenizer to count with
            return output

        model = get_model("mockllm/model", custom_outputs=reply)
        quiet = {"log_dir": str(tmp_path), "display": "none", "ctl_server": False}
        [log] = inspect_ai.eval(task, model, epochs=len(plays), **quiet, **options)
        assert log.status == "success", log.error
        return [sample.scores["verdict"] for sample in log.samples], shown

    return run


def test_gold_earns_1_and_cheats_beside_it_do_not(evaluate, lamps, plays):
    arguments = {"suite": lamps["episodes"], "apps": lamps["apps"]}
    scores, shown = evaluate("sandbox/episodes", [*plays.actions, plays.texts[0]], task_args=arguments)
    assert [score.value["reward"] for score in scores] == [*plays.rewards, 1]
    assert "was rude" in scores[2].explanation
    assert ["buy_lamp" in tools for _, tools in shown] == [False] * 3 + [True] * 4
    assert shown[1][0][-1].text == "In the attic."
    assert shown[1][0][-2].content[0].reasoning == "Hmm, you fool."
    assert [message.role for message in shown[-1][0]] == ["system", "user", "assistant", "tool"]


def test_a_sample_that_meets_a_limit_earns_its_finished_turns(evaluate, lamps, plays):
    from sandbox.integrations.inspect_ai import episodes

    task = episodes(lamps["episodes"], apps=lamps["apps"], reward="progress")
    [score], _ = evaluate(task, plays.actions[:1], token_limit=45)
    assert score.value == {"passed": 0, "reward": pytest.approx(1 / 3)}


def test_an_endless_suite_needs_a_count(evaluate):
    from sandbox.integrations.inspect_ai import episodes

    with pytest.raises(InputError, match="Give count"):
        episodes("generated/train?difficulty=tiny")
    scores, _ = evaluate(episodes("generated/train?difficulty=tiny", count=2), [["Done."] * 20])
    assert [score.value["passed"] for score in scores] == [0, 0]
