"""Which of a bag's topics belong to which camera."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from ...core.errors import BagError
from ..detections import DETECTION_TYPES, is_in_pixels
from ..images import IMAGE_TYPES, VIDEO_TYPES, is_depth
from ..space import SpaceSettings
from .reader import Bag

_INFO, _TF = ["sensor_msgs/msg/CameraInfo"], ["tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"]
_PICTURES = (*IMAGE_TYPES, *VIDEO_TYPES)
_NOT_DEPTH = re.compile(r"confidence|disparity|amplitude|intensity|noise|variance|\b(infra\d?|ir)\b", re.I)
_INFRARED = re.compile(r"\b(infra\d?|ir|left_ir|right_ir)\b")


@dataclass(frozen=True)
class CameraTopics:
    """Empty where there is none."""

    image: str
    detections: str = ""
    depth: str = ""
    info: str = ""
    depth_info: str = ""
    tf: tuple[str, ...] = ()
    tf_static: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.image, self.detections, self.depth, self.info, self.depth_info, *self.tf, *self.tf_static


def find_cameras(
    bag: Bag, settings: SpaceSettings, image: str | None, detections: str | None, detect: bool
) -> list[CameraTopics]:
    """With a fixed frame, and no topic named, all of them. `detect` passes over the bag's own detections."""
    colours = colour_topics(bag)
    detectors = [] if detect else [topic for topic in bag.of_type(DETECTION_TYPES) if _has_pixel_boxes(bag, topic)]
    frames = {_frame_of(bag, topic) for topic in colours}
    if settings.fixed_frame and not (image or detections) and len(frames) == len(colours) > 1:
        owners = {topic: _nearest(bag, topic, colours) for topic in detectors}
        own = {colour: [topic for topic in detectors if owners[topic] == colour] for colour in colours}
        chosen = [(colour, own[colour]) for colour in colours if own[colour] or not detectors]
    else:
        chosen = [(bag.choose(image, colours, _PICTURES, "colour image", "--image-topic"), detectors)]
    cameras = []
    for colour, candidates in chosen:
        wanted = not detect and (detections or candidates)
        found = bag.choose(detections, candidates, DETECTION_TYPES, "detection", "--detections-topic") if wanted else ""
        cameras.append(_with_space(bag, settings, colour, found))
    return cameras


def colour_topics(bag: Bag) -> list[str]:
    pictures = [topic for topic in bag.of_type(_PICTURES) if "overlay" not in topic.split("/")]
    # If all are depth, they stay candidates, and each such frame is skipped with its cause.
    colours = [topic for topic in pictures if not _is_depth(bag, topic)] or pictures
    colours = [topic for topic in colours if not _INFRARED.search(topic)] or colours
    return _one_transport(colours)


def _one_transport(topics: list[str]) -> list[str]:
    """`image/compressed` is the same camera as `image`."""
    return [
        topic
        for topic in topics
        if topic.rpartition("/")[0] not in topics or not re.search("compressed|ffmpeg|zstd", topic.rpartition("/")[2])
    ]


def _with_space(bag: Bag, settings: SpaceSettings, image: str, detections: str) -> CameraTopics:
    infos, colours = bag.of_type(_INFO), colour_topics(bag)
    depths = _one_transport(_likely_depths(bag))
    info = _asked(bag, settings.camera_info, _INFO, "camera_info") or _nearest(bag, image, infos)
    depth = ""
    if settings.depth != "none":
        own = [topic for topic in depths if image not in colours or _nearest(bag, topic, colours) == image]
        depth = _asked(bag, settings.depth, IMAGE_TYPES, "depth") or (_nearest(bag, image, own) if info else "")
    depth_info = _asked(bag, settings.depth_camera_info, _INFO, "depth_camera_info")
    depth_info = depth_info or (
        depth and _nearest(bag, depth, [topic for topic in infos if topic != info], same_frame=True)
    )
    if not (depth or settings.fixed_frame):
        return CameraTopics(image, detections)
    tf, static = (_transform_topics(bag, image, name) for name in ("tf", "tf_static"))
    return CameraTopics(image, detections, depth, info, depth_info, tf, static)


def _transform_topics(bag: Bag, image: str, name: str) -> tuple[str, ...]:
    """Those of the camera's namespaces and of the root. Two robots' must never be mixed."""
    spaces = {topic: f"/{topic.lstrip('/')}".rpartition("/")[0] for topic in bag.of_type(_TF)}
    own = {space for space in spaces.values() if f"/{image.lstrip('/')}".startswith(f"{space}/")}
    others = set(spaces.values()) - own
    own |= others if len(others) == 1 and not own else set()
    return tuple(topic for topic, space in spaces.items() if space in own and topic.rpartition("/")[2] == name)


def _likely_depths(bag: Bag) -> list[str]:
    """Drivers also publish confidences and disparities in depth's encodings, and depth as a JPEG, which ruins it."""
    depths = [topic for topic in bag.of_type(IMAGE_TYPES) if _is_depth(bag, topic)]
    depths = [topic for topic in depths if not _NOT_DEPTH.search(topic)]
    whole = [topic for topic in depths if not re.search("jpe?g", getattr(bag.first(topic), "format", ""), re.I)]
    named = [topic for topic in whole if "depth" in topic.lower()]
    return named or whole or depths


def _asked(bag: Bag, topic: str, types: Sequence[str], setting: str) -> str:
    return bag.choose(topic, [], types, setting.replace("_", " "), f"--set {setting}") if topic else ""


def _nearest(bag: Bag, topic: str, candidates: Sequence[str], same_frame: bool = False) -> str:
    """The one with the same frame_id and, among equals, the most of its name in common."""

    def closeness(other: str) -> tuple[bool, int]:
        pairs = zip(topic.split("/"), other.split("/"), strict=False)
        return _frame_of(bag, other) == _frame_of(bag, topic), len(
            list(takewhile(lambda pair: pair[0] == pair[1], pairs))
        )

    return max(
        (other for other in candidates if not same_frame or closeness(other)[0] or not _frame_of(bag, other)),
        key=closeness,
        default="",
    )


def _frame_of(bag: Bag, topic: str) -> str:
    return getattr(getattr(bag.first(topic), "header", None), "frame_id", "").lstrip("/")


def _is_depth(bag: Bag, topic: str) -> bool:
    first = bag.first(topic) if bag.topics[topic] in IMAGE_TYPES else None
    return first is not None and is_depth(first, topic)


def _has_pixel_boxes(bag: Bag, topic: str) -> bool:
    """A Detection3DArray in metres, such as our own `objects`, is no detector that we can use."""
    if not bag.topics[topic].endswith("3DArray"):
        return True
    arrays = (message for _, _, message in islice(bag.messages([topic]), 300) if not isinstance(message, BagError))
    first = next((array.detections[0] for array in arrays if len(array.detections)), None)
    return first is not None and is_in_pixels(first)
