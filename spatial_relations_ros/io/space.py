"""Giving each frame its depth, its lens and its pose."""

import re
import threading
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.errors import InputError
from ..core.geometry.camera import Lens
from ..core.geometry.depth import reprojected
from ..core.geometry.depth_unit import UnitCheck
from ..core.geometry.transforms import TransformBuffer, TransformError
from ..core.scene import SECOND
from ..core.settings import setting
from .depth_images import decode_depth, read_lens
from .detections import stamp_of
from .messages.protocols import CameraInfo, ImageMessage, TfMessage
from .pairing import Frame, ImageBuffer

_BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_LEAST_TOLERANCE_NS, _MOST_TOLERANCE_NS = SECOND // 50, SECOND // 10
_MAX_HELD = 32
_RECTIFIED = re.compile(r"(?<![a-z])(rect|rectified|undistorted)(?![a-z])", re.I)


@dataclass(frozen=True)
class SpaceSettings:
    depth: str = setting("", "The depth topic, raw or compressedDepth. Replay finds it by itself; `none` stops that.")
    camera_info: str = setting("", "The colour camera's CameraInfo topic; empty takes the one beside the image.")
    depth_camera_info: str = setting("", "The same for depth that is not aligned to the colour.")
    depth_scale: float = setting(
        1.0, "Multiplies depth that is not in whole millimetres or float metres.", (1e-6, 1e6), live=True
    )
    fixed_frame: str = setting("", "The tf frame, with z up, in which objects get their places.")
    frame_axes: str = setting(
        "auto",
        "Whether the image's frame has z forward (`optical`) or x (`body`). "
        "`auto` assumes optical, and warns if the name does not say so.",
        choices=("auto", "optical", "body"),
        live=True,
    )
    space_wait: float = setting(
        0.2, "Seconds for which a frame waits for its depth and its transform.", (0, 5), live=True
    )


@dataclass(frozen=True)
class Space:
    """What is known of a frame beyond its colours."""

    depth: np.ndarray | None = None  # metres, aligned to the colour image at any resolution
    lens: Lens | None = None
    pose: np.ndarray | None = None
    fixed_frame: str = ""
    problems: list[str] = field(default_factory=list)


class SpaceInputs:
    """One thread may add messages while another asks for a frame's space."""

    def __init__(self, settings: SpaceSettings, buffer_seconds: float, image_topic: str = ""):
        self.settings, self._seconds, self._image_topic = settings, buffer_seconds, image_topic
        self.uses_depth = settings.depth not in ("", "none")
        self.colour_info: CameraInfo | None = None
        self.depth_info: CameraInfo | None = None
        self._transforms, self._depths = TransformBuffer(buffer_seconds + 10), ImageBuffer()
        self._depth_stamps: deque[int] = deque(maxlen=6)
        self._held: deque[tuple[Frame, int]] = deque()
        self._topic_depths: dict[str, int] = {}  # by child frame
        self._unit_check = UnitCheck()
        self._lock, self._epoch = threading.Lock(), 0

    def add_depth(self, message: ImageMessage) -> None:
        with self._lock:
            self._depths.add(message, self._seconds)
            self._depth_stamps.append(stamp_of(message.header))

    def add_transforms(self, message: TfMessage, static: bool, topic: str = "") -> list[str]:
        """Returns why any were left out. Where topics disagree about a frame, the innermost namespace wins."""
        problems = []
        with self._lock:
            for each in message.transforms:
                depth, child = topic.strip("/").count("/"), each.child_frame_id.lstrip("/")
                if depth < self._topic_depths.get(child, 0):
                    continue
                if depth:
                    self._topic_depths[child] = depth
                at, turn = each.transform.translation, each.transform.rotation
                values = (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w)
                try:
                    self._transforms.add(
                        each.header.frame_id, each.child_frame_id, stamp_of(each.header), values, static
                    )
                except TransformError as error:
                    problems.append(str(error))
        return problems

    def complete(self, frames: list[Frame], now_ns: int | None) -> list[Frame]:
        """Hold frames until their depth and transform have come, or `space_wait` has passed. None lets them all go."""
        self._held.extend((frame, now_ns or 0) for frame in frames)
        ready = []
        while self._held:
            frame, since = self._held[0]
            is_patient = now_ns is not None and 0 <= now_ns - since < self.settings.space_wait * SECOND
            if is_patient and len(self._held) <= _MAX_HELD and self._may_improve(frame):
                break
            ready.append(self._held.popleft()[0])
        return ready

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def space_of(self, frame: Frame, size: tuple[int, int]) -> Space:
        """Whatever cannot be had is left out, with its cause."""
        settings, problems = self.settings, list[str]()
        lens = depth = pose = None
        if not (self.uses_depth or settings.fixed_frame):
            return Space()
        try:
            if self.colour_info is None:
                raise InputError("no CameraInfo has arrived, so there are no positions; set camera_info to its topic")
            lens = read_lens(self.colour_info, size, bool(_RECTIFIED.search(self._image_topic)))
        except InputError as error:
            problems.append(str(error))
        try:
            depth = self._depth(frame, size, lens) if self.uses_depth else None
        except InputError as error:
            problems.append(f"depth is not used: {error}")
        if settings.fixed_frame:
            pose = self._pose(frame, problems)
        is_whole = depth is not None and lens is not None and pose is not None
        if is_whole and (factor := self._unit_check.wrong_by(depth, lens, pose, size)):  # type: ignore[arg-type]
            advice = f"set depth_scale to {factor * settings.depth_scale:g}"
            depth, problems = (
                None,
                [*problems, f"depth is not used: it contradicts the camera's motion in tf; {advice}"],
            )
        return Space(depth, lens, pose, settings.fixed_frame.lstrip("/"), problems)

    def _may_improve(self, frame: Frame) -> bool:
        if frame.epoch != self._epoch:
            with self._lock:
                self._transforms.forget_before_jump(frame.stamp_ns if self._epoch else np.iinfo(np.int64).max)
                self._epoch = frame.epoch
        is_depth_behind = not self._depth_stamps or self._depth_stamps[-1] < frame.stamp_ns
        if self.uses_depth and is_depth_behind and self._nearest_depth(frame) is None:
            return True
        try:
            if self.settings.fixed_frame:
                self._lookup(self.settings.fixed_frame, frame.image.header.frame_id, frame)
        except TransformError as error:
            return error.may_come
        return False

    def _lookup(self, target: str, source: str, frame: Frame) -> np.ndarray:
        with self._lock:
            return self._transforms.lookup(target, source, frame.stamp_ns)

    def _nearest_depth(self, frame: Frame) -> ImageMessage | None:
        """Within half of the time between two depth frames."""
        with self._lock:
            period = np.median(np.diff(self._depth_stamps)) if len(self._depth_stamps) > 1 else 0
            tolerance = int(np.clip(period / 2, _LEAST_TOLERANCE_NS, _MOST_TOLERANCE_NS))
            return self._depths.nearest(frame.stamp_ns, tolerance) if frame.stamp_ns else self._depths.newest

    def _pose(self, frame: Frame, problems: list[str]) -> np.ndarray | None:
        camera, settings = frame.image.header.frame_id, self.settings
        try:
            pose = self._lookup(settings.fixed_frame, camera, frame)
        except TransformError as error:
            problems.append(
                f"no pose: {error}; check fixed_frame and tf's publishers, or raise space_wait if tf is late"
            )
            return None
        if settings.frame_axes == "auto" and "optical" not in camera:
            problems.append(
                f"{camera} is taken for an optical frame, with z forward; set frame_axes to optical or body"
            )
        if not self.uses_depth:
            problems.append("fixed_frame is set, and there is no depth to place objects with; set depth to its topic")
        return pose @ _BODY_FROM_OPTICAL if settings.frame_axes == "body" else pose

    def _depth(self, frame: Frame, size: tuple[int, int], lens: Lens | None) -> np.ndarray:
        if (message := self._nearest_depth(frame)) is None:
            cause = (
                "none has the image's stamp; have the driver synchronise them"
                if self._depth_stamps
                else "none has arrived"
            )
            raise InputError(f"of the images on {self.settings.depth}, {cause}")
        depth = decode_depth(message, self.settings.depth_scale)
        own_frame, colour_frame = (each.header.frame_id.lstrip("/") for each in (message, frame.image))
        info = self.depth_info
        is_rectified = bool(_RECTIFIED.search(self.settings.depth)) or "aligned" in self.settings.depth.lower()
        is_own_info = info is not None and info.header.frame_id.lstrip("/") in (own_frame, "")
        own = read_lens(info, (depth.shape[1], depth.shape[0]), is_rectified) if info and is_own_info else None
        if own_frame == colour_frame and _fits(own, lens, depth, size):
            return depth
        remedy = "have the driver align it (align_depth.enable, depth_registration)"
        if own is None or lens is None:
            raise InputError(
                f"it is not aligned to the colour, and a CameraInfo is missing; set depth_camera_info, or {remedy}"
            )
        if own_frame == colour_frame and not (info and info.header.frame_id):
            raise InputError(f"it is not aligned to the colour, and no frame says where its sensor is; {remedy}")
        try:
            return reprojected(depth, own, self._lookup(colour_frame, own_frame, frame), lens, size)
        except TransformError as error:
            raise InputError(f"it is not aligned to the colour, and {error}; {remedy}") from error


def _fits(own: Lens | None, colour: Lens | None, depth: np.ndarray, size: tuple[int, int]) -> bool:
    across, down = size[0] / depth.shape[1], size[1] / depth.shape[0]
    if own is None or colour is None:
        return abs(across / down - 1) < 0.02
    scaled = own.scaled(across, down)
    differences = (scaled.fx - colour.fx, scaled.fy - colour.fy, scaled.cx - colour.cx, scaled.cy - colour.cy)
    return max(map(abs, differences)) < 0.01 * colour.fx
