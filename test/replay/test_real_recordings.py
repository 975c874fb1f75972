"""Bags and files as robots really leave them."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from bags import frames, records_in, write_bag
from helpers import DEMO, KIT, STACK, at, detections_at, picture
from room import SIZE, view_of

from spatial_relations_ros.apps.replay import outputs
from spatial_relations_ros.core.scene import SceneObject
from spatial_relations_ros.io.messages.sensors import to_detections, to_image
from spatial_relations_ros.io.photos import write_photo
from spatial_relations_ros.io.videos import Footage
from spatial_relations_ros.lab.harness.rgbd import to_camera_info, to_depth_image, to_tf
from spatial_relations_ros.ros.client import wait_until

CLIP = DEMO / "clip"


@pytest.fixture
def replay(cli, tmp_path):
    def run(source, *flags, output="--output"):
        status, _, run.errors = cli(
            "replay", source, "--model", "boxes", output, tmp_path / "out.jsonl", "--overwrite", *flags
        )
        assert status == 0, run.errors
        return records_in(tmp_path / "out.jsonl")

    return run


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_recording_that_a_crash_cut_off_gives_its_whole_messages(replay, tmp_path, storage):
    bag = write_bag(tmp_path / "bag", frames(12), storage)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    os.truncate(file, file.stat().st_size * 6 // 10 // 4096 * 4096)
    assert 5 <= len(replay(bag)) <= 7
    assert file.name in replay.errors


def test_a_topic_that_is_not_read_never_matters(replay, tmp_path):
    garbled = KIT.type("std_msgs/msg/String")("")
    bag = write_bag(
        tmp_path / "bag", [*frames(), ("/chatter", at(0), garbled), ("/chatter", at(0.1), b"\xff")], "SQLITE3"
    )
    assert (len(replay(bag)), len(replay.errors.strip().splitlines())) == (4, 1)


@pytest.mark.parametrize(
    ("form", "encoder", "options"),
    [("h264", "libx264", {"tune": "zerolatency"}), ("av1", "libsvtav1", {"svtav1-params": "pred-struct=1"})],
)
def test_video_in_a_bag_is_decoded(replay, tmp_path, form, encoder, options):
    codec = av.CodecContext.create(encoder, "w")
    codec.width, codec.height, codec.pix_fmt = 640, 480, "yuv420p"
    codec.time_base, codec.options = Fraction(1, 10), options
    shots = [av.VideoFrame.from_ndarray(picture(seed=n), format="rgb24") for n in range(4)]
    packets = [packet for shot in (*shots, None) for packet in codec.encode(shot)]
    rows = []
    for n, packet in enumerate(packets):
        image = KIT.type("sensor_msgs/msg/CompressedImage")(
            KIT.header(at(n / 10), "camera"), form, np.frombuffer(bytes(packet), np.uint8)
        )
        rows += [("/camera", at(n / 10), image), ("/boxes", at(n / 10 + 0.05), detections_at(n / 10))]
    bag = write_bag(tmp_path / "bag", rows)
    assert [(record["stamp_ns"], record["width"]) for record in replay(bag)] == [(at(n / 10), 640) for n in range(4)]


def test_a_phones_sideways_video_comes_out_upright(tmp_path):
    path, rgb = tmp_path / "phone.mp4", np.zeros((48, 64, 3), np.uint8)
    rgb[:, :16] = 255
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=10, width=64, height=48)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")), *stream.encode()])
    data, one = path.read_bytes(), 1 << 16
    matrix = data.index(b"tkhd") + 44
    path.write_bytes(data[:matrix] + np.array([0, one, 0, -one, 0], ">i4").tobytes() + data[matrix + 20 :])
    ((_, frame),) = Footage(path).frames()
    assert (frame.shape, frame[:12].min() > 200) == ((64, 48, 3), True)


def test_pixels_that_are_not_square_are_stretched(tmp_path):
    with av.open(str(tmp_path / "v.mp4"), "w") as file:
        stream = file.add_stream("libx264", rate=10, width=64, height=48)
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(picture(64, 48), format="rgb24")), *stream.encode()])
    assert [rgb.shape for _, rgb in Footage(tmp_path / "v.mp4").frames()] == [(48, 96, 3)]


def test_a_bag_ages_its_facts_when_the_camera_dies(replay, tmp_path):
    chatter = [("/chatter", at(60), KIT.type("std_msgs/msg/String")(""))]
    states = replay(write_bag(tmp_path / "bag", frames(10) + chatter), output="--facts")
    assert (bool(states[9]["relations"]), states[-1]["relations"]) == (True, [])


def test_the_overlay_is_h264_which_browsers_play(cli, tmp_path):
    assert cli("replay", CLIP, "--model", "boxes", "--end", 0.5, "--video", tmp_path / "v.mp4")[0] == 0
    with av.open(str(tmp_path / "v.mp4")) as file:
        assert (file.streams.video[0].codec.name, file.streams.video[0].pix_fmt) == ("h264", "yuv420p")


def test_labels_under_a_misspelt_key_are_named(fails, tmp_path):
    (tmp_path / "l.jsonl").write_text((CLIP / "labels.jsonl").read_text().replace('"relations"', '"relation"'))
    assert '"relation"' in fails("replay", CLIP, "--model", "boxes", "--labels", tmp_path / "l.jsonl").replace("'", '"')


def test_two_depth_cameras_are_found_without_flags_and_share_their_names(replay, tmp_path):
    things, rows = [("cup", (-0.2, 0)), ("cup", (0.2, 0))], []
    for n in range(20):
        camera, view = ("head", "wrist")[n % 2], view_of(things, 0, yaw=np.pi * (n % 2))
        header, found = (
            KIT.header(at(n / 10), f"{camera}_optical"),
            [SceneObject("", "cup", tuple(box)) for box in view["boxes"].tolist()],
        )
        messages = {
            "/tf": to_tf(KIT, view["pose"], at(n / 10), "map", header.frame_id),
            f"/{camera}/color/camera_info": to_camera_info(KIT, view["intrinsics"], SIZE, header),
            f"/{camera}/depth/image_raw": to_depth_image(KIT, view["depth"], header),
            f"/{camera}/color/image_raw": to_image(KIT, view["rgb"], header),
            f"/{camera}/detections": to_detections(KIT, found, header),
        }
        rows += [(topic, at(n / 10), message) for topic, message in messages.items()]
    memory = ("--set", f"memory_file={tmp_path / 'memory.json'}")
    last = replay(write_bag(tmp_path / "bag", rows), "--set", "fixed_frame=map", *memory, output="--facts")[-1]
    assert "cup_2" in (tmp_path / "memory.json").read_text()
    assert sorted(item["position"][0] for item in last["objects"]) == pytest.approx([-0.2, 0.2], abs=0.03)


def test_a_video_that_cannot_be_written_is_an_error(fails, tmp_path):
    (tmp_path / "v.avi").symlink_to("/dev/full")
    assert "v.avi" in fails(
        "replay", CLIP, "--model", "boxes", "--end", 1, "--video", tmp_path / "v.avi", "--overwrite"
    )


def test_sigterm_leaves_valid_files(cli, tmp_path, monkeypatch):
    add = outputs.Records.add
    monkeypatch.setattr(
        outputs.Records,
        "add",
        lambda self, step: (step.seconds > 1 and signal.raise_signal(signal.SIGTERM), add(self, step)),
    )
    assert (
        cli("replay", CLIP, "--model", "boxes", "--video", tmp_path / "v.mp4", "--output", tmp_path / "o.jsonl")[0]
        == 130
    )
    assert (len(records_in(tmp_path / "o.jsonl")), len(list(Footage(tmp_path / "v.mp4").frames())) > 10) == (11, True)


def test_a_conversion_ends_with_its_parent(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time\ndef convert(path):\n    os.symlink(f'/proc/{os.getpid()}/cwd', path)\n    time.sleep(60)"
    )
    program = "from spatial_relations_ros.models.runtimes.conversion import *; convert_in_child('slow', 'child')"
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as parent:
        wait_until((tmp_path / "child").exists, "the child")
        parent.terminate()
    wait_until(lambda: not (tmp_path / "child").exists(), "the child to end", 20)


def test_frames_are_unchecked_and_never_taught_as_truth(cli, fails, tmp_path):
    assert cli("replay", CLIP, "--model", "boxes", "--end", 1, "--frames", tmp_path / "d")[0] == 0
    record = json.loads((tmp_path / "d/000003.json").read_text())
    assert (record["checked"], record["complete"]) == (False, [])
    assert "unchecked" in fails("train", "--from", "boxes", "--data", tmp_path / "d", "--output", tmp_path / "run")


def doubled(record):
    objects = [item | {"box": [2 * value for value in item["box"]]} for item in record["objects"]]
    return json.dumps(record | {"objects": objects, "width": 2 * record["width"], "height": 2 * record["height"]})


def test_labels_for_another_resolution_are_scaled(cli, tmp_path):
    (tmp_path / "l.jsonl").write_text("\n".join(map(doubled, records_in(CLIP / "labels.jsonl"))))
    for name, labels in (("own", CLIP / "labels.jsonl"), ("doubled", tmp_path / "l.jsonl")):
        assert (
            cli("replay", CLIP, "--model", "boxes", "--end", 2, "--labels", labels, "--json", tmp_path / name)[0] == 0
        )
    own, scaled = (
        json.loads((tmp_path / name).read_text())["boxes"]["overall"]["mean_f1"] for name in ("own", "doubled")
    )
    assert own == scaled > 50


def test_predictions_for_another_resolution_are_scaled(cli, tmp_path):
    labels = [records_in(CLIP / "labels.jsonl")[0] | {"image": "a.png"}]
    write_photo(tmp_path / "a.png", picture(labels[0]["width"], labels[0]["height"]))
    (tmp_path / "l.jsonl").write_text("\n".join(map(json.dumps, labels)))
    (tmp_path / "p.jsonl").write_text("\n".join(map(doubled, labels)))
    assert (
        cli("evaluate", tmp_path / "l.jsonl", "--predictions", tmp_path / "p.jsonl", "--json", tmp_path / "r.json")[0]
        == 0
    )
    ((result,),) = json.loads((tmp_path / "r.json").read_text()).values()
    assert [result["predicates"][name]["f1"] for name in ("on", "left_of", "in_front_of")] == [100] * 3


def test_the_picture_shows_the_names_that_the_planner_gets(cli, tmp_path, monkeypatch):
    drawn, put_text = [], cv2.putText
    monkeypatch.setattr(cv2, "putText", lambda *arguments: (drawn.append(arguments[1]), put_text(*arguments))[1])
    rows = [
        (
            t,
            time,
            detections_at((time - at(0.15)) / 1e9, [replace(STACK[0], id="track-7"), STACK[1]]) if "yolo" in t else m,
        )
        for t, time, m in frames(8)
    ]
    assert cli("replay", write_bag(tmp_path / "bag", rows), "--model", "boxes", "--video", tmp_path / "v.avi")[0] == 0
    assert {"cup_1 on book_1", "book_1"} <= set(drawn)
