import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import assert_obeys_rules
from hypothesis import given
from hypothesis import strategies as st

from spatial_relations_ros.core.predicates import PREDICATES, UNKNOWN, decide, meanings_of, with_implied

ON, IN, ABOVE, UNDER, _, LEFT, RIGHT, *_ = range(9)


@given(st.integers(0, 6), st.integers(0, 2**32), st.sampled_from([1, 6]))
def test_decisions_never_contradict_each_other(count, seed, decimals):
    rng = np.random.default_rng(seed)
    assert_obeys_rules(decide(rng.random((count, count, 9)).round(decimals), rng.random(9).round(decimals), PREDICATES))


def test_the_larger_margin_wins_a_conflict():
    probabilities, thresholds = np.zeros((2, 2, 9)), np.full(9, 0.5)
    probabilities[0, 1, [ON, IN]], thresholds[IN] = (0.8, 0.6), 0.2
    assert np.argwhere(decide(probabilities, thresholds, PREDICATES)).tolist() == [[0, 1, IN]]


def test_a_pair_that_was_not_asked_for_neither_holds_nor_vetoes():
    probabilities = np.full((2, 2, 9), np.nan)
    probabilities[0, 1] = 0
    probabilities[0, 1, [ON, LEFT]] = 0.9
    assert np.argwhere(decide(probabilities, np.full(9, 0.5), PREDICATES)).tolist() == [[0, 1, ON], [0, 1, LEFT]]


def test_rules_leave_a_models_own_predicates_alone():
    assert decide(np.full((2, 2, 2), 0.9), np.full(2, 0.5), ("", "")).sum() == 4


def test_rel3d_directions_are_ours_only_when_seen_from_the_viewer():
    assert meanings_of(["behind", "behind (wrt you)", "to the left of", "on", "under"]) == ("", "behind", "", "on", "")
    assert meanings_of(["behind", "to the left of", "next to", "under"]) == ("behind", "left_of", "next_to", "")


def test_one_label_implies_others_and_no_more():
    labels = np.full((2, 2, 9), UNKNOWN, np.int8)
    labels[0, 1, [ON, LEFT]] = 1
    filled = with_implied(labels, PREDICATES)
    assert filled[0, 1].tolist() == [1, 0, 0, 0, -1, 1, 0, -1, -1]
    assert filled[1, 0].tolist() == [0, 0, 0, 1, -1, 0, 1, -1, -1]


def test_importing_the_package_loads_no_torch():
    code = "import sys, spatial_relations_ros as s; s.Predictor; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif("EXPECTED_NUMPY" not in os.environ, reason="only in the run for a robot's NumPy")
def test_this_run_has_the_numpy_that_it_claims():
    assert np.__version__.split(".")[0] == os.environ["EXPECTED_NUMPY"]
