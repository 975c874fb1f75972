"""A bag's frames, one by one, through the pipeline and the fact state."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from ..errors import BagError, FactError, InputError
from ..facts.clock import StreamClock
from ..facts.model import Fact
from ..facts.state import FactState
from ..inputs.health import explain_flow
from ..inputs.images import IMAGE_TYPES, decode_image
from ..inputs.pairing import Frame, ImageBuffer
from ..messages.kit import OURS
from ..messages.relations import from_relation_array
from ..messages.sensors import to_detections
from ..messages.typestore import BagKit
from ..objects.detector import Detector
from ..pipeline import Pipeline
from ..scene import SECOND, Scene
from .bag_reader import Bag
from .config import Config

_MAX_CAUSES = 50


@dataclass(frozen=True)
class Selection:
    image_topic: str | None = None
    detections_topic: str | None = None
    relations_topic: str | None = None
    start: float = 0.0  # seconds from the start of the bag
    end: float | None = None
    stride: int = 1
    detect: bool = False
    as_recorded: bool = False


@dataclass(frozen=True)
class Step:
    scene: Scene
    rgb: np.ndarray | None
    time_ns: int  # when the bag recorded the message that completed this frame
    seconds: float  # the same, from the start of the bag
    changes: list[Fact]
    state: FactState


class Player:
    def __init__(self, bag: Bag, config: Config, selection: Selection, needs_pixels: bool = True):
        self._bag, self._config, self._selection = bag, config, selection
        self.counts: Counter[str] = Counter()
        self.problems: Counter[str] = Counter()
        self.model_seconds = self._duration = 0.0
        self._pipeline: Pipeline | None = None
        self._detector: Detector | None = None
        if selection.as_recorded:
            types = [OURS + "RelationArray"]
            self._source = bag.choose(
                selection.relations_topic, bag.of_type(types), types, "relations", "--relations-topic"
            )
            has_camera = any("overlay" not in topic.split("/") for topic in bag.of_type(IMAGE_TYPES))
            self._camera = bag.image_topic(selection.image_topic) if needs_pixels and has_camera else ""
            return
        self._camera = bag.image_topic(selection.image_topic)
        self._source = "" if selection.detect else bag.detection_topic(selection.detections_topic) or ""
        self._pipeline = Pipeline(config.relations.load(), config.relations)
        if not self._source:
            logging.getLogger(__name__).warning(
                "Finding the objects with %s, not from a detection topic.", config.detector.model
            )
            self._detector, self._kit = Detector(config.detector), BagKit()

    def steps(self) -> Iterator[Step]:
        state, clock = FactState(self._config.facts), StreamClock()
        for scene, rgb, time_ns in self._recorded() if self._pipeline is None else self._related(self._pipeline):
            stamped = clock.stamped(scene, time_ns)
            try:
                changes = state.update(stamped)
            except FactError as error:
                self._note(str(error))
                changes = []
            self.counts["frames"] += 1
            yield Step(scene, rgb, time_ns, (time_ns - self._bag.start_ns) / SECOND, changes, state)

    def flow_problem(self) -> str:
        if self._pipeline is None or self._detector:
            return ""
        return explain_flow(self.counts, self._duration, self._pipeline.pairer.last_gap, "pass --set pairing=latest")

    def _note(self, cause: str, count: int = 1) -> None:
        self.problems[cause if cause in self.problems or len(self.problems) < _MAX_CAUSES else "other causes"] += count

    def _messages(self) -> Iterator[tuple[bool, int, Any]]:
        bag, selection, topics = self._bag, self._selection, {self._camera, self._source}
        start = bag.start_ns + round(selection.start * SECOND)
        stop = None if selection.end is None else bag.start_ns + round(selection.end * SECOND)
        total = bag.count(topics) if not selection.start and stop is None else None
        for topic, time_ns, message in tqdm(
            bag.messages(topics, start, stop), "replaying", total, leave=False, unit="message", disable=None
        ):
            self._duration = (time_ns - start) / SECOND
            if isinstance(message, BagError):
                self._note(str(message))
            else:
                self.counts[
                    "images" if topic == self._camera else "detection arrays" if self._pipeline else "relation arrays"
                ] += 1
                yield topic == self._camera, time_ns, message

    def _related(self, pipeline: Pipeline) -> Iterator[tuple[Scene, np.ndarray, int]]:
        for is_image, time_ns, message in self._messages():
            frames = pipeline.add_image(message) if is_image else pipeline.add_detections(message)
            for frame in [Frame(message, None, pipeline.pairer.epoch)] if self._detector else frames:
                self.counts["pairs"] += 1
                if (self.counts["pairs"] - 1) % self._selection.stride:
                    continue
                try:
                    if self._detector:
                        found = to_detections(self._kit, self._detector.detect(decode_image(message)), message.header)
                        frame = Frame(message, found, frame.epoch)
                    related = pipeline.relate(frame)
                except InputError as error:
                    self._note(f"frames skipped: {error}")
                    continue
                self.model_seconds += related.model_seconds
                for cause, count in related.dropped.items():
                    self._note(f"objects left out: {cause}", count)
                yield related.scene, related.rgb, time_ns

    def _recorded(self) -> Iterator[tuple[Scene, np.ndarray | None, int]]:
        images = ImageBuffer()
        for is_image, time_ns, message in self._messages():
            if is_image:
                images.add(message, self._config.relations.image_buffer)
            elif (self.counts["relation arrays"] - 1) % self._selection.stride == 0:
                try:
                    scene = from_relation_array(message)
                    image = images.nearest(scene.stamp_ns)
                    yield scene, None if image is None else decode_image(image), time_ns
                except InputError as error:
                    self._note(f"frames skipped: {error}")
