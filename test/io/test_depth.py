import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import KIT, at, detections_at, image_at
from room import SIZE, view_of

from spatial_relations_ros import Predictor
from spatial_relations_ros.core.geometry.camera import Lens
from spatial_relations_ros.core.geometry.depth_unit import UnitCheck
from spatial_relations_ros.io.depth_images import decode_depth, read_lens
from spatial_relations_ros.io.pairing import Frame
from spatial_relations_ros.io.space import SpaceInputs, SpaceSettings
from spatial_relations_ros.lab.harness.rgbd import to_camera_info, to_depth_image, to_tf

THINGS = [("cup", (0, 0))]
VIEW, HEADER = view_of(THINGS, 0), KIT.header(at(0), "camera")
METRES = np.where(np.arange(SIZE[0]) % 50 < 3, 0, VIEW["depth"]).astype(np.float32)
MILLIMETRES = np.rint(1000 * METRES).astype(np.uint16)


def compressed(form, header, body):
    return KIT.type("sensor_msgs/msg/CompressedImage")(
        HEADER, form, np.frombuffer(struct.pack("<iff", 0, *header) + bytes(body), np.uint8)
    )


def rvl(values):
    numbers, last, flat = [], 0, values.ravel().tolist()
    edges = [0, *(np.flatnonzero(np.diff(values.ravel() > 0, prepend=False))), len(flat)]
    for holes_from, start, end in zip(edges[::2], edges[1::2], edges[2::2], strict=False):
        numbers += [start - holes_from, end - start]
        for value in flat[start:end]:
            numbers.append(2 * (value - last) if value >= last else 2 * (last - value) - 1)
            last = value
    digits = ""
    for number in map(int, numbers):
        while number > 7:
            digits, number = digits + f"{number & 7 | 8:x}", number >> 3
        digits += f"{number:x}"
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4").astype("<u4")
    return struct.pack("<II", *values.shape[::-1]) + words.tobytes()


INVERSE = np.where(METRES > 0, 10100 / np.maximum(METRES, 1e-3) - 1009, 0).astype(np.uint16)
FORMS = {
    "16UC1": to_depth_image(KIT, METRES, HEADER),
    "32FC1 with NaN": replace(
        to_depth_image(KIT, METRES, HEADER),
        encoding="32FC1",
        step=4 * SIZE[0],
        data=np.where(METRES > 0, METRES, np.nan).astype("<f4").view("u1").ravel(),
    ),
    "png": compressed("16UC1; compressedDepth png", (0, 0), cv2.imencode(".png", MILLIMETRES)[1]),
    "inverse png": compressed("32FC1; compressedDepth", (10100, -1009), cv2.imencode(".png", INVERSE)[1]),
    "rvl": compressed("16UC1; compressedDepth rvl", (0, 0), rvl(MILLIMETRES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_depth_gives_the_same_metres(form):
    assert np.abs(decode_depth(FORMS[form]) - METRES).max() < 0.002


def space_of(
    depth=FORMS["16UC1"], intrinsics=VIEW["intrinsics"], links=(("map", "camera", VIEW["pose"]),), depth_info=None
):
    inputs = SpaceInputs(SpaceSettings(depth="/depth", fixed_frame="map", frame_axes="optical"), 5)
    inputs.colour_info, inputs.depth_info = to_camera_info(KIT, intrinsics, SIZE, HEADER), depth_info
    inputs.add_depth(depth)
    for parent, child, pose in links:
        inputs.add_transforms(to_tf(KIT, pose, at(0), parent, child), static=False)
    return inputs.space_of(Frame(image_at(0, VIEW["rgb"]), detections_at(0), 1), SIZE)


def test_depth_from_beside_the_colour_camera_is_reprojected():
    aside, header = view_of(THINGS, 0.05), KIT.header(at(0), "depth")
    links = [("map", "camera", VIEW["pose"]), ("map", "depth", aside["pose"])]
    space = space_of(
        to_depth_image(KIT, aside["depth"], header),
        links=links,
        depth_info=to_camera_info(KIT, aside["intrinsics"], SIZE, header),
    )
    x0, y0, x1, y1 = VIEW["boxes"][0].astype(int)
    errors = np.abs(cv2.resize(space.depth, SIZE, interpolation=cv2.INTER_NEAREST) - VIEW["depth"])[y0:y1, x0:x1]
    assert (space.problems, np.percentile(errors, 75) < 0.01) == ([], True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"links": ()}, "no transform has arrived"),
        ({"links": [("odom", "camera", VIEW["pose"])]}, "no link from odom to map"),
        ({"intrinsics": (0, 0, 0, 0)}, "calibrate it"),
        ({"depth": to_depth_image(KIT, METRES, KIT.header(at(0), "depth"))}, "have the driver align it"),
        ({"depth": to_depth_image(KIT, METRES, KIT.header(at(1), "camera"))}, "synchronise"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(change, words):
    assert words in " ".join(space_of(**change).problems)


def test_depth_corrects_front_and_behind_and_holes_leave_the_colour_answer():
    view, model = view_of([("low", (-0.15, 0.15)), ("high", (0.15, -0.2, 0.3))], 0), Predictor.load("boxes")
    column = model.predicates.index("in_front_of")

    def high_is_in_front(depth):
        return model.predict(view["rgb"], view["boxes"], depth=depth, intrinsics=view["intrinsics"]).probabilities[
            1, 0, column
        ]

    assert high_is_in_front(view["depth"]) > 0.9
    assert high_is_in_front(0 * view["depth"]) == model.predict(view["rgb"], view["boxes"]).probabilities[1, 0, column]


def test_a_fisheye_lens_gives_the_true_direction():
    info = replace(
        to_camera_info(KIT, (200, 200, 160, 120), SIZE, HEADER), distortion_model="equidistant", d=np.zeros(4)
    )
    (ray,) = read_lens(info, SIZE, False).rays(np.array([[160 + 200 * 0.7, 120]]))
    assert ray[0] / ray[2] == pytest.approx(np.tan(0.7), abs=0.01)


@pytest.mark.parametrize(
    ("topic", "is_rectified"), [("image_rect", True), ("image_corrected", False), ("direct_cam/image", False)]
)
def test_only_the_word_rect_says_that_an_image_is_rectified(topic, is_rectified):
    inputs = SpaceInputs(SpaceSettings(fixed_frame="map"), 5, topic)
    inputs.colour_info = replace(
        to_camera_info(KIT, (200, 200, 160, 120), SIZE, HEADER), d=np.array([-0.3, 0, 0, 0, 0])
    )
    (ray,) = inputs.space_of(Frame(image_at(0), detections_at(0), 1), SIZE).lens.rays(np.array([[260.0, 120]]))
    assert (ray[0] / ray[2] == pytest.approx(0.5, abs=0.01)) == is_rectified


def test_distorted_depth_from_another_sensor_is_undistorted():
    header, lens = KIT.header(at(0), "depth"), (200, 200, 160, 120)
    info = replace(
        to_camera_info(KIT, lens, SIZE, header), distortion_model="plumb_bob", d=np.array([-0.3, 0, 0, 0, 0])
    )
    wall = np.full(SIZE[::-1], 2, np.float32)
    wall[115:125, 249:256] = 1  # 27 degrees off the axis, where a lens with no distortion would have it at 260
    links = [("map", "camera", np.eye(4)), ("map", "depth", np.eye(4))]
    depth = space_of(to_depth_image(KIT, wall, header), lens, links, info).depth
    assert cv2.resize(depth, SIZE, interpolation=cv2.INTER_NEAREST)[120, 260] == pytest.approx(1)


def test_no_transform_from_before_a_jump_back_is_used():
    inputs = SpaceInputs(SpaceSettings(fixed_frame="map", frame_axes="optical"), 5)
    for epoch, x, times in ((1, 5, np.arange(0, 3, 0.1)), (2, 0, [1.55])):
        for seconds in times:
            pose = np.eye(4) + np.outer([x, 0, 0, 0], [0, 0, 0, 1])
            inputs.add_transforms(to_tf(KIT, pose, at(seconds), "map", "camera"), static=False)
        inputs.complete([Frame(image_at(seconds), detections_at(seconds), epoch)], 0)
    pose = inputs.space_of(Frame(image_at(1.8), detections_at(1.8), 2), SIZE).pose
    assert pose is None or pose[0, 3] == 0


@pytest.mark.parametrize(("unit", "factor"), [(1, 0), (10, 0.1), (4, 0.25)])
def test_depth_in_another_unit_contradicts_the_cameras_motion_even_if_most_of_it_is_holes(unit, factor):
    check, kept = UnitCheck(), np.arange(SIZE[1])[:, None] < 90
    for pitch in (0.7, 0.9, 1.1):
        view = view_of(THINGS, 0, pitch=pitch)
        found = check.wrong_by(unit * view["depth"] * kept, Lens(*view["intrinsics"]), view["pose"], SIZE)
    assert found == factor


def test_a_lens_that_is_only_in_the_projection_is_read():
    info = to_camera_info(KIT, (200, 200, 160, 120), SIZE, HEADER)
    assert read_lens(replace(info, k=np.zeros(9)), SIZE, False) == read_lens(info, SIZE, False)
