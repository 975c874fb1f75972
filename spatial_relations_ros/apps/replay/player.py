"""The frames of a bag or a video, one by one, through the pipeline and the fact state."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ...chain import Chain
from ...config import Config
from ...core.errors import BagError, InputError
from ...core.scene import SECOND, Scene
from ...core.view import View
from ...facts.events import Event
from ...facts.model import Fact
from ...io.bags.cameras import CameraTopics, colour_topics, find_cameras
from ...io.bags.reader import Bag
from ...io.detections import read_detections
from ...io.health import explain_flow
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import OURS
from ...io.pairing import Frame, ImageBuffer
from ...io.videos import Footage
from ...knowledge import Knowledge
from ...ros.messages.released_views import COMPANION_TYPES, Companions
from ...ros.messages.views import VIEW_TYPE, from_view
from ...seeing.pipeline import Shot
from ...seeing.settings import FIXED_CLASS_MODEL
from .bag_camera import BagCamera
from .shown import Shown

_TICK_NS = SECOND // 10  # how often time passes in a bag whose camera has stopped
_HOLDS, _HOLD_NS = 6, SECOND // 4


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
    shown: Shown = field(default_factory=Shown)


@dataclass(frozen=True)
class Step:
    view: View
    rgb: np.ndarray | None
    time_ns: int  # when the bag recorded the message that completed this frame
    seconds: float  # the same, from the start of the bag
    changes: list[Fact]
    events: list[Event]
    state: Knowledge
    is_related: bool = True  # False between two reports of the detector, or with no frame. The view is then the last.
    is_held: bool = False  # The picture is that of the step before, shown again.

    @property
    def scene(self) -> Scene:
        return self.view.scene


class Player:
    def __init__(
        self,
        source: Bag | Footage,
        config: Config,
        selection: Selection,
        needs_pixels: bool = True,
        chain: Chain | None = None,
        shows_progress: bool = True,
    ):
        self._source, self._config, self._selection, self._needs_pixels = source, config, selection, needs_pixels
        self.chain, self._quiet = chain or Chain(config), None if shows_progress else True
        self.state, self.counts, self._duration = self.chain.knowledge, Counter[str](), 0.0
        self._start_ns = source.start_ns if isinstance(source, Bag) else 0
        self._views: dict[str, View] = {}  # each camera's latest
        self._shown, self._ticked_ns = selection.shown.copy(), 0
        self._cameras: list[BagCamera] = []
        self._latest: tuple[CameraTopics, Shot, int, bool] | None = None
        self._held_ns = 0
        if selection.as_recorded:
            return
        self._shown.show_own_pictures(self.chain)
        topics = [CameraTopics("")]
        if isinstance(source, Bag):
            detect = selection.detect or bool(selection.shown)
            topics = find_cameras(source, config.relations, selection.image_topic, selection.detections_topic, detect)
        self._cameras = [BagCamera(self.chain, each, self.counts) for each in topics]
        if not (topics[0].detections or config.detector.labels or config.detector.examples or selection.shown or chain):
            logging.getLogger(__name__).warning(
                "Finding the objects with %s, not from a detection topic. To find your own, give --classes.",
                config.detector.model or FIXED_CLASS_MODEL,
            )
        for each in (each for each in topics if not each.detections):
            self.chain.detector(each.image, expects_examples=bool(selection.shown or chain))

    def steps(self) -> Iterator[Step]:
        if isinstance(self._source, Footage):
            yield from self._from_footage(self._source)
        else:
            yield from self._recorded(self._source) if self._selection.as_recorded else self._from_bag(self._source)
        self.chain.knowledge.save()

    def steps_with_hindsight(self) -> Iterator[Step]:
        """Nothing waits for a robot's hardware, and the first and the last picture stay until their facts settle."""
        followers = [each.follower for each in self.chain.detectors.values() if each.follower]
        for follower in followers:
            follower.is_offline = True
        for camera in self._cameras:
            camera.pipeline.is_offline = not camera.topics.detections and bool(followers)
        for number, step in enumerate(self.steps()):
            yield step
            yield from self._held() if followers and not number else ()
        for follower in followers:
            follower.look_hard()
        yield from self._held() if followers else ()
        if not self.counts["frames"]:
            raise BagError(f"no frame could be replayed. {' '.join(self.warnings()[:2])}".strip())

    def _held(self) -> Iterator[Step]:
        steps = (self.hold(_HOLD_NS) for _ in range(_HOLDS))
        return (replace(step, is_held=True) for step in steps if step)

    def hold(self, duration_ns: int) -> Step | None:
        """Show the latest frame again, as of a still scene. Later frames come that much later."""
        self._held_ns += duration_ns
        return next(self._see(*self._latest), None) if self._latest else None

    def warnings(self) -> list[str]:
        found = [detector.never_found() for detector in self.chain.detectors.values()]
        for camera in self._cameras:
            pairer, remedy = camera.pipeline.pairer, "pass --set pairing=latest"
            if camera.topics.detections and camera is self._cameras[0] and self.counts.total():
                found.append(explain_flow(self.counts, self._duration, pairer.last_gap, remedy, pairer.is_full))
            if odd := pairer.odd_stamps:
                found.append(f"frames skipped: an image's stamp is out of step with those around it ({odd})")
        found += [self._shown.left_over(), *(signal.problem for signal in self.chain.knowledge.grippers)]
        return [*filter(None, found), *(f"{cause} ({count})" for cause, count in self.chain.problems.most_common())]

    def _is_strided_out(self, counter: str) -> bool:
        self.counts[counter] += 1
        return bool((self.counts[counter] - 1) % self._selection.stride)

    def _step(self, view: View, rgb: np.ndarray | None, time_ns: int, is_related: bool = True) -> Step:
        changes, events = self.chain.take_news()
        self.counts["frames"] += is_related
        return Step(view, rgb, time_ns, (time_ns - self._start_ns) / SECOND, changes, events, self.state, is_related)

    def _see(self, topics: CameraTopics, shot: Shot, time_ns: int, has_clock: bool) -> Iterator[Step]:
        if topics is self._cameras[0].topics:
            self._shown.show_due(self.chain, shot.rgb, shot.stamp_ns)
        self._latest, shot = (topics, shot, time_ns, has_clock), replace(shot, stamp_ns=shot.stamp_ns + self._held_ns)
        now_ns = time_ns + self._held_ns if has_clock else None
        related = self.chain.see(topics.image, shot, now_ns, detect=not topics.detections)
        if related:
            self._views[topics.image] = related.view
            yield self._step(related.view, shot.rgb, time_ns)
        elif (last := self._views.get(topics.image)) and shot.stamp_ns > last.stamp_ns:
            yield self._step(replace(last, stamp_ns=shot.stamp_ns), shot.rgb, time_ns, is_related=False)

    def _tick(self, time_ns: int) -> Iterator[Step]:
        """Facts age while no frame comes, as on the robot. That is a step only if something changed."""
        if self._views and time_ns - self._ticked_ns >= _TICK_NS and self.chain.pass_time(time_ns + self._held_ns):
            self._ticked_ns = time_ns
            if self.chain.changes:
                last = max(self._views.values(), key=lambda view: view.stamp_ns)
                yield self._step(replace(last, stamp_ns=self.state.facts.now), None, time_ns, is_related=False)

    def _from_footage(self, footage: Footage) -> Iterator[Step]:
        selection, frames = self._selection, footage.frames(round(self._selection.start * SECOND))
        for stamp, rgb in tqdm(frames, "replaying", footage.count or None, False, unit="frame", disable=self._quiet):
            if selection.end is not None and stamp >= selection.end * SECOND:
                break
            if stamp < selection.start * SECOND or self._is_strided_out("images"):
                continue
            if isinstance(rgb, InputError):
                self.chain.note(f"frames skipped: {rgb}")
            else:
                yield from self._see(self._cameras[0].topics, Shot(rgb, (), stamp, "camera"), stamp, has_clock=False)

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
            tqdm(
                bag.messages(topics, start, stop), "replaying", total, leave=False, unit="message", disable=self._quiet
            ),
        ):
            for topic, time_ns, message in span:
                self._duration = (time_ns - max(start, self._start_ns)) / SECOND
                if isinstance(message, BagError):
                    self.chain.note(str(message))
                elif topic in grippers:
                    self.chain.changes += self.chain.knowledge.hear_gripper(
                        grippers[topic], message, time_ns + self._held_ns
                    )
                else:
                    yield topic, time_ns, message

    def _gripper_topics(self, bag: Bag) -> dict[str, str]:
        """The setting's name for each of the bag's."""
        return {
            bag.choose(signal.topic, [], [signal.message_type], "gripper", "--set grippers"): signal.topic
            for signal in self.chain.knowledge.grippers
        }

    def _from_bag(self, bag: Bag) -> Iterator[Step]:
        time_ns = 0
        for camera in self._cameras:
            camera.read_lasting(bag)
        wanted = {name for camera in self._cameras for name in camera.topics.names}
        for topic, time_ns, message in self._messages(bag, wanted, [camera.topics.info for camera in self._cameras]):
            for camera in self._cameras:
                yield from self._relate(camera, camera.frames_after(topic, message), time_ns, time_ns)
            yield from self._tick(time_ns)
        for camera in self._cameras:
            yield from self._relate(camera, camera.last_frames(), time_ns, None)
        yield from self._tick(self._end_ns(bag))

    def _end_ns(self, bag: Bag) -> int:
        end = self._selection.end
        return bag.end_ns if end is None else min(bag.end_ns, self._start_ns + round(end * SECOND))

    def _relate(self, camera: BagCamera, frames: list[Frame], time_ns: int, waiting_ns: int | None) -> Iterator[Step]:
        frames = [frame for frame in frames if not self._is_strided_out("pairs")]
        for frame in camera.pipeline.space.complete(frames, waiting_ns):
            try:
                objects = read_detections(frame.detections) if camera.topics.detections else ()
                shot = camera.pipeline.shot_of(frame, decode_image(frame.image), objects)
                yield from self._see(camera.topics, shot, time_ns, has_clock=True)
            except InputError as error:
                self.chain.note(f"frames skipped: {error}")

    def _recorded(self, bag: Bag) -> Iterator[Step]:
        selection, camera, images = self._selection, "", ImageBuffer()
        # A view has all that its relations have, so those serve only where no views were recorded, or if asked for.
        kinds = [VIEW_TYPE, OURS + "RelationArray"]
        offered = [topic for topic in bag.of_type(kinds[:1]) if not topic.endswith("detector_views")] or bag.of_type(
            kinds[1:]
        )
        recorded = bag.choose(selection.relations_topic, offered, kinds, "relations", "--relations-topic")
        needs_pixels = self._needs_pixels or self.chain.verifier
        if needs_pixels and (colours := [t for t in colour_topics(bag) if bag.topics[t] in IMAGE_TYPES]):
            camera = bag.choose(selection.image_topic, colours, IMAGE_TYPES, "colour image", "--image-topic")
        companions = Companions(_companions_in(bag))
        for topic, time_ns, message in self._messages(bag, [camera, recorded]):
            try:
                if topic == camera:
                    self.counts["images"] += 1
                    images.add(message, self._config.relations.image_buffer)
                elif not self._is_strided_out("relation arrays"):
                    view = (
                        from_view(message) if bag.topics[topic] == VIEW_TYPE else companions.view_of(message, time_ns)
                    )
                    rgb = None if (image := images.nearest(view.stamp_ns)) is None else decode_image(image)
                    self._views[view.frame_id] = view
                    self.chain.take(view, rgb, time_ns)
                    yield self._step(view, rgb, time_ns)
            except InputError as error:
                self.chain.note(f"frames skipped: {error}")
            yield from self._tick(time_ns)
        yield from self._tick(self._end_ns(bag))


def _companions_in(bag: Bag) -> Iterator[tuple[int, Any]]:
    """They are read a little ahead of the relations, and so from a file handle of their own."""
    if topics := [topic for topic in bag.of_type(COMPANION_TYPES) if not topic.endswith("detector_cues")]:
        with Bag(bag.path) as again:
            yield from ((at, each) for _, at, each in again.messages(topics) if not isinstance(each, BagError))
