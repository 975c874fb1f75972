"""What the releases wrote still opens.

The files under released/ were written by those releases' code, and must never be regenerated.
"""

import json
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from bags import records_in
from room import view_of
from scipy.special import expit

from spatial_relations_ros import Observer, Predictor
from spatial_relations_ros.apps.review.folder import Folder
from spatial_relations_ros.config import read_config
from spatial_relations_ros.core.records import read_records
from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.lab.datasets.readers import read_dataset
from spatial_relations_ros.models.finders.owl.finder import OwlFinder
from spatial_relations_ros.planning.mapping import read_mapping
from spatial_relations_ros.planning.pddl import write_problem
from spatial_relations_ros.ros.messages.facts import from_fact_array
from spatial_relations_ros.seeing.examples import load_examples

RELEASED = Path(__file__).parent / "released"
SECOND, THIRD = RELEASED / "second", RELEASED / "third"


def test_records_open_whole():
    path = RELEASED / "records.jsonl"
    assert [json.loads(record.to_json()) for record in read_records(path)] == records_in(path)


@pytest.mark.parametrize("name", ["weights.safetensors", "export.onnx"])
def test_weights_and_exports_give_the_same_answers(name):
    boxes = np.array([[280, 180, 340, 260], [220, 235, 420, 320]])
    found = Predictor.load(RELEASED / name, "cpu").predict(np.zeros((480, 640, 3), np.uint8), boxes)
    assert np.allclose(found.probabilities, json.loads((RELEASED / "probabilities.json").read_text()), atol=1e-4)


def test_a_bag_of_our_messages_opens_and_replays_to_the_same_facts(cli, tmp_path):
    with Bag(RELEASED / "bag") as bag:
        *_, (_, _, last) = bag.messages(["/facts"])
    snapshot = from_fact_array(last)
    stored = {fact.triple for fact in snapshot.facts if fact.truth == 1 and fact.object}
    assert cli("replay", RELEASED / "bag", "--as-recorded", "--facts", tmp_path / "facts.jsonl")[0] == 0
    assert (
        {relation.triple for relation in list(read_records(tmp_path / "facts.jsonl"))[-1].relations} == stored != set()
    )
    assert "(hand_empty)" in write_problem(snapshot, read_mapping(str(RELEASED / "mapping.yaml"))).text


@pytest.mark.parametrize("folder", [RELEASED, SECOND], ids=["first", "second"])
def test_the_config_file_means_what_it_did(folder):
    assert read_config(folder / "default.yaml") == read_config(None)


@pytest.mark.parametrize("folder", [RELEASED, SECOND, THIRD], ids=["first", "second", "third"])
def test_the_released_messages_keep_their_fields(folder):
    with Bag(folder / "bag") as bag:
        ours = [topic for topic, kind in bag.topics.items() if kind.startswith("spatial_relations_ros")]
        recorded = {message.__msgtype__: message for _, _, message in bag.messages(ours)}
    for retired in ("View", "Cues"):  # These passed between our own nodes, and only bags have them now.
        recorded.pop(f"spatial_relations_ros/msg/{retired}", None)
    assert len(recorded) >= 2
    for kind, message in recorded.items():
        live = getattr(import_module("spatial_relations_ros.msg"), kind.rpartition("/")[2])
        assert list(live.get_fields_and_field_types()) == [
            name for name in vars(message) if name.islower() and name[0] != "_"
        ]


def test_a_memory_file_opens_whole_and_user_predicates_apply_to_it(tmp_path):
    stored = json.loads((SECOND / "memory.json").read_text())
    path = shutil.copy(SECOND / "memory.json", tmp_path)
    observer = Observer(model="boxes", memory_file=path, user_predicates=SECOND / "predicates.yaml")
    state = [observer.observe(seconds=200 + n / 5, **view_of([("cup", (3, 0))], 3)) for n in range(8)][-1]
    assert (stored["version"], sorted(state.objects)) == (1, ["apple_1", "block_1", "cup_1", "cup_2"])
    for item in stored["objects"]:
        assert state.objects[item["name"]].position == pytest.approx(item["position"])
    asked = ("apple_1 on block_1", "apple_1 stacked", "cup_1 at left", "cup_1 washed")
    assert list(map(state.holds, asked)) == [True, True, True, None]


def test_a_finder_export_gives_the_same_boxes_and_its_examples_open():
    ((rgb, (example,)),) = load_examples(SECOND / "examples")
    assert (example.label, example.is_rejected, rgb.shape) == ("gear", False, (240, 320, 3))
    stored = json.loads((SECOND / "finder.json").read_text())
    found = OwlFinder(str(SECOND / "finder"), "cpu", 1, {}).propose(rgb, ["cup"])
    assert np.allclose(found.boxes[:4], stored["boxes"], atol=0.02)
    assert np.allclose(expit(found.logits[:4, 0]), stored["scores"], atol=1e-4)


def test_a_reviewed_folder_keeps_its_confirmed_frame():
    (frame,), (example,) = (
        Folder(SECOND / "reviewed", Predictor.load).frames,
        read_dataset(SECOND / "reviewed").examples,
    )
    assert (frame.record.extra["checked"], example.names, example.labels[2, 1, 0]) == (
        True,
        ("cup", "block", "apple"),
        1,
    )


def test_a_bag_with_views_replays_to_the_same_places_and_facts(cli, tmp_path):
    assert cli("replay", SECOND / "bag", "--as-recorded", "--facts", tmp_path / "facts.jsonl")[0] == 0
    stored, rebuilt = (records_in(path)[-1] for path in (SECOND / "last_state.json", tmp_path / "facts.jsonl"))
    assert [(o["id"], o["position"]) for o in rebuilt["objects"]] == [
        (o["id"], o["position"]) for o in stored["objects"]
    ]
    assert [list(r.values())[:3] for r in rebuilt["relations"]] == [list(r.values())[:3] for r in stored["relations"]]


def test_a_bag_with_cues_replays_to_the_same_facts_and_events(cli, tmp_path):
    outputs = "--facts", tmp_path / "facts.jsonl", "--events", tmp_path / "events.jsonl"
    assert cli("replay", THIRD / "bag", "--as-recorded", *outputs)[0] == 0
    stored, rebuilt = (records_in(path)[-1] for path in (THIRD / "last_state.json", tmp_path / "facts.jsonl"))
    assert [(o["id"], o["held"]) for o in rebuilt["objects"]] == [(o["id"], o["held"]) for o in stored["objects"]]
    assert [list(r.values())[:3] for r in rebuilt["relations"]] == [list(r.values())[:3] for r in stored["relations"]]
    with Bag(THIRD / "bag") as bag:
        recorded = [event.subject for _, _, event in bag.messages(["/events"])]
    assert [event["subject"] for event in records_in(tmp_path / "events.jsonl")] == recorded != []


def test_a_config_file_with_a_setting_that_is_gone_still_opens(tmp_path):
    text = "/**/detector_node:\n  ros__parameters: {min_name_score: 0.2, min_confidence: 0.7}\n"
    (tmp_path / "robot.yaml").write_text(text)
    assert read_config(tmp_path / "robot.yaml").detector.min_confidence == 0.7
