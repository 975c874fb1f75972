import pytest
from helpers import ROOT

from spatial_relations_ros.config import read_config
from spatial_relations_ros.core.errors import InputError, explain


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


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(7))
CLASH = "relation_node: {ros__parameters: {thresholds: 0.5, thresholds.on: 0.6}}"


@pytest.mark.parametrize(
    "text", ["a: 2024-13-45", "a: !!bool maybe", "a: &a {b: *a}", "[" * 2000, BOMB, CLASH], ids=range(6)
)
def test_yaml_that_cannot_be_used_gives_one_short_line_with_the_files_name(tmp_path, text):
    with pytest.raises(InputError, match=r"c\.yaml") as raised:
        config(tmp_path, text)
    assert len(str(raised.value)) < 400


def test_what_param_dump_prints_is_read(tmp_path):
    dump = (
        "/relation_node:\n  ros__parameters:\n    use_sim_time: false\n    pairing: latest\n    predicates:\n    - ''\n"
    )
    dump += "    qos_overrides:\n      /parameter_events:\n        publisher:\n          depth: 1000\n"
    assert config(tmp_path, dump).relations.pairing == "latest"


def test_an_override_reaches_the_bundled_detector_too():
    found = read_config(None, {"min_score": 0.3, "rotation": 90, "threads": 2})
    assert (found.detector.min_score, found.detector.rotation, found.detector.threads) == (0.7, 90, 2)
    assert found.relations.min_score == 0.3  # the two nodes mean different things by it


def test_beside_ros_a_missing_module_is_not_mended_with_an_extra(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    assert "install-python-deps openai" in explain(ModuleNotFoundError(name="openai"))
