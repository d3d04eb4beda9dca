"""The whole command, on a very small model."""

import json

import pytest

pytestmark = pytest.mark.torch


@pytest.fixture
def train(command, small, monkeypatch, conformance):
    monkeypatch.setattr("sandbox.training.policy.MOST_REPLY_TOKENS", 4)
    flags = ("--model", small, "--tokens", 5, 20, "--episodes", 4, "--tuning-rate", 0.05)
    return lambda folder, *more: command("train", folder, *flags, *more)


def test_a_run_trains_measures_and_draws(train, command, tmp_path):
    status, out, _ = train(tmp_path, "--steps", 1, "--json")
    results = json.loads(out)
    assert status == 0 and [point["tokens"] for point in results["curve"]] == [0, 5000, 20000]
    assert [each["gain"]["episodes"] for each in results["experiments"].values()] == [4] * 5
    losses = json.loads((tmp_path / "gold-20k" / "progress.json").read_text())["history"]
    assert losses[-1] < losses[0] - 0.5
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    scored = json.loads(command("score", "generated/train", tmp_path / "noisy-5k.noisy.jsonl", "--json")[1])
    assert scored["total"] == 4

    _, out, told = train(tmp_path, "--steps", 2)
    assert "Gain in points" in out and "grpo-2: step 2" in told
    assert "step 1" not in told and "gold-" not in told


def test_an_interrupted_run_goes_on_to_the_same_weights(train, tmp_path, monkeypatch):
    def stop_midway(line):
        if line.startswith("gold-20k"):
            raise KeyboardInterrupt

    train(tmp_path / "whole", "--steps", 1)
    with monkeypatch.context() as patch:
        patch.setattr("sandbox.training.learner._SECONDS_BETWEEN_CHECKPOINTS", -1)
        patch.setattr("sandbox.cli.train.complain", stop_midway)
        with pytest.raises(SystemExit):
            train(tmp_path / "parts", "--steps", 1)
    assert not (tmp_path / "parts" / "gold-20k").exists()
    assert "gold-5k:" not in train(tmp_path / "parts", "--steps", 1)[2]
    whole, parts = (tmp_path / run / "gold-20k" / "model.safetensors" for run in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()


def test_a_model_that_cannot_be_loaded_leaves_the_folder_free(command, tmp_path):
    status, _, error = command("train", tmp_path / "run", "--model", tmp_path)
    assert status == 2 and "no model" in error and not (tmp_path / "run").exists()
