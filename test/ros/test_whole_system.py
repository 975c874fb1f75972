import subprocess
import sys

from helpers import ROOT
from restack import run_scenes
from soak import soak


def test_the_nodes_outlive_every_fault_of_the_soak():
    counts, slowest, _ = soak(0, "default")
    assert len(counts) == 5
    assert max(slowest.values()) < 30  # where the soak gives up; its own run holds the times to 2 s


def test_a_planner_restacks_blocks_from_the_facts_alone():
    (outcome,) = run_scenes([0])
    assert outcome.reached
    assert outcome.confirmed == outcome.moves > 0


def test_the_demo_prints_what_arrives():
    printed = subprocess.run(
        [sys.executable, ROOT / "tools/demo.py"], capture_output=True, text=True, check=True
    ).stdout
    assert "cup_1 on saucer_1" in printed
    assert "s  block_" in printed
