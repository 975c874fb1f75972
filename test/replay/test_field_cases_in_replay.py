import pytest
from bags import write_bag
from field_cases import CASES, CLASS_NAMES, found, frame, topic_of
from helpers import at

from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.ros.messages.relations import from_relation_array


def bag_of(path, messages):
    return write_bag(path, [(f"/{topic_of(message)}", at(n / 100), message) for n, message in enumerate(messages)])


@pytest.mark.parametrize("name", CASES)
def test_replay_gives_the_right_result(cli, tmp_path, name):
    case = CASES[name]
    (tmp_path / "names.yaml").write_text(CLASS_NAMES)
    settings = case.settings | {"class_names": tmp_path / "names.yaml"}
    flags = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    bag = bag_of(tmp_path / "bag", case.messages)
    status, _, errors = cli("replay", bag, "--model", "boxes", "--output-bag", tmp_path / "out", *flags)
    assert status == 0, errors
    with Bag(tmp_path / "out") as written:
        case.check([from_relation_array(message) for _, _, message in written.messages(["/relations"])])
    *warnings, _timing = errors.strip().splitlines()
    assert [case.says in warning for warning in warnings] == [True] * bool(case.says), errors


@pytest.mark.parametrize("stamp", [None, 0.137])
def test_stamps_that_match_no_image_name_the_setting(fails, tmp_path, stamp):
    bag = bag_of(tmp_path / "bag", [frame(0)[0], found(stamp), frame(0.2)[0], found(stamp and stamp + 0.2)])
    said = fails("replay", bag, "--model", "boxes", "--output", tmp_path / "out.jsonl")
    assert "2 images, 2 detection arrays, 0 pairs" in said
    assert "--set pairing=latest" in said
