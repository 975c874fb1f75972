"""Floors on real videos, which are kept beside the checkout."""

import json

import pytest
from bags import records_in
from helpers import outside_data

pytestmark = pytest.mark.usefixtures("shared_towers")
ABSENT = ["banana", "bottle", "spoon", "laptop", "scissors", "book", "apple", "hammer", "shoe", "keyboard"]


@pytest.fixture
def states(cli, tmp_path):
    def run(clip, *flags):
        video = outside_data(f"data/{clip}/video.mp4")
        status, _, errors = cli("replay", video, "--facts", tmp_path / "facts.jsonl", "--overwrite", *flags)
        assert status == 0, errors
        return records_in(tmp_path / "facts.jsonl")

    return run


def labels_in(states):
    return sorted({(item["id"], item["label"]) for state in states for item in state["objects"]})


def rests(state):
    labels = {item["id"]: item["label"] for item in state["objects"]}
    facts = (r for r in state["relations"] if r["predicate"] in ("on", "in") and r.get("holds", True))
    return {(labels[fact["subject"]], fact["predicate"], labels[fact["object"]]) for fact in facts}


def test_corn_is_no_banana(states):
    named = states("clips/openvla_corn_plate", "--classes", "banana", "plate", "table")
    assert [label for _, label in labels_in(named)] == ["plate", "table"]
    assert all(0.5 <= item["confidence"] < 1 for item in named[-1]["objects"])


def test_more_labels_cost_no_true_object_and_add_no_false_one(states):
    there = ["table", "corn", "plate", "bell pepper", "milk carton"]
    few, many = (states("clips/openvla_corn_plate", "--end", 4, "--classes", *there, *more) for more in ([], ABSENT))
    assert labels_in(many) == labels_in(few) and len(labels_in(few)) >= 4


def test_neither_a_tomato_nor_the_gripper_is_a_pot(states):
    named = states("open-clips/corn_in_pot", "--classes", "corn", "pot")
    assert [name for name, label in labels_in(named) if label == "pot"] == ["pot_1"]


@pytest.mark.parametrize("clip", ["corn_in_pot"])
def test_a_shown_pick_ends_in_the_labelled_facts(states, tmp_path, clip):
    first, *_, last = records_in(outside_data(f"data/open-clips/{clip}/labels.jsonl"))
    (tmp_path / "shown.json").write_text(json.dumps(first))
    shown = states(f"open-clips/{clip}", "--objects", tmp_path / "shown.json")
    assert rests(shown[-1]) == rests(last) != rests(first)
    assert any(item["held"] for state in shown for item in state["objects"])
