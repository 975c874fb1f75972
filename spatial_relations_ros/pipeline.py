"""Messages in, relations out: the one path for the node and for replay."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .inputs.detections import read_detections
from .inputs.images import decode_image
from .inputs.pairing import Frame, Pairer, PairingSettings
from .inputs.rotation import upright
from .inputs.selection import SelectionSettings, read_class_names, select_objects
from .models.predictor import Predictor
from .models.runtimes.choice import PRECISIONS
from .objects.appearance import appearances
from .objects.tracking import Tracker
from .predicates import decide
from .scene import Prediction, Scene, SceneObject, boxes_of, changed
from .settings import setting, suggestion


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
class RelationSettings(SelectionSettings, PairingSettings, ModelSettings):
    rotation: int = setting(0, "Degrees clockwise that turn the image upright.", choices=(0, 90, 180, 270), live=True)
    trust_ids: bool = setting(True, "Keep the detector's ids. Turn off if `id` holds the class.", live=True)
    predicates: tuple[str, ...] = setting((), "Publish only these; empty publishes all.", live=True)
    thresholds: dict[str, float] = setting(
        {}, "`thresholds.on` and so on; each defaults to the model's own.", (0, 1), live=True
    )
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager.")


@dataclass(frozen=True)
class Related:
    scene: Scene
    rgb: np.ndarray
    dropped: Counter[str]  # detections left out, by cause
    model_seconds: float


class Pipeline:
    """One thread may add messages while another relates frames."""

    def __init__(self, predictor: Predictor, settings: RelationSettings, epoch: int = 1):
        self.predictor = predictor
        self.pairer = Pairer(epoch)
        self.configure(settings)
        self._names = read_class_names(Path(settings.class_names).expanduser()) if settings.class_names else {}
        self._tracker, self._tracked_epoch, self._tracked_size = Tracker(), epoch, (1, 1)
        self._tracking = ThreadPoolExecutor(1)

    def configure(self, settings: RelationSettings) -> None:
        known = self.predictor.predicates
        for name in (*settings.predicates, *settings.thresholds):
            if name and name not in known:
                raise InputError(f"the model has no predicate {name!r}{suggestion(name, known)}")
        self.settings = settings

    def add_image(self, message: Any) -> list[Frame]:
        return self.pairer.add_image(message, self.settings)

    def add_detections(self, message: Any) -> list[Frame]:
        return self.pairer.add_detections(message, self.settings)

    def relate(self, frame: Frame) -> Related:
        settings, rgb = self.settings, decode_image(frame.image)
        height, width = rgb.shape[:2]
        objects, dropped = select_objects(read_detections(frame.detections), settings, self._names, width, height)
        boxes = boxes_of(objects)
        started = time.perf_counter()
        run_model = self.predictor.prepared(*upright(rgb, boxes, settings.rotation), [item.label for item in objects])
        # The model needs no ids, and frees the GIL while it runs.
        identified = self._tracking.submit(self._identify, frame, rgb, objects, boxes, settings.trust_ids)
        prediction = run_model()
        model_seconds = time.perf_counter() - started
        frame_id = frame.image.header.frame_id
        scene = Scene(
            tuple(identified.result()),
            _tuned(prediction, settings),
            width,
            height,
            frame.stamp_ns,
            frame_id,
            frame.epoch,
            settings.rotation,
        )
        return Related(scene, rgb, dropped, model_seconds)

    def _identify(
        self, frame: Frame, rgb: np.ndarray, objects: list[SceneObject], boxes: np.ndarray, trust_ids: bool
    ) -> list[SceneObject]:
        height, width = rgb.shape[:2]
        looks = appearances(rgb, boxes).tolist()
        objects = [changed(item, appearance=tuple(look)) for item, look in zip(objects, looks, strict=True)]
        if frame.epoch != self._tracked_epoch:
            self._tracker, self._tracked_epoch = Tracker(), frame.epoch
        if (width, height) != self._tracked_size:
            self._tracker.rescale(width / self._tracked_size[0], height / self._tracked_size[1])
            self._tracked_size = width, height
        return self._tracker.identify(objects, frame.stamp_ns, trust_ids)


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
