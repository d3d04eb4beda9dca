"""What is scored and how it is compared. None of this needs torch."""

import json
import random
import sys

import pytest

import sandbox
from sandbox.contamination.comparison import Score, compare
from sandbox.contamination.passages import passages


def suite(rng, count, *, style=1.0, skill=1.0, reference=False):
    """Episodes differ in length and in how hard they are, and the two models mostly agree on which are hard."""
    scores = []
    for _ in range(count):
        characters = int(rng.lognormvariate(4, 0.5))
        loss = characters * style * rng.lognormvariate(0, 0.25)
        scores.append(Score(characters, loss * skill * rng.lognormvariate(0, 0.05), loss if reference else None))
    return scores


@pytest.mark.parametrize("reference", [False, True])
@pytest.mark.parametrize("count", [10, 40])
def test_the_interval_holds_the_true_ratio_about_95_times_in_100(count, reference):
    rng = random.Random(0)
    found = [
        compare(suite(rng, count, skill=0.7, reference=reference), suite(rng, count, reference=reference))
        for _ in range(400)
    ]
    assert 0.92 <= sum(each.low <= 0.7 <= each.high for each in found) / len(found) <= 0.98


def test_a_reference_tells_a_plain_style_and_a_better_model_from_a_seen_suite():
    rng = random.Random(0)
    new = suite(rng, 50, skill=0.5, reference=True)
    plain, seen = (suite(rng, 50, style=0.6, skill=skill, reference=True) for skill in (0.5, 0.4))
    assert (compare(plain, new).looks_seen, compare(seen, new).looks_seen) == (False, True)
    assert compare(*([each._replace(reference=None) for each in side] for side in (plain, new))).looks_seen
    assert not compare(new, seen).looks_seen


def test_a_sure_but_slight_difference_is_not_called_seen():
    rng = random.Random(0)
    found = compare(suite(rng, 5000, style=0.97), suite(rng, 5000))
    assert found.high < 1 and not found.looks_seen


def test_loss_is_per_character_over_the_whole_suite():
    found = compare([Score(10, 10.0), Score(90, 10.0)], [Score(50, 20.0), Score(50, 20.0)])
    assert (found.old.loss, found.new.loss, found.ratio) == (0.2, 0.4, 0.5)


def dimming(percent, name=None):
    gold = [{"call": "get_settings"}, {"call": "set_screen_brightness", "with": {"percent": percent}}]
    turns = [{"user": f"Answer briefly.\nDim it to {percent}.", "gold": gold}]
    return {"format": 1, "id": name or f"dim-{percent}", "world": "phone", "apps": ["settings"], "turns": turns}


def test_only_what_is_particular_to_an_episode_is_scored_and_only_once():
    found = passages(sandbox.load([*map(dimming, (10, 20, 30)), dimming(10, "again")]))
    assert len(found) == 3
    assert found[0] == (
        ("words", "Dim it to 10."),
        ("calls", '{"name": "set_screen_brightness", "arguments": {"percent": 10}}'),
    )


def test_too_few_episodes_are_refused(command, tmp_path):
    (tmp_path / "few.json").write_text(json.dumps([dimming(10 + at % 3, f"e{at}") for at in range(12)]))
    status, _, error = command("contamination", "core", tmp_path / "few.json", "--model", "m", "--limit", 12)
    assert status == 2 and "needs 10 episodes" in error and 'few.json" has 3' in error


def test_a_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.warns(UserWarning, match="10 of the episodes are in both"):
        status, _, error = command("contamination", "core", "core", "--model", "m", "--limit", 10)
    assert status == 2 and "toolcall-sandbox[train]" in error


def test_a_missing_folder_is_named(command):
    status, _, error = command(
        "contamination", "core", "generated/test?difficulty=tiny", "--model", "./m", "--limit", 12
    )
    assert status == 2 and "./m: there is no such folder" in error
