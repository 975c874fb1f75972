"""No command replaces an input, a recording or a person's work."""

import shutil
import subprocess
import sys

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


def test_a_file_that_a_setting_names_is_an_input(fails, bag, tmp_path):
    (rules := tmp_path / "rules.yaml").write_text("version: 1\npredicates: {}\n")
    assert "is an input" in fails("replay", bag, "--set", f"user_predicates={rules}", "--json", rules, "--overwrite")


def test_a_run_that_is_killed_leaves_the_earlier_output_and_stops_no_later_run(cli, bag, tmp_path):
    command = ("replay", bag, *BOXES, "--output-bag", tmp_path / "out", "--overwrite")
    assert cli(*command)[0] == 0
    before = contents(tmp_path / "out")
    program = "import os, sys, spatial_relations_ros.io.bags.writer as w, spatial_relations_ros.cli.main as m\n"
    program += "w.BagWriter.close = lambda _: os.kill(os.getpid(), 9)\nm.main(sys.argv[1:])"
    assert subprocess.run([sys.executable, "-c", program, *map(str, command)], check=False).returncode == -9
    assert contents(tmp_path / "out") == before
    assert cli(*command)[0] == 0 and not list(tmp_path.glob(".*"))


def test_a_full_disk_is_named_with_the_path(fails, bag):
    assert "/dev/full: No space left" in fails("replay", bag, *BOXES, "--facts", "/dev/full")
