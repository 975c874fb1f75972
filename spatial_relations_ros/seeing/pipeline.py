"""One camera's frame to a view of it: the one path for the node, for replay and for `Observer`."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.geometry.camera import are_near
from ..core.geometry.depth import coarse
from ..core.predicates import decide
from ..core.scene import SECOND, Prediction, SceneObject, Viewpoint, boxes_of, fast_replace
from ..core.settings import setting, suggestion
from ..core.view import NO_RELATIONS, SURE_THING, Track, View
from ..io.class_names import read_class_names
from ..io.messages.protocols import ImageMessage
from ..io.pairing import Frame, Pairer, PairingSettings
from ..io.selection import SelectionSettings, select_objects
from ..io.space import Space, SpaceInputs, SpaceSettings
from ..labels.kinds import is_arm
from ..models.depth_cues import with_depth
from ..models.predictor import Predictor
from ..models.runtimes.choice import PRECISIONS
from .blindness import BLANK, Blindness
from .contact import Contacts
from .detect import Detections, colour_histograms
from .ego_motion import ReportedMotion
from .picture import Picture
from .relate import Relater
from .tracker import NUMBERS as TRACKER
from .tracker import Tracker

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
    detected: Sequence[SceneObject] | View  # A user's own detections, or the bundled detector's view.
    stamp_ns: int
    frame_id: str
    epoch: int = 1
    space: Space = field(default_factory=Space)


@dataclass(frozen=True)
class Related:
    view: View
    rgb: np.ndarray
    dropped: Counter[str]  # detections left out, by cause
    model_seconds: float
    problems: list[str]  # with the depth and the pose


class Pipeline:
    """One thread may add messages while another relates frames."""

    def __init__(self, predictor: Predictor, settings: RelationSettings, epoch: int = 1, image_topic: str = ""):
        self.predictor, self.pairer = predictor, Pairer(epoch)
        self.space = SpaceInputs(settings, settings.image_buffer, image_topic)
        self.is_offline = False  # The frames are those of a recording that is judged as a whole.
        self.configure(settings)
        self._names = read_class_names(Path(settings.class_names).expanduser()) if settings.class_names else {}
        self.restart()

    def restart(self) -> None:
        self._tracker, self._blindness, self._motion = Tracker("track"), Blindness(), ReportedMotion()
        self._relater, self._contacts = Relater(self.predictor), Contacts()
        self._last: Shot | None = None

    def configure(self, settings: RelationSettings) -> None:
        known = self.predictor.predicates
        for name in (*settings.predicates, *settings.thresholds):
            if name and name not in known:
                raise InputError(f"the model has no predicate {name!r}{suggestion(name, known)}")
        self.settings = self.space.settings = settings
        self._relater = Relater(self.predictor)

    def add_image(self, message: ImageMessage) -> list[Frame]:
        return self.pairer.add_image(message, self.settings)

    def add_detections(self, message: object) -> list[Frame]:
        return self.pairer.add_detections(message, self.settings)

    def shot_of(self, frame: Frame, rgb: np.ndarray, detected: Sequence[SceneObject] | View = ()) -> Shot:
        space = self.space.space_of(frame, (rgb.shape[1], rgb.shape[0]))
        return Shot(rgb, detected, frame.stamp_ns, frame.image.header.frame_id, frame.epoch, space)

    def relate(self, shot: Shot) -> Related:
        settings, rgb, detected = self.settings, shot.rgb, shot.detected
        size, followed = (
            (rgb.shape[1], rgb.shape[0]),
            detected if isinstance(detected, View) and detected.is_followed else None,
        )
        tracks = detected.objects if isinstance(detected, View) else tuple(map(Track.of, detected))
        selection = select_objects([track for track in tracks if track.is_labelled], settings, self._names, *size)
        objects = [*selection.objects, *(track for track in tracks if not track.is_labelled)]
        colours = colour_histograms(rgb, boxes_of(objects)).tolist()
        objects = [fast_replace(item, appearance=tuple(own)) for item, own in zip(objects, colours, strict=True)]
        picture = Picture(rgb, shot.stamp_ns)
        view = replace(followed, objects=tuple(objects)) if followed else self._track(shot, picture, objects)
        view = replace(
            view,
            stamp_ns=shot.stamp_ns,
            frame_id=shot.frame_id,
            epoch=shot.epoch,
            rotation=settings.rotation,
            motion=self._motion.of(view.motion, _whole_boxes(view)),
            left_out=(*view.left_out, *selection.left_out),
            limit=selection.limit or view.limit,
        )
        small = picture.small
        touched = self._contacts.touched(small, size, view.objects, view.grippers, view.motion, shot.stamp_ns)
        view = replace(view, objects=tuple(fast_replace(t, is_touched=t.id in touched) for t in view.objects))
        started = time.perf_counter()
        prediction, is_fresh = self._relater.relate(view, rgb, small, settings.skip_unchanged, self.is_offline)
        model_seconds = time.perf_counter() - started
        view = _located(replace(view, prediction=prediction, is_fresh=is_fresh), shot.space)
        view = replace(view, prediction=_tuned(view.prediction, settings))
        return Related(view, rgb, selection.dropped, model_seconds, shot.space.problems)

    def _track(self, shot: Shot, picture: Picture, objects: list[Track]) -> View:
        """A user's own detections, with stable ids."""
        last, self._last, tracker = self._last or shot, shot, self._tracker
        before, after = last.space.pose, shot.space.pose
        # A leap within an instant is a jump of the fixed frame, and the picture goes on as before.
        has_paused = shot.stamp_ns - last.stamp_ns > TRACKER.max_age_given_s * SECOND
        has_leapt = has_paused and before is not None and after is not None and not are_near(before, after, *_LEAP)
        if shot.epoch != last.epoch or has_leapt:
            tracker.restart()
        blindness = self._blindness.cause(picture)
        if objects and blindness == BLANK:  # A detector that finds something in a picture sees more in it than we do.
            blindness = ""
        objects, uses = [] if blindness else objects, Counter(item.id for item in objects)
        objects = [o if self.settings.trust_ids and uses[o.id] == 1 else fast_replace(o, id="") for o in objects]
        tracker.predict(picture)
        tracker.correct(Detections.of_objects(objects))
        ids = {track.detection: track.id for track in tracker.tracks}
        tracks = tuple(fast_replace(item, id=ids[index]) for index, item in enumerate(objects))
        grippers = tuple(item.box for item in objects if is_arm(item.label))
        height, width = shot.rgb.shape[:2]
        return View(tracks, NO_RELATIONS, width, height, motion=tracker.motion, blindness=blindness, grippers=grippers)


def _whole_boxes(view: View) -> dict[str, np.ndarray]:
    """Those that show how the camera moved. A box that the picture's edge cuts does not move with its thing."""
    return {
        track.id: np.array(track.box)
        for track in view.objects
        if track.is_measured
        and track.objectness >= SURE_THING
        and min(*track.box[:2], view.width - track.box[2], view.height - track.box[3]) > 2
    }


def _located(view: View, space: Space) -> View:
    if space.depth is not None:
        boxes, size = boxes_of(view.objects), (view.width, view.height)
        prediction, places = with_depth(view.prediction, boxes, size, space.depth, space.lens, space.pose)
        view = replace(view, prediction=prediction)
        if space.pose is not None:
            placed = zip(view.objects, places, strict=True)
            view = replace(view, objects=tuple(fast_replace(track, place=place) for track, place in placed))
    if space.pose is None or space.lens is None:
        return view
    lens, depth = space.lens, None if space.depth is None else coarse(space.depth)
    return replace(
        view, viewpoint=Viewpoint(space.fixed_frame, space.pose, (lens.fx, lens.fy, lens.cx, lens.cy), depth)
    )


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
