import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import KIT, STACK, at, detections_at, picture
from hypothesis import given
from hypothesis import strategies as st

from spatial_relations_ros.core.scene import SceneObject
from spatial_relations_ros.io.class_names import read_class_names
from spatial_relations_ros.io.detections import detection_stamp, read_detections
from spatial_relations_ros.io.rotation import upright
from spatial_relations_ros.io.selection import SelectionSettings, select_objects, to_image_pixels


def select(boxes, **settings):
    raw = [SceneObject("", "cup", box, index=index) for index, box in enumerate(boxes)]
    selection = select_objects(raw, SelectionSettings(**settings), {}, 1280, 720)
    return selection.objects, selection.dropped


@pytest.mark.parametrize(
    ("mapping", "box", "expected"),
    [
        ("letterbox", (270, 295, 370, 345), (540, 310, 740, 410)),
        ("letterbox_top_left", (270, 155, 370, 205), (540, 310, 740, 410)),
        ("stretch", (0, 320, 320, 640), (0, 360, 640, 720)),
        ("centre_crop", (0, 0, 640, 640), (280, 0, 1000, 720)),
        ("normalised", (0.25, 0.5, 0.5, 1), (320, 360, 640, 720)),
    ],
)
def test_boxes_are_mapped_from_the_detectors_resolution(mapping, box, expected):
    assert select([box], box_mapping=mapping)[0][0].box == pytest.approx(expected)


@given(st.sampled_from(["stretch", "letterbox", "centre_crop"]), *[st.integers(16, 4000)] * 4)
def test_centred_mappings_keep_the_centre_and_only_stretch_changes_shapes(mapping, width, height, across, down):
    settings = SelectionSettings(mapping, across, down)
    x0, y0, x1, y1 = to_image_pixels(
        np.array([[across / 2 - 4, down / 2 - 4, across / 2 + 4, down / 2 + 4]]), settings, width, height
    )[0]
    assert ((x0 + x1) / 2, (y0 + y1) / 2) == pytest.approx((width / 2, height / 2))
    assert (x1 - x0) / (y1 - y0) == pytest.approx(width / across * down / height if mapping == "stretch" else 1)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((5, 5, 5, 50), "empty"),
        ((5, 5, math.nan, 50), "NaN"),
        ((2000, 5, 2100, 50), "outside"),
        ((50, 50, 5, 5), "swapped"),
    ],
)
def test_an_impossible_box_is_dropped_and_counted_and_a_cut_one_is_clipped(box, cause):
    objects, dropped = select([box, (1200, -20, 1400, 100)])
    assert [(item.index, item.box) for item in objects] == [(1, (1200, 0, 1280, 100))]
    assert [count for text, count in dropped.items() if cause in text] == [1]


def test_boxes_from_0_to_1_name_the_setting():
    objects, dropped = select([(0.1, 0.2, 0.3, 0.4), (0.5, 0.5, 0.9, 0.9)])
    assert not objects
    assert "box_mapping:=normalised" in next(iter(dropped))


def test_the_same_object_detected_twice_is_kept_once():
    raw = [SceneObject("", "cup", (10, 10, 110, 110), 0.5), SceneObject("", "mug", (11, 10, 111, 110), 0.9, 1)]
    assert [item.label for item in select_objects(raw, SelectionSettings(), {}, 640, 480).objects] == ["mug"]


def test_300_detections_give_the_best_and_a_warning():
    raw = [SceneObject("", "cup", (2 * i, 0, 2 * i + 2, 9), i / 300, i) for i in range(300)]
    selection = select_objects(raw, SelectionSettings(), {}, 640, 480)
    objects, dropped = selection.objects, selection.dropped
    assert [item.index for item in objects] == list(range(268, 300))
    assert [count for text, count in dropped.items() if "max_objects" in text] == [268]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeffperson\r\n\r\ndining table \r\n"),
        ("a.yaml", "nc: 3\nnames: [person, x, dining table]"),
        ("a.yml", "2: dining table"),
    ],
)
def test_numeric_classes_are_named_from_a_file_and_can_be_filtered(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    raw = [replace(STACK[0], label="2"), replace(STACK[1], label="41")]
    settings = SelectionSettings(include_classes=("Dining Table",))
    assert [
        item.label for item in select_objects(raw, settings, read_class_names(tmp_path / name), 640, 480).objects
    ] == ["dining table"]


def test_a_turned_box_becomes_the_upright_box_around_it():
    message = detections_at(0, [SceneObject("", "pen", (50, 90, 150, 110))])
    message.detections[0].bbox.center.theta = math.pi / 2
    assert read_detections(message)[0].box == pytest.approx((90, 50, 110, 150))


def test_the_best_result_gives_the_label_and_pose_and_none_gives_no_label():
    pose = (1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0)
    message = detections_at(0, [replace(STACK[0], pose=pose), STACK[1]])
    first, second = message.detections
    first.results, second.results = [*second.results, *first.results], []
    assert [(item.label, item.pose) for item in read_detections(message)] == [("cup", pose), ("", None)]


@pytest.mark.parametrize("blank", ["outer", "inner"])
def test_either_header_is_enough(blank):
    message = detections_at(3)
    for holder in [message] if blank == "outer" else message.detections:
        holder.header = KIT.header(0, "")
    assert detection_stamp(message) == at(3)


def test_a_wrapped_ultralytics_array_is_read():
    message = KIT.type("ultralytics_ros/msg/YoloResult")(KIT.header(at(1), ""), detections_at(None), [])
    assert (detection_stamp(message), [item.box for item in read_detections(message)]) == (
        at(1),
        [item.box for item in STACK],
    )


def test_yolo_ros_detections_are_read():
    def make(name, *fields):
        return KIT.type(f"yolo_msgs/msg/{name}")(*fields)

    box = make("BoundingBox2D", make("Pose2D", make("Point2D", 100.0, 50.0), 0.0), make("Vector2", 20.0, 10.0))
    detection = make(
        "Detection", 41, "cup", 0.75, "7", box, make("BoundingBox3D", KIT.pose(None), None, ""), None, None, None
    )
    message = make("DetectionArray", KIT.header(at(1), ""), [detection])
    assert (detection_stamp(message), read_detections(message)) == (
        at(1),
        [SceneObject("7", "cup", (90, 45, 110, 55), 0.75)],
    )


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_boxes_follow_a_rotation(degrees):
    rgb = picture(64, 48)
    turned, boxes = upright(rgb, np.array([[8, 16, 32, 24]]), degrees)
    x0, y0, x1, y1 = boxes[0]
    assert np.array_equal(turned[y0:y1, x0:x1], np.rot90(rgb[16:24, 8:32], -degrees // 90))
