"""One camera's frame to a view of it: the one path for the node, for replay and for `Observer`."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.geometry.boxes import STILL, clipped, sides
from ..core.geometry.camera import are_near
from ..core.geometry.depth import coarse
from ..core.predicates import decide
from ..core.scene import Cues, Prediction, Scene, SceneObject, Viewpoint, boxes_of, changed
from ..core.settings import setting, suggestion
from ..io.class_names import read_class_names
from ..io.detections import read_detections
from ..io.images import decode_image
from ..io.messages.protocols import ImageMessage
from ..io.pairing import Frame, Pairer, PairingSettings
from ..io.rotation import upright
from ..io.selection import SelectionSettings, select_objects
from ..io.space import Space, SpaceInputs, SpaceSettings
from ..models.depth_cues import with_depth
from ..models.predictor import Predictor
from ..models.runtimes.choice import PRECISIONS
from .appearance import appearances
from .blindness import BLANK, Blindness
from .change import Reuse, thumbnail
from .contact import Contacts
from .motion import CameraMotion
from .tentative import possible_supports, without_supports
from .tracking import Tracker

_LEAP = 0.25, 25  # metres or degrees between two frames: no box of one continues a box of the other


@dataclass(frozen=True)
class ModelSettings:
    model: str = setting("default", "`default`, `boxes`, or the path of a model file.")
    device: str = setting("auto", "`auto`, `cpu`, `cuda` or `cuda:N`.")
    precision: str = setting("auto", "`auto` chooses by what the hardware has.", choices=PRECISIONS)
    threads: int = setting(0, "CPU threads for the model; 0 takes up to four.", (0, 256))
    backbone: str = setting("", "Folder with the backbone's model.safetensors, for a robot with no network.")

    def load(self, **published: Any) -> Predictor:
        return Predictor.load(
            self.model,
            self.device,
            precision=self.precision,
            threads=self.threads,
            backbone=self.backbone or None,
            **published,
        )


@dataclass(frozen=True)
class RelationSettings(SpaceSettings, SelectionSettings, PairingSettings, ModelSettings):
    rotation: int = setting(0, "Degrees clockwise that turn the image upright.", choices=(0, 90, 180, 270), live=True)
    trust_ids: bool = setting(True, "Keep the detector's ids. Turn off if `id` holds the class.", live=True)
    predicates: tuple[str, ...] = setting(
        (), "Publish only these; empty publishes all. No fact is made of the others.", live=True
    )
    thresholds: dict[str, float] = setting(
        {}, "`thresholds.on` and so on; each defaults to the model's own.", (0, 1), live=True
    )
    skip_unchanged: bool = setting(True, "Rest the model while little or nothing changes.", live=True)
    shares_outputs: bool = setting(False, "Publish one namespace up, to a `fact_node` that serves several cameras.")
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager.")


@dataclass(frozen=True)
class Shot:
    """A frame with everything decoded."""

    rgb: np.ndarray
    objects: Sequence[SceneObject]  # as the detector gave them
    stamp_ns: int
    frame_id: str
    epoch: int = 1
    space: Space = field(default_factory=Space)
    cues: Cues | None = None  # from the bundled detector, where it runs in this process


@dataclass(frozen=True)
class Related:
    scene: Scene
    rgb: np.ndarray
    dropped: Counter[str]  # detections left out, by cause
    model_seconds: float
    problems: list[str]  # with the depth and the pose


class Pipeline:
    """One thread may add messages while another relates frames."""

    def __init__(self, predictor: Predictor, settings: RelationSettings, epoch: int = 1, image_topic: str = ""):
        self.predictor, self.pairer = predictor, Pairer(epoch)
        self.space = SpaceInputs(settings, settings.image_buffer, image_topic)
        self.configure(settings)
        self._names = read_class_names(Path(settings.class_names).expanduser()) if settings.class_names else {}
        self.restart()

    def restart(self) -> None:
        self._tracker, self._motion, self._blindness, self._reuse = Tracker(), CameraMotion(), Blindness(), Reuse()
        self._contacts = Contacts()
        self._last: Shot | None = None

    def configure(self, settings: RelationSettings) -> None:
        known = self.predictor.predicates
        for name in (*settings.predicates, *settings.thresholds):
            if name and name not in known:
                raise InputError(f"the model has no predicate {name!r}{suggestion(name, known)}")
        self.settings = self.space.settings = settings
        self._reuse = Reuse()

    def add_image(self, message: ImageMessage) -> list[Frame]:
        return self.pairer.add_image(message, self.settings)

    def add_detections(self, message: object) -> list[Frame]:
        return self.pairer.add_detections(message, self.settings)

    def relate(self, frame: Frame) -> Related:
        rgb = decode_image(frame.image)
        return self.relate_shot(self.shot_of(frame, rgb, read_detections(frame.detections)))

    def shot_of(self, frame: Frame, rgb: np.ndarray, objects: Sequence[SceneObject] = ()) -> Shot:
        space = self.space.space_of(frame, (rgb.shape[1], rgb.shape[0]))
        return Shot(rgb, objects, frame.stamp_ns, frame.image.header.frame_id, frame.epoch, space, frame.cues)

    def relate_shot(self, shot: Shot) -> Related:
        settings, rgb, reuse = self.settings, shot.rgb, self._reuse
        height, width = rgb.shape[:2]
        objects, dropped = select_objects(shot.objects, settings, self._names, width, height)
        cues = shot.cues or self._own_cues(shot, bool(objects))
        objects = [] if cues.blind else objects
        objects, small = self._identify(shot, objects), thumbnail(rgb)
        started = time.perf_counter()
        earlier = None
        if settings.skip_unchanged:
            earlier = reuse.earlier(small, (width, height), objects, shot.stamp_ns, cues.followed)
        prediction = earlier or self._predict(rgb, objects, cues)
        if not earlier:
            reuse.keep(prediction, objects, shot.stamp_ns)
        model_seconds = time.perf_counter() - started
        prediction, objects, viewpoint = _located(prediction, objects, shot)
        motion = cues.motion if shot.cues or cues.blind else STILL if earlier else self._motion.measure(rgb)
        touched = self._contacts.touched(small, (width, height), objects, cues.grippers, motion, shot.stamp_ns)
        scene = Scene(
            tuple(objects),
            _tuned(prediction, settings),
            width,
            height,
            shot.stamp_ns,
            shot.frame_id,
            shot.epoch,
            settings.rotation,
            viewpoint,
            motion,
            not earlier,
            replace(cues, touched=touched),
        )
        return Related(scene, rgb, dropped, model_seconds, shot.space.problems)

    def _predict(self, rgb: np.ndarray, objects: Sequence[SceneObject], cues: Cues) -> Prediction:
        supports = clipped(possible_supports(objects, cues.tentative), rgb.shape[1], rgb.shape[0])
        supports = supports[sides(supports).min(1, initial=1) >= 1][: self.predictor.runtime.max_objects - len(objects)]
        turned, boxes = upright(rgb, np.concatenate([boxes_of(objects), supports]), self.settings.rotation)
        labels = [item.label for item in objects] + [""] * len(supports)
        return without_supports(self.predictor.predict(turned, boxes, labels=labels), len(objects))

    def _own_cues(self, shot: Shot, has_objects: bool) -> Cues:
        """A detector that finds something in a picture sees more in it than we do."""
        cause = self._blindness.cause(shot.rgb, shot.stamp_ns)
        return Cues(blind="" if has_objects and cause == BLANK else cause)

    def _identify(self, shot: Shot, objects: list[SceneObject]) -> list[SceneObject]:
        looks = appearances(shot.rgb, boxes_of(objects)).tolist()
        objects = [changed(item, appearance=tuple(look)) for item, look in zip(objects, looks, strict=True)]
        last, self._last = self._last or shot, shot
        if shot.epoch != last.epoch:
            self._tracker = Tracker()
        before, after = last.space.pose, shot.space.pose
        # A leap within an instant is a jump of the fixed frame, and the picture goes on as before.
        has_paused = shot.stamp_ns - last.stamp_ns > self._tracker.patience_ns
        if has_paused and before is not None and after is not None and not are_near(before, after, *_LEAP):
            self._tracker.end_tracks()
        if shot.rgb.shape != last.rgb.shape:
            self._tracker.rescale(shot.rgb.shape[1] / last.rgb.shape[1], shot.rgb.shape[0] / last.rgb.shape[0])
        return self._tracker.identify(objects, shot.stamp_ns, self.settings.trust_ids)


def _located(
    prediction: Prediction, objects: list[SceneObject], shot: Shot
) -> tuple[Prediction, list[SceneObject], Viewpoint | None]:
    space, size = shot.space, (shot.rgb.shape[1], shot.rgb.shape[0])
    if space.depth is not None:
        prediction, places = with_depth(prediction, boxes_of(objects), size, space.depth, space.lens, space.pose)
        if space.pose is not None:
            objects = [changed(item, place=place) for item, place in zip(objects, places, strict=True)]
    if space.pose is None or space.lens is None:
        return prediction, objects, None
    lens, depth = space.lens, None if space.depth is None else coarse(space.depth)
    return prediction, objects, Viewpoint(space.fixed_frame, space.pose, (lens.fx, lens.fy, lens.cx, lens.cy), depth)


def _tuned(prediction: Prediction, settings: RelationSettings) -> Prediction:
    """Apply the user's thresholds, then the choice of predicates, so that a hidden rival still counts."""
    names, thresholds = prediction.predicates, prediction.thresholds
    wanted = np.array(
        [settings.thresholds.get(name, own) for name, own in zip(names, thresholds, strict=True)], np.float32
    )
    if wanted.tolist() != thresholds.tolist():
        holds = decide(prediction.probabilities, wanted, prediction.meanings)
        prediction = replace(prediction, thresholds=wanted, holds=holds)
    if not any(settings.predicates):
        return prediction
    shown = [column for column, name in enumerate(names) if name in settings.predicates]
    return Prediction(
        tuple(names[column] for column in shown),
        tuple(prediction.meanings[column] for column in shown),
        wanted[shown],
        prediction.probabilities[..., shown],
        prediction.holds[..., shown],
    )
