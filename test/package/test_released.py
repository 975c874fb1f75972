"""What the first release wrote still opens.

The files in released/ were written by that release's code, and must never be regenerated.
"""

import json
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from bags import records_in

from spatial_relations_ros import Predictor
from spatial_relations_ros.config import read_config
from spatial_relations_ros.core.records import read_records
from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.planning.mapping import read_mapping
from spatial_relations_ros.planning.pddl import write_problem
from spatial_relations_ros.ros.messages.facts import from_fact_array

RELEASED = Path(__file__).parent / "released"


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


def test_the_config_file_means_what_it_did():
    assert read_config(RELEASED / "default.yaml") == read_config(None)


def test_the_released_messages_keep_their_fields():
    with Bag(RELEASED / "bag") as bag:
        recorded = {message.__msgtype__: message for _, _, message in bag.messages(bag.topics)}
    for kind, message in recorded.items():
        live = getattr(import_module("spatial_relations_ros.msg"), kind.rpartition("/")[2])
        assert list(live.get_fields_and_field_types()) == [
            name for name in vars(message) if name.islower() and name[0] != "_"
        ]
