"""No command replaces an input, a recording or a person's work."""

import shutil

import pytest
from bags import frames, write_bag

BOXES = ("--model", "boxes")


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", frames())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_overwrite_spares_the_input_and_other_recordings(fails, bag, tmp_path):
    other = shutil.copytree(bag, tmp_path / "recording")
    (tmp_path / "link.jsonl").symlink_to(bag / "bag.mcap")
    before = contents(tmp_path)
    for flag, output in (
        ("--facts", bag / "bag.mcap"),
        ("--facts", tmp_path / "link.jsonl"),
        ("--facts", other / "bag.mcap"),
        ("--output-bag", other),
        ("--frames", tmp_path),
    ):
        assert "choose another name" in fails("replay", bag, *BOXES, flag, output, "--overwrite")
    assert contents(tmp_path) == before


def test_overwrite_replaces_our_own_frames_whole_but_not_once_a_person_has_changed_one(cli, fails, bag, tmp_path):
    flags = ("--frames", tmp_path / "frames", "--overwrite")
    assert cli("replay", bag, *BOXES, *flags)[0] == cli("replay", bag, *BOXES, *flags, "--stride", 4)[0] == 0
    (record,) = (tmp_path / "frames").glob("*.json")
    record.write_text(record.read_text().replace('"checked": false', '"checked": true'))
    assert record.name in fails("replay", bag, *BOXES, *flags)


def test_predict_replaces_a_picture_only_on_request_and_never_its_input(cli, fails, coffee, tmp_path):
    command = ("predict", coffee[0], "--boxes", coffee[1], *BOXES, "--overlay")
    assert cli(*command, tmp_path / "out.jpg")[0] == 0
    assert "--overwrite" in fails(*command, tmp_path / "out.jpg")
    assert "is an input" in fails(*command, coffee[0], "--overwrite")


def test_two_outputs_never_share_a_name_and_times_must_be_numbers(fails, bag, tmp_path):
    assert "give each its own" in fails("replay", bag, "--facts", tmp_path / "a", "--events", tmp_path / "a")
    assert "number of seconds" in fails("replay", bag, "--start", "nan")
