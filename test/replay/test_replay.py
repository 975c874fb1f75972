import json
import os
import shutil
import signal
import sqlite3
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from bags import frames, records_in, write_bag
from helpers import DEMO, KIT, STACK, at, detections_at, image_at, outside_data, predictor, scene_of, spot_scorer
from rosbags.convert import convert

from spatial_relations_ros.apps.replay import outputs
from spatial_relations_ros.apps.replay.explain import overriding_rule
from spatial_relations_ros.apps.scoring.steadiness import Steadiness
from spatial_relations_ros.core.records import Record, read_records, write_records
from spatial_relations_ros.core.scene import Relation, SceneObject
from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.ros.messages.facts import from_fact_array

CLIP, LABELS = DEMO / "clip", DEMO / "clip" / "labels.jsonl"


@pytest.fixture
def replay(cli, tmp_path):
    def run(bag, *flags):
        status, _, run.errors = cli(
            "replay", bag, "--model", "boxes", "--output", tmp_path / "out.jsonl", "--overwrite", *flags
        )
        assert status == 0, run.errors
        return records_in(tmp_path / "out.jsonl")

    return run


def stamps(records):
    return [round((record["stamp_ns"] - at(0)) / 1e8) for record in records]


def facts_in(path):
    with Bag(path) as bag:
        return [from_fact_array(message).facts for _, _, message in bag.messages(["/facts"])]


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("MCAP", None), ("SQLITE3", None), ("MCAP", "STORAGE"), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE")],
)
def test_every_storage_reads_alike_as_a_folder_or_its_file(replay, tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", frames(), storage, compression)
    from_folder = replay(bag)
    assert stamps(from_folder) == [0, 1, 2, 3]
    assert replay(next(bag.glob("bag*"))) == from_folder


def test_a_humble_bag_with_no_definitions_is_read(replay, tmp_path):
    bag = write_bag(tmp_path / "bag", frames(), "SQLITE3")
    with sqlite3.connect(next(bag.glob("*.db3"))) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;")
    assert stamps(replay(bag)) == [0, 1, 2, 3]


def test_a_ros_1_bag_is_read(replay, tmp_path):
    source = write_bag(tmp_path / "bag", frames())
    convert([source], tmp_path / "old.bag", None, None, None, "file", KIT.store, None, (), (), (), ())
    assert replay(tmp_path / "old.bag") == replay(source)


def split_bag(folder):
    rows = sorted(frames(6), key=lambda row: row[1])
    folder.mkdir()
    for number, part in enumerate((rows[:7], rows[7:])):
        shutil.move(next(write_bag(folder.parent / str(number), part).glob("*.mcap")), folder / f"bag_{number}.mcap")
    return folder


def test_a_split_bag_is_read_across_its_files(replay, tmp_path):
    bag = split_bag(tmp_path / "bag")
    metadata = yaml.safe_load((write_bag(tmp_path / "whole", frames(6)) / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = ["bag_0.mcap", "bag_1.mcap"]
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert stamps(replay(bag)) == list(range(6))


def test_after_a_power_loss_the_whole_files_are_used_and_the_repair_is_named(replay, fails, tmp_path):
    bag = split_bag(tmp_path / "bag")
    os.truncate(bag / "bag_1.mcap", 100_000)
    assert stamps(replay(bag)) == [0, 1, 2]
    assert "mcap recover" in replay.errors
    assert "mcap recover" in fails("replay", bag / "bag_1.mcap")


def test_several_or_no_candidates_list_the_topics_and_the_flag(replay, fails, tmp_path):
    bag = write_bag(tmp_path / "two", frames() + frames(image="/wrist", detections="/other"))
    assert "--image-topic: /cam/color, /wrist" in fails("replay", bag)
    assert "--detections-topic: /other, /yolo/boxes" in fails("replay", bag, "--image-topic", "wrist")
    assert len(replay(bag, "--image-topic", "/wrist", "--detections-topic", "/other")) == 4
    assert "/yolo/boxes (vision_msgs" in fails("replay", write_bag(tmp_path / "blind", frames()[1::2]))
    assert "no bag at" in fails("replay", tmp_path / "none")


def test_a_depth_topic_is_no_candidate(replay, tmp_path):
    assert (
        len(replay(write_bag(tmp_path / "bag", [*frames(), ("/depth", at(0), replace(image_at(0), encoding="16UC1"))])))
        == 4
    )


def test_zero_stamps_name_the_flag_and_the_flag_works(replay, fails, tmp_path):
    bag = write_bag(
        tmp_path / "bag",
        [(topic, time, detections_at(None) if "yolo" in topic else message) for topic, time, message in frames()],
    )
    assert "--set pairing=latest" in fails("replay", bag, "--model", "boxes", "--output", tmp_path / "none.jsonl")
    assert not (tmp_path / "none.jsonl").exists()
    assert len(replay(bag, "--set", "pairing=latest")) == 4


def test_bad_frames_and_boxes_are_counted_and_the_rest_goes_on(replay, tmp_path):
    rows = frames()
    rows[0][2].step = 5
    rows[3] = (*rows[3][:2], detections_at(0.1, [STACK[0], replace(STACK[1], box=(0, 0, np.nan, 9))]))
    rows[4] = (*rows[4][:2], b"\0\1\0\0garbage")
    records = replay(write_bag(tmp_path / "bag", rows))
    assert (stamps(records), [len(record["objects"]) for record in records]) == ([1, 3], [1, 2])
    assert all(cause in replay.errors for cause in ("step is 5", "NaN", "cannot be decoded"))


def test_time_jumping_back_resets_the_facts_and_output_goes_on(replay, tmp_path):
    rows = frames(6) + [(topic, time + 10**9, message) for topic, time, message in frames(6)]
    assert stamps(replay(write_bag(tmp_path / "bag", rows), "--output-bag", tmp_path / "out")) == [*range(6)] * 2
    assert [any(fact.object for fact in facts) for facts in facts_in(tmp_path / "out")][5:7] == [True, False]


def test_a_time_range_and_a_stride_choose_frames(replay):
    assert stamps(replay(CLIP, "--start", 1, "--end", 2, "--stride", 3)) == [10, 13, 16, 19]


def test_a_time_range_beyond_the_end_is_not_blamed_on_the_camera(fails):
    assert "holds no message" in fails("replay", CLIP, "--start", 30, "--model", "boxes")


def test_two_runs_give_the_same_bytes_and_nothing_is_overwritten_unasked(cli, fails, tmp_path):
    def run(name):
        cli(
            "replay",
            CLIP,
            "--end",
            0.6,
            "--output",
            tmp_path / name / "o.jsonl",
            "--output-bag",
            tmp_path / name / "bag",
        )
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("[!.]*.*"))]

    first = run("a")
    assert (len(first), first) == (3, run("b"))
    assert "--overwrite" in fails("replay", CLIP, "--output", tmp_path / "a/o.jsonl")
    assert "is an input" in fails("replay", tmp_path / "a/bag", "--output-bag", tmp_path / "a/bag", "--overwrite")


def test_ctrl_c_leaves_valid_files(cli, tmp_path, monkeypatch):
    add = outputs.Records.add

    def interrupt(self, step):
        if step.seconds > 1:
            signal.raise_signal(signal.SIGINT)
        add(self, step)

    monkeypatch.setattr(outputs.Records, "add", interrupt)
    flags = [
        "--output",
        tmp_path / "o.jsonl",
        "--output-bag",
        tmp_path / "bag",
        "--video",
        tmp_path / "v.mp4",
        "--frames",
        tmp_path / "frames",
    ]
    assert cli("replay", CLIP, "--model", "boxes", *flags)[0] == 130
    assert (
        len(records_in(tmp_path / "o.jsonl"))
        == len(facts_in(tmp_path / "bag"))
        == len([record for path in (tmp_path / "frames").glob("*.json") for record in read_records(path)])
        == 11
    )
    assert cv2.VideoCapture(str(tmp_path / "v.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) in (16, 17)


def test_as_recorded_rebuilds_the_same_facts(replay, tmp_path):
    first = replay(CLIP, "--stride", 2, "--output-bag", tmp_path / "live")
    assert replay(tmp_path / "live", "--as-recorded", "--output-bag", tmp_path / "again") == first
    assert facts_in(tmp_path / "again") == facts_in(tmp_path / "live")
    assert facts_in(tmp_path / "live")[-1]


def test_explain_plots_a_relation_or_lists_the_known_objects(replay, cli, tmp_path):
    replay(CLIP, "--explain", "block_1", "on", "block_2", "--plot", tmp_path / "p.png")
    assert read_photo(tmp_path / "p.png").shape == (550, 1100, 3)
    assert (
        "known objects: block_1"
        in cli("replay", CLIP, "--model", "boxes", "--explain", "cat", "on", "mat", "--plot", tmp_path / "q.png")[2]
    )
    prediction = scene_of(0, ["a", "b"], ["a on b", "a in b"]).prediction
    assert [overriding_rule(prediction, 0, 1, name) for name in ("on", "in")] == ["", "on had the larger margin"]


def test_missed_detections_are_counted_apart_and_stamps_may_be_rounded(replay, cli, tmp_path):
    bag = write_bag(tmp_path / "<i>", frames())
    objects = (replace(STACK[1], id="b"), replace(STACK[0], id="<i>"), SceneObject("lost", "", (230, 240, 260, 270)))
    relations = (Relation("<i>", "on", "b"), Relation("lost", "on", "b"))
    write_records(tmp_path / "l.jsonl", [Record(objects, relations, ("on",), stamp_ns=at(0.2) + 256)])
    flags = ["--labels", tmp_path / "l.jsonl", "--set", "thresholds.on=1"]
    replay(bag, *flags, "--json", tmp_path / "f.json", "--report", tmp_path / "r.html")
    figures = json.loads((tmp_path / "f.json").read_text())["boxes"]
    assert [figures["predicates"]["on"][key] for key in ("true", "undetected", "recall")] == [1, 1, 0]
    assert (figures["overall"]["labelled_frames"], figures["overall"]["missed_objects"]) == (1, 1)
    report = (tmp_path / "r.html").read_text()
    assert ("&lt;i&gt;" in report, "<i>" in report) == (True, False)
    assert [cli("replay", bag, "--model", "boxes", *flags, "--fail-under", least)[0] for least in (0, 99)] == [0, 1]


def test_two_configs_are_compared_on_one_bag(replay, tmp_path):
    (tmp_path / "strict.yaml").write_text("relation_node: {ros__parameters: {thresholds: {on: 1.0}}}")
    replay(CLIP, "--labels", LABELS, "--compare", tmp_path / "strict.yaml", "--json", tmp_path / "f.json")
    usual, strict = json.loads((tmp_path / "f.json").read_text()).values()
    assert usual["predicates"]["on"]["recall"] > strict["predicates"]["on"]["recall"] == 0
    assert usual["overall"]["false_changes_of_facts"] < usual["overall"]["false_changes_of_single_frames"]


def test_steadiness_counts_false_changes_and_delays():
    steadiness = Steadiness()
    for seconds, (value, truth) in enumerate(
        [(-1, 1), (1, 1), (0, 1), (1, 1), (-1, 1), (1, 1), (1, 0), (1, 0), (0, 0)]
    ):
        steadiness.observe("key", seconds, np.array([value]), np.array([truth]))
    assert (steadiness.false_changes, steadiness.true_changes, steadiness.delays) == (2, 1, [2])


def test_a_hidden_change_is_timed_from_its_return_and_a_brief_one_is_counted_apart():
    steadiness = Steadiness()
    for seconds, value, truth in ((0, [0, 0, 0], [0, 0, 0]), (1, [0, 0, 0], [1, 1, 1]), (1.5, [0, 0, 0], [1, 0, 1])):
        steadiness.observe("pair", seconds, np.array(value), np.array(truth))
    steadiness.keep_only([])
    for seconds, value in ((5, [0, 0, 0]), (5.5, [1, 0, 0]), (7, [1, 0, 0])):
        steadiness.observe("pair", seconds, np.array(value), np.array([1, 0, 1]))
    assert (steadiness.true_changes, steadiness.delays, steadiness.cut_short(1)) == (4, [0, 0.5], 1)


def test_a_simulated_bag_is_labelled_frame_by_frame(cli, replay, tmp_path):
    cli("simulate", tmp_path / "bag", "--bag", 3)
    assert [record["stamp_ns"] for record in replay(tmp_path / "bag")] == [
        r.stamp_ns for r in read_records(tmp_path / "bag/labels.jsonl")
    ]


def test_the_on_figures_agree_with_the_spot_scorer(cli, tmp_path):
    scorer = spot_scorer()
    spot = list(scorer.read_frames(scorer.DATA, sorted(scorer.ON_IS_COMPLETE), int(os.environ.get("SPOT_EVERY", 25))))
    rows, labels = [], []
    for second, frame in enumerate(spot):
        objects = tuple(SceneObject(str(index), "", tuple(box)) for index, box in enumerate(frame.boxes.tolist()))
        rows += [
            ("/image", at(second), image_at(second, frame.rgb)),
            ("/boxes", at(second), detections_at(second, objects)),
        ]
        labels.append(
            Record(
                objects,
                tuple(Relation(str(s), "on", str(o)) for s, o in frame.on if s != o),
                ("on",),
                stamp_ns=at(second),
            )
        )
    write_records(tmp_path / "l.jsonl", labels)
    cli(
        "replay",
        write_bag(tmp_path / "bag", rows),
        "--device",
        "cpu",
        "--labels",
        tmp_path / "l.jsonl",
        "--json",
        tmp_path / "f.json",
    )
    ours, theirs = (
        json.loads((tmp_path / "f.json").read_text())["default"]["predicates"]["on"],
        scorer.score(predictor().predict, spot),
    )
    assert (ours["ap"], ours["f1"]) == pytest.approx((theirs["on_ap"], theirs["on_f1"]), abs=0.1)


def test_camera_only_bags_from_elsewhere_replay_or_name_their_flag(replay, fails):
    assert len(replay(outside_data("data/bags/ait_images"), "--stride", 3)) == 1
    line = fails("replay", outside_data("data/bags/roboto_tiny.bag"))
    assert replay(outside_data("data/bags/roboto_tiny.bag"), "--image-topic", line.split()[-1], "--stride", 100)
