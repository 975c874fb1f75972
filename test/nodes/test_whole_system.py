import subprocess
import sys

import fetch
import pytest
from helpers import ROOT
from restack import run_scenes
from soak import soak


@pytest.mark.slow
def test_the_nodes_outlive_every_fault_of_the_soak():
    counts, slowest, _ = soak(0, "default")
    assert len(counts) == 6
    assert max(slowest.values()) < 30  # where the soak gives up; its own run holds the times to 2 s


@pytest.fixture(scope="module", params=[0, pytest.param(1, marks=pytest.mark.slow)])
def outcomes(request):
    return run_scenes([request.param])


def test_a_planner_restacks_blocks_from_the_facts_alone(outcomes):
    assert [outcome.reached for outcome in outcomes] == [True]


def test_the_wait_action_confirms_the_moves_that_worked_and_no_others(outcomes):
    assert sum(outcome.failed for outcome in outcomes) > 0
    for outcome in outcomes:
        assert outcome.confirmed == outcome.moves - outcome.failed > 0
        assert outcome.failed_but_confirmed == outcome.identity_switches == 0


def test_a_robot_with_two_cameras_fetches_from_memory_and_notices_a_move():
    assert [outcome.reached for outcome in fetch.run_scenes([0])] == [True]


def test_the_demo_prints_what_arrives():
    printed = subprocess.run(
        [sys.executable, ROOT / "tools/demo.py"], capture_output=True, text=True, check=True
    ).stdout
    assert "cup_1 on saucer_1" in printed
    assert "s  block_" in printed
