from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox import Verdict
from sandbox.outcome import Outcome
from sandbox.runs.record import Record
from sandbox.runs.trials import trial_figures


def figures(episodes):
    return trial_figures(
        Record(Outcome(Verdict("e", passed, ())), (), (), (), position=position)
        for position, trials in enumerate(episodes)
        for passed in trials
    )


@given(st.lists(st.lists(st.booleans(), min_size=4, max_size=4), min_size=1, max_size=5), st.integers(2, 4))
def test_the_figures_are_the_means_over_every_choice_of_k_trials(episodes, k):
    for sign, passes in (("@", any), ("^", all)):
        figure = figures(episodes)[f"pass{sign}{k}"]
        assert figure["value"] == pytest.approx(fmean(passes(c) for each in episodes for c in combinations(each, k)))
        assert 0 <= figure["low"] <= figure["value"] <= figure["high"] <= 1


@pytest.mark.parametrize("trials", [1, 8])
def test_the_interval_is_wilsons_and_repeating_an_episode_does_not_narrow_it(trials):
    figure = figures([[True] * trials] * 8 + [[False] * trials] * 2)["pass@1"]
    assert figure == pytest.approx({"value": 0.8, "low": 0.4902, "high": 0.9433}, abs=1e-4)
