"""The frames of a bag or a video, one by one, through the pipeline and the fact state."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ...config import Config
from ...core.errors import BagError, FactError, InputError
from ...core.records import Record
from ...core.scene import SECOND, Scene
from ...facts.model import Fact
from ...facts.state import FactState
from ...io.bags.cameras import CameraTopics, colour_topics, find_cameras
from ...io.bags.reader import Bag
from ...io.health import explain_flow
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import OURS
from ...io.pairing import Frame, ImageBuffer
from ...io.videos import Footage
from ...planning.inquiry import open_state
from ...ros.messages.relations import from_relation_array
from ...ros.messages.views import ViewPairer
from ...seeing.pipeline import Related
from ...world.clock import StreamClock
from .chain import Chain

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
    shown: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class Step:
    scene: Scene
    rgb: np.ndarray | None
    time_ns: int  # when the bag recorded the message that completed this frame
    seconds: float  # the same, from the start of the bag
    changes: list[Fact]
    state: FactState
    is_related: bool = True  # False between two reports of the bundled detector: the scene is then the last one's


class Player:
    def __init__(self, source: Bag | Footage, config: Config, selection: Selection, needs_pixels: bool = True):
        self._source, self._config, self._selection, self._needs_pixels = source, config, selection, needs_pixels
        self.counts: Counter[str] = Counter()
        self.problems: Counter[str] = Counter()
        self.model_seconds = self._duration = 0.0
        self.state, self._clock = open_state(config.facts)[0], StreamClock()
        self._start_ns = source.start_ns if isinstance(source, Bag) else 0
        self._changes: list[Fact] = []
        self._scenes: dict[Chain, Scene] = {}
        self._chains: list[Chain] = []
        if selection.as_recorded:
            return
        cameras = [CameraTopics("")]
        if isinstance(source, Bag):
            detect = selection.detect or bool(selection.shown)
            cameras = find_cameras(source, config.relations, selection.image_topic, selection.detections_topic, detect)
        predictor = config.relations.load()
        if not (cameras[0].detections or config.detector.names or config.detector.examples or selection.shown):
            logging.getLogger(__name__).warning(
                "Finding the objects with %s, not from a detection topic. To find your own, give --classes.",
                config.detector.model,
            )
        self._chains = [Chain(predictor, config, each, [] if n else selection.shown) for n, each in enumerate(cameras)]

    def steps(self) -> Iterator[Step]:
        if isinstance(self._source, Footage):
            return self._from_footage(self._source)
        return self._recorded(self._source) if self._selection.as_recorded else self._from_bag(self._source)

    def warnings(self) -> list[str]:
        found = []
        for chain in self._chains:
            pairer = chain.pipeline.pairer
            if chain.detector:
                found.append(chain.detector.never_found())
            elif chain is self._chains[0]:
                found.append(
                    explain_flow(
                        self.counts, self._duration, pairer.last_gap, "pass --set pairing=latest", pairer.is_full
                    )
                )
            if pairer.odd_stamps:
                found.append(
                    f"frames skipped: an image's stamp is out of step with those around it ({pairer.odd_stamps})"
                )
            if chain.unshown:
                found.append(
                    f"The objects of --objects were never shown: no frame is as late as {chain.unshown[0].stamp_ns} ns."
                )
        return [*filter(None, found), *(f"{cause} ({count})" for cause, count in self.problems.most_common())]

    def _note(self, cause: str, count: int = 1) -> None:
        # Causes that differ only in a number are one, under the first one's words.
        known = next((text for text in self.problems if _without_digits(text) == _without_digits(cause)), None)
        self.problems[known or (cause if len(self.problems) < _MAX_CAUSES else "other causes")] += count

    def _is_strided_out(self, counter: str) -> bool:
        self.counts[counter] += 1
        return bool((self.counts[counter] - 1) % self._selection.stride)

    def _step(self, scene: Scene, rgb: np.ndarray | None, time_ns: int) -> Step:
        changes, self._changes = self._changes, []
        try:
            changes += self.state.update(self._clock.stamped(scene, time_ns), time_ns)
        except FactError as error:
            self._note(str(error))
        while self.state.notices:
            self._note(self.state.notices.pop(0))
        self.counts["frames"] += 1
        return Step(scene, rgb, time_ns, (time_ns - self._start_ns) / SECOND, changes, self.state)

    def _steps_of(
        self, chain: Chain, related: Related | None, rgb: np.ndarray, stamp_ns: int, time_ns: int
    ) -> Iterator[Step]:
        if related:
            self.model_seconds += related.model_seconds
            for cause, count in related.dropped.items():
                self._note(f"objects left out: {cause}", count)
            for cause in related.problems:
                self._note(cause)
            self._scenes[chain] = related.scene
            yield self._step(related.scene, rgb, time_ns)
        elif (last := self._scenes.get(chain)) and stamp_ns > last.stamp_ns:
            seconds = (time_ns - self._start_ns) / SECOND
            yield Step(replace(last, stamp_ns=stamp_ns), rgb, time_ns, seconds, [], self.state, is_related=False)

    def _from_footage(self, footage: Footage) -> Iterator[Step]:
        chain, selection = self._chains[0], self._selection
        for stamp, rgb in tqdm(
            footage.frames(), "replaying", footage.count or None, leave=False, unit="frame", disable=None
        ):
            if selection.end is not None and stamp >= selection.end * SECOND:
                break
            if stamp < selection.start * SECOND or self._is_strided_out("images"):
                continue
            if isinstance(rgb, InputError):
                self._note(f"frames skipped: {rgb}")
            else:
                yield from self._steps_of(chain, chain.take_picture(rgb, stamp), rgb, stamp, stamp)

    def _messages(
        self, bag: Bag, topics: Collection[str], lasting: Collection[str] = ()
    ) -> Iterator[tuple[str, int, Any]]:
        """`lasting` topics say something once that holds from then on, so they are read from the bag's start."""
        selection, grippers = self._selection, self._gripper_topics(bag)
        topics = {*topics, *grippers} - {""}
        if not bag.start_ns:  # something was recorded before simulated time began
            first_times = (time_ns for _, time_ns, _ in bag.messages(topics, 1))
            self._start_ns = next(first_times, 0)
        start = self._start_ns + round(selection.start * SECOND) if selection.start else 0
        stop = None if selection.end is None else self._start_ns + round(selection.end * SECOND)
        total = bag.count(topics) if not start and stop is None else None
        for span in (
            bag.messages({*lasting, *grippers}, 0, start) if start else (),
            tqdm(bag.messages(topics, start, stop), "replaying", total, leave=False, unit="message", disable=None),
        ):
            for topic, time_ns, message in span:
                self._duration = (time_ns - max(start, self._start_ns)) / SECOND
                if isinstance(message, BagError):
                    self._note(str(message))
                elif topic in grippers:
                    self._changes += self.state.signal(topic, message.data, self._clock.capture_time(time_ns))
                else:
                    yield topic, time_ns, message

    def _gripper_topics(self, bag: Bag) -> list[str]:
        return [
            bag.choose(topic, [], ["std_msgs/msg/Bool"], "Bool", "--set grippers")
            for topic in self._config.facts.gripper_topics
        ]

    def _from_bag(self, bag: Bag) -> Iterator[Step]:
        chains, time_ns = self._chains, 0
        for chain in chains:
            topics, space = chain.topics, chain.pipeline.space
            space.colour_info, space.depth_info = (
                bag.first(name) if name else None for name in (topics.info, topics.depth_info)
            )
            for _, _, message in bag.messages([topics.tf_static]):
                if not isinstance(message, BagError):
                    space.add_transforms(message, static=True)
        wanted = {name for chain in chains for name in vars(chain.topics).values()}
        for topic, time_ns, message in self._messages(bag, wanted, [chain.topics.info for chain in chains]):
            for chain in chains:
                frames = self._frames_after(chain, topic, message)
                yield from self._relate(chain, chain.pipeline.space.complete(frames, time_ns), time_ns)
        for chain in chains:
            frames = [
                frame for image in chain.video.rest() for frame in self._frames_after(chain, chain.topics.image, image)
            ]
            yield from self._relate(chain, chain.pipeline.space.complete(frames, None), time_ns)

    def _frames_after(self, chain: Chain, topic: str, message: Any) -> list[Frame]:
        topics, pipeline, frames = chain.topics, chain.pipeline, list[Frame]()
        if topic == topics.image:
            try:
                for image in chain.video.images(message):
                    self.counts["images"] += 1
                    frames += pipeline.add_image(image)
                    frames += [Frame(image, None, pipeline.pairer.epoch)] if chain.detector else []
            except InputError as error:
                self._note(f"frames skipped: {error}")
        elif topic == topics.detections:
            self.counts["detection arrays"] += 1
            frames = pipeline.add_detections(message)
        elif topic == topics.depth:
            pipeline.space.add_depth(message)
        elif topic in (topics.tf, topics.tf_static):
            for cause in pipeline.space.add_transforms(message, static=topic == topics.tf_static):
                self._note(f"transforms left out: {cause}")
        elif topic == topics.info:
            pipeline.space.colour_info = message
        elif topic == topics.depth_info:
            pipeline.space.depth_info = message
        return [frame for frame in frames if not self._is_strided_out("pairs")]

    def _relate(self, chain: Chain, frames: list[Frame], time_ns: int) -> Iterator[Step]:
        for frame in frames:
            try:
                related, rgb = chain.take_frame(frame, time_ns)
            except InputError as error:
                self._note(f"frames skipped: {error}")
                continue
            self._clock.note_stamp(frame.stamp_ns or time_ns, time_ns)
            yield from self._steps_of(chain, related, rgb, frame.stamp_ns, time_ns)

    def _recorded(self, bag: Bag) -> Iterator[Step]:
        selection, kinds = self._selection, [OURS + "RelationArray"]
        relations = bag.choose(selection.relations_topic, bag.of_type(kinds), kinds, "relations", "--relations-topic")
        camera, images, views = "", ImageBuffer(), ViewPairer()
        if self._needs_pixels and (colours := [t for t in colour_topics(bag) if bag.topics[t] in IMAGE_TYPES]):
            camera = bag.choose(selection.image_topic, colours, IMAGE_TYPES, "colour image", "--image-topic")

        def steps(scenes: list[Scene], time_ns: int) -> Iterator[Step]:
            for scene in scenes:
                image = images.nearest(scene.stamp_ns)
                self._clock.note(scene, time_ns)
                yield self._step(scene, None if image is None else decode_image(image), time_ns)

        time_ns = 0
        for topic, time_ns, message in self._messages(bag, [camera, relations, *bag.of_type([OURS + "View"])]):
            try:
                if topic == camera:
                    self.counts["images"] += 1
                    images.add(message, self._config.relations.image_buffer)
                elif topic != relations:
                    views.add_view(message)
                elif not self._is_strided_out("relation arrays"):
                    views.add_scene(from_relation_array(message), time_ns)
                yield from steps(views.ready(time_ns), time_ns)
            except InputError as error:
                self._note(f"frames skipped: {error}")
        yield from steps(views.ready(None), time_ns)


def _without_digits(text: str) -> str:
    return "".join(letter for letter in text if not letter.isdigit())
