"""What real cameras and detectors send, and the right result of each. The node and replay are both held to these."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest
from helpers import KIT, at, detections_at, image_at
from pixel_formats import mosaic, nv21, packed_yuv
from rosbags.interfaces import Nodetype

from spatial_relations_ros.core.scene import SceneObject, boxes_of
from spatial_relations_ros.seeing.detect import colour_histograms
from spatial_relations_ros.world.objects import colour_distance

CUP, BOOK = SceneObject("", "cup", (140, 90, 170, 130), 0.9), SceneObject("", "book", (110, 118, 210, 160), 0.8)
CLASS_NAMES = "names: {41: cup, 73: book}"
RGB = np.full((240, 320, 3), 90, np.uint8)
RGB[118:160, 110:210], RGB[90:130, 140:170] = (40, 60, 200), (220, 40, 40)
GREY = np.ascontiguousarray(RGB[..., 0])
OPAQUE = np.full_like(GREY, 255)


@dataclass(frozen=True)
class Answer:
    seconds: float = 0
    objects: tuple = (CUP, BOOK)
    rgb: np.ndarray = field(default_factory=lambda: RGB)
    stacked: bool = True


@dataclass(frozen=True)
class Case:
    messages: list  # in the order of their arrival
    answers: tuple = (Answer(),)
    settings: dict = field(default_factory=dict)
    says: str = ""
    epochs: int = 1

    def check(self, scenes):
        assert [scene.stamp_ns for scene in scenes] == [at(answer.seconds) for answer in self.answers]
        assert len({scene.epoch for scene in scenes}) == self.epochs
        for scene, answer in zip(scenes, self.answers, strict=True):
            boxes = boxes_of(answer.objects)
            assert (scene.height, scene.width) == answer.rgb.shape[:2]
            assert [item.label for item in scene.objects] == [item.label for item in answer.objects]
            assert boxes_of(scene.objects) == pytest.approx(boxes, abs=0.01)
            assert len({item.id for item in scene.objects if item.id}) == len(boxes)
            for item, colours in zip(scene.objects, colour_histograms(answer.rgb, boxes), strict=True):
                assert len(item.appearance) == len(colours) and colour_distance(item.appearance, colours) < 0.1
            if answer.stacked:
                assert scene.prediction.holds[0, 1, scene.prediction.predicates.index("on")]
        for epoch in {scene.epoch for scene in scenes}:
            assert len({tuple(item.id for item in scene.objects) for scene in scenes if scene.epoch == epoch}) == 1


def topic_of(message):
    kind = message.__msgtype__
    return "image/compressed" if "Compressed" in kind else "image" if "Image" in kind else "detections"


def frame(seconds=0, objects=(CUP, BOOK), rgb=RGB):
    return [image_at(seconds, rgb), found(seconds, objects)]


def lead_in(seconds):
    """Enough images before that time to show that a jump back to it lasts."""
    return [image_at(seconds - 0.1 * steps, RGB) for steps in (4, 3, 2, 1)]


def found(seconds=0, objects=(CUP, BOOK)):
    return detections_at(seconds, objects)


def raw(encoding, pixels, padding=0, **changes):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    data = np.pad(rows, ((0, 0), (0, padding)), constant_values=7)
    fields = {"step": data.shape[1], "data": data.ravel(), "is_bigendian": int(pixels.dtype.byteorder == ">")}
    return replace(image_at(0, RGB), encoding=encoding, **(fields | changes))


def camera(image, rgb=RGB):
    return Case([image, found()], (Answer(rgb=rgb),))


def grey_camera(image):
    return camera(image, np.dstack([GREY] * 3))


def compressed(name):
    data = cv2.imencode(".png" if "png" in name else ".jpg", RGB[..., ::-1])[1].ravel()
    return camera(KIT.type("sensor_msgs/msg/CompressedImage")(KIT.header(at(0), "camera"), name, data))


def bad_image(image, says):
    return Case([image, found(), *frame(0.1)], (Answer(0.1),), says=says)


def moved(change):
    return tuple(replace(item, box=tuple(change(*item.box))) for item in (CUP, BOOK))


def mapped(mapping, scale, offset=(0, 0)):
    given = moved(lambda *box: np.array(box) * np.tile(scale, 2) + np.tile(offset, 2))
    return Case(frame(objects=given), settings={"box_mapping": mapping, "detector_width": 640, "detector_height": 640})


def bad_box(box, says):
    return Case(frame(objects=(CUP, BOOK, SceneObject("", "cat", box))), says=says)


def edited(change, answer=None):
    detections = found()
    change(detections)
    return Case([image_at(0, RGB), detections], (answer or Answer(),))


def with_ids(*ids_by_frame, **settings):
    messages = [
        message
        for number, ids in enumerate(ids_by_frame)
        for message in frame(number / 10, [replace(CUP, id=ids[0]), replace(BOOK, id=ids[1])])
    ]
    return Case(messages, (Answer(0), Answer(0.1)), settings)


def blank_inner_headers(detections):
    for detection in detections.detections:
        detection.header = KIT.header(0, "")


def turn_the_book(detections):
    box = detections.detections[1].bbox
    box.center.theta, box.size_x, box.size_y = math.pi / 2, box.size_y, box.size_x


def put_a_worse_result_first(detections):
    detections.detections[0].results[:0] = found(0, [replace(CUP, label="vase", score=0.2)]).detections[0].results


def yolo_ros():
    def make(name, *fields):
        return KIT.type(f"yolo_msgs/msg/{name}")(*fields)

    def detection(item):
        x0, y0, x1, y1 = map(float, item.box)
        centre = make("Pose2D", make("Point2D", (x0 + x1) / 2, (y0 + y1) / 2), 0.0)
        box = make("BoundingBox2D", centre, make("Vector2", x1 - x0, y1 - y0))
        solid = make("BoundingBox3D", KIT.pose(None), KIT.type("geometry_msgs/msg/Vector3")(0.0, 0.0, 0.0), "")
        rest = make("Mask", 0, 0, []), make("KeyPoint2DArray", []), make("KeyPoint3DArray", [], "")
        return make("Detection", 7, item.label, item.score, "", box, solid, *rest)

    return make("DetectionArray", KIT.header(at(0), "camera"), [detection(CUP), detection(BOOK)])


def blank(kind, **given):
    """A message whose other fields are zero or empty."""

    def empty(form, detail):
        if form == Nodetype.NAME:
            return blank(detail)
        if form == Nodetype.BASE:
            return {"string": "", "bool": False}.get(detail[0], 0)
        inner, count = detail[0], detail[1] * (form == Nodetype.ARRAY)
        is_numbers = inner[0] == Nodetype.BASE and inner[1][0] != "string"
        return np.zeros(count, inner[1][0]) if is_numbers else [empty(*inner) for _ in range(count)]

    return KIT.type(kind)(**{name: empty(*about) for name, about in KIT.store.fielddefs[kind][1]} | given)


def depthai_spatial():
    def detection(flat):
        solid = blank("vision_msgs/msg/Detection3D", results=flat.results)
        solid.bbox.center.position.x, solid.bbox.center.position.y = (
            flat.bbox.center.position.x,
            flat.bbox.center.position.y,
        )
        solid.bbox.size.x, solid.bbox.size.y = flat.bbox.size_x, flat.bbox.size_y
        return solid

    return blank(
        "vision_msgs/msg/Detection3DArray", header=found().header, detections=list(map(detection, found().detections))
    )


def darknet_ros():
    boxes = [KIT.type("darknet_ros_msgs/msg/BoundingBox")(item.score, *item.box, 0, item.label) for item in (CUP, BOOK)]
    return KIT.type("darknet_ros_msgs/msg/BoundingBoxes")(found(0.5).header, found().header, boxes)


def zed():
    def detection(item):
        solid = blank("zed_msgs/msg/Object", label=item.label, confidence=100 * item.score)
        for corner, indices in zip(solid.bounding_box_2d.corners, ([0, 1], [2, 1], [2, 3], [0, 3]), strict=True):
            corner.kp[:] = np.take(item.box, indices)
        return solid

    return blank("zed_msgs/msg/ObjectsStamped", header=found().header, objects=[detection(CUP), detection(BOOK)])


_LARGE, _LARGE_OBJECTS = RGB.repeat(2, 0).repeat(2, 1), moved(lambda *box: 2 * np.array(box))
_SIDEWAYS, _SIDEWAYS_OBJECTS = np.rot90(RGB).copy(), moved(lambda x0, y0, x1, y1: (y0, 320 - x1, y1, 320 - x0))
_INVERTED, _INVERTED_OBJECTS = (
    np.rot90(RGB, 2).copy(),
    moved(lambda x0, y0, x1, y1: (320 - x1, 240 - y1, 320 - x0, 240 - y0)),
)
_SPECKS = [
    SceneObject("", "speck", (n % 30 * 10, n // 30 * 8, n % 30 * 10 + 6, n // 30 * 8 + 6), 0.1) for n in range(298)
]
_CUT = replace(CUP, label="cat", box=(300, 0, 320, 30))
_BLACK = np.zeros_like(RGB)

CASES = {
    "late detections": Case([image_at(0, RGB), image_at(0.3, _BLACK), found(0)]),
    "zero stamps with pairing latest": Case([image_at(0, RGB), found(None)], settings={"pairing": "latest"}),
    "finish stamps with pairing latest": Case([image_at(0, RGB), found(0.137)], settings={"pairing": "latest"}),
    "only the array's header": edited(blank_inner_headers),
    "only the inner headers": edited(lambda detections: setattr(detections, "header", KIT.header(0, ""))),
    "one frame in ten": Case(
        [message for n in range(11) for message in (frame(n / 30) if n % 10 == 0 else [image_at(n / 30, _BLACK)])],
        (Answer(0), Answer(10 / 30)),
    ),
    "time jumps back": Case(
        [image_at(4.9, RGB), *frame(5), *lead_in(0), *frame(0)], (Answer(5), Answer(0)), says="jumped back", epochs=2
    ),
    "one late stamp": Case(
        [image_at(4.9, RGB), *frame(5), image_at(0, RGB), *frame(5.1)], (Answer(5), Answer(5.1)), says="stamp"
    ),
    "rgb8": camera(raw("rgb8", RGB)),
    **{name: camera(raw(name, RGB[..., ::-1])) for name in ("bgr8", "8UC3")},
    "rgba8": camera(raw("rgba8", np.dstack([RGB, OPAQUE]))),
    "bgra8": camera(raw("bgra8", np.dstack([RGB[..., ::-1], OPAQUE]))),
    **{name: grey_camera(raw(name, GREY)) for name in ("mono8", "8UC1")},
    "mono16": grey_camera(raw("mono16", GREY.astype("<u2") * 256 + 3)),
    "big-endian": grey_camera(raw("mono16", (GREY.astype("u2") * 256 + 3).astype(">u2"))),
    **{f"bayer {name}": camera(raw(f"bayer_{name}8", mosaic(RGB, name))) for name in ("rggb", "bggr", "gbrg", "grbg")},
    **{name: camera(raw(name, packed_yuv(RGB, "UYVy"))) for name in ("yuv422", "uyvy")},
    **{name: camera(raw(name, packed_yuv(RGB, "YUyV"))) for name in ("yuv422_yuy2", "yuyv")},
    "nv21": camera(raw("nv21", nv21(RGB))),
    "padded rows": camera(raw("rgb8", RGB, padding=4)),
    "a wrong step": bad_image(raw("rgb8", RGB, step=100), "step is 100"),
    "a wrong length": bad_image(raw("rgb8", RGB, data=np.zeros(3, np.uint8)), "has 3 bytes"),
    "a depth image": bad_image(raw("16UC1", GREY.astype("u2")), "depth image"),
    "a new resolution": Case(
        [*frame(0), *frame(0.1, _LARGE_OBJECTS, _LARGE)], (Answer(0), Answer(0.1, _LARGE_OBJECTS, _LARGE))
    ),
    "a sideways camera": Case(
        frame(0, _SIDEWAYS_OBJECTS, _SIDEWAYS), (Answer(0, _SIDEWAYS_OBJECTS, _SIDEWAYS),), {"rotation": 90}
    ),
    "an upside-down camera": Case(
        frame(0, _INVERTED_OBJECTS, _INVERTED), (Answer(0, _INVERTED_OBJECTS, _INVERTED),), {"rotation": 180}
    ),
    "no detection": Case(frame(objects=()), (Answer(objects=(), stacked=False),)),
    "one detection": Case(frame(objects=(CUP,)), (Answer(objects=(CUP,), stacked=False),)),
    "an empty box": bad_box((5, 5, 5, 20), "a box is empty"),
    "a NaN box": bad_box((5, 5, math.nan, 20), "a box is NaN"),
    "a box outside": bad_box((400, 5, 420, 20), "outside the 320x240 image"),
    "swapped corners": bad_box((40, 40, 10, 10), "corners swapped"),
    "x and y swapped": bad_box((10, 260, 40, 300), "x and y are not swapped"),
    "a box partly outside": Case(
        frame(objects=(CUP, BOOK, replace(_CUT, box=(300, -9, 350, 30)))), (Answer(objects=(CUP, BOOK, _CUT)),)
    ),
    "stretched": mapped("stretch", (2, 640 / 240)),
    "letterboxed": mapped("letterbox", (2, 2), (0, 80)),
    "letterboxed at the top left": mapped("letterbox_top_left", (2, 2)),
    "centre-cropped": mapped("centre_crop", (8 / 3, 8 / 3), (-320 / 3, 0)),
    "from 0 to 1, with the setting": mapped("normalised", (1 / 320, 1 / 240)),
    "from 0 to 1": Case(
        mapped("normalised", (1 / 320, 1 / 240)).messages,
        (Answer(objects=(), stacked=False),),
        says="box_mapping:=normalised",
    ),
    "a turned box": edited(turn_the_book),
    "no results": edited(
        lambda detections: detections.detections[0].results.clear(), Answer(objects=(replace(CUP, label=""), BOOK))
    ),
    "unsorted results": edited(put_a_worse_result_first),
    "numeric classes": Case(frame(objects=(replace(CUP, label="41"), replace(BOOK, label="73")))),
    "empty ids": with_ids(("", ""), ("", "")),
    "the same id twice": with_ids(("7", "7"), ("7", "7")),
    "ids that hold the class": with_ids(("41", "73"), ("75", "73"), trust_ids=False),
    "one object detected twice": Case(frame(objects=(CUP, BOOK, replace(CUP, box=(141, 90, 170, 131), score=0.5)))),
    "300 detections": Case(frame(objects=(*_SPECKS, CUP, BOOK)), settings={"max_objects": 2}, says="max_objects (2)"),
    **{
        f"compressed {name!r}": compressed(name)
        for name in ("jpeg", "jpg", "png", "", "rgb8; jpeg compressed bgr8", "bgr8; png compressed bgr8")
    },
    "ultralytics_ros": Case(
        [image_at(0, RGB), KIT.type("ultralytics_ros/msg/YoloResult")(KIT.header(at(0), ""), found(None), [])]
    ),
    **{make.__name__: Case([image_at(0, RGB), make()]) for make in (depthai_spatial, darknet_ros, zed)},
    "ros_deep_learning": Case(
        frame(objects=(replace(CUP, label="\x01"), BOOK)), (Answer(objects=(replace(CUP, label="1"), BOOK)),)
    ),
    "yolo_ros": Case([image_at(0, RGB), yolo_ros()]),
}
