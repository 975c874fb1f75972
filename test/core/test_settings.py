import pytest
from helpers import ROOT

from spatial_relations_ros.config import read_config
from spatial_relations_ros.errors import InputError


def config(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text, "utf-8")
    return read_config(tmp_path / "c.yaml")


@pytest.mark.parametrize("node", ["relation_node:", "/**/relation_node:", "/robot/relation_node:", "/**:"])
def test_each_way_of_naming_the_node_is_read(tmp_path, node):
    text = f"\ufeff{node}\r\n  ros__parameters:\r\n    use_sim_time: true\r\n    min_score: 1\r\n"
    text += "    predicates: [on, in]\r\n"
    settings = config(tmp_path, text + "    thresholds: {on: 0.7}\r\n    thresholds.in: 2e-1\r\n").relations
    assert (settings.min_score, settings.predicates, settings.thresholds) == (1.0, ("on", "in"), {"on": 0.7, "in": 0.2})


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("paring: latest", "did you mean pairing"),
        ("pairing: newest", "one of stamp, latest"),
        ("pairing:\xa0latest", "must hold `name: value` entries"),
        ("max_objects: 1000", "from 2 to 256"),
        ("max_objects: 2.5", "whole number"),
        ("min_score: 0,5", "a number, not '0,5'"),
        ("include_classes: cup", r"list in \[ \]"),
        ("thresholds: {on: 60}", "thresholds.on must be from 0 to 1"),
        ("rotation: 0\n    rotation: 90", "line 4.*given twice"),
        ("\tpairing: latest", "line 3: not valid YAML"),
    ],
)
def test_a_wrong_entry_is_named(tmp_path, entry, cause):
    with pytest.raises(InputError, match=cause):
        config(tmp_path, f"relation_node:\n  ros__parameters:\n    {entry}\n")


def test_a_file_for_no_node_of_ours_is_refused(tmp_path):
    with pytest.raises(InputError, match="no `ros__parameters` section"):
        config(tmp_path, "pairing: latest")


def test_the_shipped_files_say_what_they_claim():
    assert read_config(ROOT / "config/default.yaml") == read_config(None)
    found = {path.stem: read_config(path).relations for path in (ROOT / "config/detectors").iterdir()}
    assert (found["depthai"].trust_ids, found["isaac_ros"].box_mapping, found["yolo_ros"].trust_ids) == (
        False,
        "letterbox",
        True,
    )
