"""One camera of a replay: its detector, if it needs ours, and its pipeline."""

from dataclasses import replace

import numpy as np

from ...config import Config
from ...core.errors import InputError, SpatialRelationsError
from ...core.records import Record
from ...core.scene import SECOND, SceneObject
from ...io.bags.cameras import CameraTopics
from ...io.bags.encoded_video import VideoDecoder
from ...io.detections import read_detections
from ...io.images import decode_image
from ...io.pairing import Frame
from ...models.predictor import Predictor
from ...seeing.detector import Detector
from ...seeing.pipeline import Pipeline, Related, Shot

_NEAR_NS = SECOND // 200  # a stamp that was typed or rounded still means its own frame


class ShowError(SpatialRelationsError):
    """The objects of `--objects` do not fit their frame. Unlike a bad frame, that ends the replay."""


class Chain:
    def __init__(self, predictor: Predictor, config: Config, topics: CameraTopics, shown: list[Record]):
        self.topics, self.unshown, self.video = topics, list(shown), VideoDecoder()
        self.pipeline = Pipeline(predictor, replace(config.relations, depth=topics.depth), image_topic=topics.image)
        self.detector = None if topics.detections else Detector(config.detector, expects_examples=bool(shown))

    def take_frame(self, frame: Frame, arrival_ns: int) -> tuple[Related | None, np.ndarray]:
        rgb = decode_image(frame.image)
        if self.detector:
            objects = self._detected(self.detector, rgb, frame.stamp_ns, arrival_ns)
        else:
            objects = read_detections(frame.detections)
        return None if objects is None else self.pipeline.relate_shot(self.pipeline.shot_of(frame, rgb, objects)), rgb

    def take_picture(self, rgb: np.ndarray, stamp_ns: int) -> Related | None:
        """None for a frame that the detector does not report."""
        assert self.detector
        objects = self._detected(self.detector, rgb, stamp_ns, None)
        return None if objects is None else self.pipeline.relate_shot(Shot(rgb, objects, stamp_ns, "camera"))

    def _detected(
        self, detector: Detector, rgb: np.ndarray, stamp_ns: int, arrival_ns: int | None
    ) -> list[SceneObject] | None:
        while self.unshown and (self.unshown[0].stamp_ns or 0) <= stamp_ns + _NEAR_NS:
            record, size = self.unshown.pop(0), rgb.shape[1::-1]
            try:
                if (record.width or size[0], record.height or size[1]) != size:
                    raise InputError(
                        f"they are for {record.width}x{record.height}, and the frame is {size[0]}x{size[1]}"
                    )
                detector.show(rgb, [(item.label or item.id, np.array(item.box)) for item in record.objects])
            except InputError as error:
                raise ShowError(f"cannot follow the objects of --objects: {error}") from error
        return detector.detect(rgb, stamp_ns, arrival_ns)
