"""Floors on real videos, which are kept beside the checkout."""

import json

import av
import pytest
from bags import records_in
from helpers import ROOT, outside_data

from spatial_relations_ros import Observer

pytestmark = pytest.mark.usefixtures("shared_towers")
SETTLED_NS = 700_000_000
ABSENT = ["banana", "bottle", "spoon", "laptop", "scissors", "book", "apple", "hammer", "shoe", "keyboard"]


@pytest.fixture
def states(cli, tmp_path, request):
    """The models' answers are kept, so only the first run on a computer is slow."""
    store = request.config.cache.mkdir("answers")

    def run(clip, *flags):
        video = outside_data(f"data/{clip}/video.mp4")
        status, _, errors = cli(
            "replay", video, "--facts", tmp_path / "facts.jsonl", "--overwrite", "--store", store, *flags
        )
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


def show_first(tmp_path, clip):
    first = records_in(outside_data(f"data/{clip}/labels.jsonl"))[0]
    objects = [item for item in first["objects"] if not (item.get("hidden") or item.get("ignore"))]
    (tmp_path / "shown.json").write_text(json.dumps({"stamp_ns": first["stamp_ns"], "objects": objects}))
    return "--objects", tmp_path / "shown.json"


def test_the_open_clips_keep_their_score(states, tmp_path):
    hits = wrong = 0
    for clip in sorted(path.name for path in outside_data("data/open-clips").iterdir() if path.is_dir()):
        labels = records_in(outside_data(f"data/open-clips/{clip}/labels.jsonl"))
        shown = states(f"open-clips/{clip}", *show_first(tmp_path, f"open-clips/{clip}"))
        assert rests(shown[-1]) == rests(labels[-1]) != rests(labels[0]), clip
        for record in labels:
            said = rests(min(shown, key=lambda state: abs(state["stamp_ns"] - record["stamp_ns"] - SETTLED_NS)))
            hits, wrong = hits + len(said & rests(record)), wrong + len(said ^ rests(record))
        assert any(item["held"] for state in shown for item in state["objects"]), clip
    assert 2 * hits / (2 * hits + wrong) > 0.9


def test_the_demo_clip_ends_in_two_stacks(cli, tmp_path):
    flags = "--classes", "toy block", "bowl", "can", "--facts", tmp_path / "facts.jsonl"
    assert cli("replay", ROOT / "examples/demo/clip", *flags)[0] == 0
    last = records_in(tmp_path / "facts.jsonl")[-1]
    stacks = [(r["subject"], r["object"]) for r in last["relations"] if r["predicate"] in ("on", "in")]
    assert len(stacks) == 2
    assert len({name for stack in stacks for name in stack if name.startswith("toy_block")}) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("clip", "classes", "picked", "placed"),
    [
        ("clips/hamster_grapes_bowl", ["grapes", "bowl"], {"grapes"}, {"grapes"}),
        ("episodes/oft_aloha_dropped_beside_pot", [], {"lid", "green_pepper"}, {"lid", "green_pepper"}),
        ("episodes/hamster_franka_pushed_against_bowl", [], {"shrimp"}, set()),
    ],
)
def test_only_what_the_robot_carries_is_picked_and_placed(states, tmp_path, clip, classes, picked, placed):
    states(
        clip, *(["--classes", *classes] if classes else show_first(tmp_path, clip)), "--events", tmp_path / "e.jsonl"
    )
    events = records_in(tmp_path / "e.jsonl")
    for kind, expected in (("picked", picked), ("placed", placed)):
        assert {event["subject"].rpartition("_")[0] for event in events if event["kind"] == kind} == expected


@pytest.mark.slow
def test_a_surface_needs_no_name(cli, tmp_path):
    about = json.loads(outside_data("data/rollouts/so101_eraser_box/set.json").read_text())["shown"]
    (tmp_path / "shown.json").write_text(json.dumps({"objects": about["objects"]}))
    video = outside_data(f"data/rollouts/so101_eraser_box/{about['episode']}")
    assert cli("replay", video, "--objects", tmp_path / "shown.json", "--facts", tmp_path / "facts.jsonl")[0] == 0
    assert rests(records_in(tmp_path / "facts.jsonl")[-1]) == {("eraser", "in", "box")}


@pytest.mark.slow
def test_a_live_stream_that_starts_over_has_the_new_scenes_facts():
    with av.open(str(outside_data("data/clips/umi_cup_saucer/video.mp4"))) as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    observer = Observer(classes=["cup", "saucer", "table"])
    said = [observer.observe(rgb, n / 10) for n, rgb in enumerate(frames + frames[:1] * 50)]
    assert (said[len(frames) - 1].holds("cup on saucer"), said[-1].holds("cup on table")) == (True, True)
    assert not said[-1].holds("cup on saucer")
    assert sorted(said[-1].objects) == ["cup_1", "saucer_1", "table_1"]


@pytest.mark.slow
def test_an_example_finds_its_thing_in_another_recording_and_no_look_alike(states, tmp_path):
    source = outside_data("data/episodes/openvla_franka_empty_gripper")
    with av.open(str(source / "video.mp4")) as file:
        next(file.decode(video=0)).to_image().save(tmp_path / "first.png")
    shown = [o for o in records_in(source / "labels.jsonl")[0]["objects"] if o["label"] in ("salt shaker", "plate")]
    (tmp_path / "shown.json").write_text(json.dumps({"image": "first.png", "objects": shown}))
    found = states("episodes/openvla_franka_wrong_object", "--objects", tmp_path / "shown.json")
    assert labels_in(found) == [("plate_1", "plate")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("clip", "clear"), [("episodes/openvla_franka_empty_gripper", True), ("clips/openvla_corn_plate", False)]
)
def test_a_plates_own_well_leaves_it_clear_and_an_unnamed_toy_does_not(states, clip, clear):
    assert [item["clear"] for item in states(clip, "--classes", "plate")[-1]["objects"]] == [clear]
