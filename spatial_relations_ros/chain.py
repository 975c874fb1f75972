"""The whole chain in one process: each camera's frames to views, and the views to facts.

The nodes run the same three parts, `Detector`, `Pipeline` and `Knowledge`, with messages between them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from .config import Config
from .core.errors import FactError
from .core.scene import SECOND
from .core.view import View
from .facts.events import Event
from .facts.model import Fact
from .knowledge import Knowledge
from .models.locate import locate_model
from .models.predictor import Predictor
from .models.store import AnswerStore, StoredPredictor
from .seeing.detector import Detector, checked_examples
from .seeing.examples import Correction, Example, save_examples
from .seeing.follower import Runner, at_once
from .seeing.opening import DetectorModels
from .seeing.pipeline import Pipeline, Related, Shot
from .world.cameras import TIME_JUMP
from .world.clock import StreamClock

_MAX_CAUSES = 50
_QUIET_NS = 3 * SECOND // 10  # time passes by itself once no frame has come for this long, as in `fact_node`


class Models:
    """Loaded once, and shared by the chains of many episodes."""

    def __init__(self, config: Config):
        self._config, self.store = config, AnswerStore(config.store) if config.store else None
        self.detector = DetectorModels(config.detector, self.store)

    @cached_property
    def predictor(self) -> Predictor:
        settings = self._config.relations
        predictor = settings.load()
        return StoredPredictor(predictor, locate_model(settings.model), self.store) if self.store else predictor


class Chain:
    def __init__(self, config: Config, models: Models | None = None, run: Runner = at_once):
        """`run` runs the slow models. By default the frame waits for them."""
        self.config, self.models, self._run = config, models or Models(config), run
        self.knowledge = Knowledge(config.facts)
        self.verifier = None
        if config.verifier.base_url:
            from .second_opinion import SecondOpinion  # its client takes a second to import

            self.verifier = SecondOpinion(config.verifier, self.knowledge, run)
        self.pipelines: dict[str, Pipeline] = {}  # by camera, or by whatever tells the caller's cameras apart
        self.detectors: dict[str, Detector] = {}
        self.problems: Counter[str] = Counter()
        self.changes: list[Fact] = []
        self._events: list[Event] = []
        self.model_seconds, self._fed_ns = 0.0, 0
        self._taught: list[tuple[np.ndarray, Sequence[Example]]] = []  # for cameras yet to come, if no folder has it
        self._cameras: dict[str, str] = {}  # the key of each frame_id

    def pipeline(self, key: str, image_topic: str = "", depth: str | None = None) -> Pipeline:
        if key not in self.pipelines:
            settings = self.config.relations if depth is None else replace(self.config.relations, depth=depth)
            self.pipelines[key] = Pipeline(self.models.predictor, settings, image_topic=image_topic)
        return self.pipelines[key]

    def detector(self, key: str, expects_examples: bool = False) -> Detector:
        if key not in self.detectors:
            follows = expects_examples or bool(self._taught)
            self.detectors[key] = Detector(self.config.detector, self._run, follows, self.models.detector)
            for rgb, examples in self._taught:
                self.detectors[key].show(rgb, examples, keep=False)
        return self.detectors[key]

    def see(self, key: str, shot: Shot, now_ns: int | None = None, detect: bool = True) -> Related | None:
        """None for a frame that the detector does not report. Without `detect`, the shot brings its own objects."""
        self._cameras[shot.frame_id] = key
        if detect:
            if (detected := self.detector(key).detect(shot.rgb, shot.stamp_ns, now_ns)) is None:
                return None
            shot = replace(shot, detected=detected)
        related = self.pipeline(key).relate(shot)
        self.model_seconds += related.model_seconds
        for cause, count in related.dropped.items():
            self.note(f"objects left out: {cause}", count)
        for cause in related.problems:
            self.note(cause)
        self.take(related.view, related.rgb, now_ns)
        return related

    def take(self, view: View, rgb: np.ndarray | None, now_ns: int | None) -> None:
        """The world's half alone, as for relations that were recorded."""
        try:
            self.changes += self.knowledge.take(view, now_ns)
        except FactError as error:
            self.note(f"frames left out: {error}")
        self._fed_ns = view.stamp_ns if now_ns is None else now_ns
        if self.verifier and rgb is not None:
            changes, heard = self.verifier.consider(view, rgb)
            self.changes += changes
            for camera, opinions in heard.items():
                if detector := self.detectors.get(self._cameras.get(camera, "")):
                    detector.hear(opinions)
        self.collect_news()

    def pass_time(self, now_ns: int, anyway: bool = False) -> bool:
        """Returns whether the facts aged, which they do only once frames have stopped coming."""
        if has_aged := anyway or (self.knowledge.frame_id is not None and now_ns - self._fed_ns > _QUIET_NS):
            self.changes += self.knowledge.pass_time(now_ns)
            self.collect_news()
        return has_aged

    def show(self, rgb: np.ndarray, examples: Sequence[Example], keep: bool = True) -> None:
        """Every camera follows them from its next frame on. With `keep`, they go into the `examples` folder."""
        examples = checked_examples(rgb, examples)
        if keep and (folder := self.config.detector.examples):
            examples = save_examples(Path(folder).expanduser(), rgb, examples)
        else:
            self._taught.append((rgb.copy(), examples))
        for detector in self.detectors.values():
            detector.show(rgb, examples, keep=False)

    def reject(self, name: str) -> None:
        changes, tracks = self.knowledge.reject(name)
        self.changes += changes
        for camera, track in tracks:
            if detector := self.detectors.get(self._cameras.get(camera, "")):
                detector.reject(track)
        self.collect_news()

    def corrections(self) -> list[Correction]:
        return list(
            {each.key: each for detector in [*self.detectors.values()] for each in detector.corrections()}.values()
        )

    def undo(self, key: str) -> None:
        self._taught = [(rgb, [each for each in examples if each.key != key]) for rgb, examples in self._taught]
        for detector in self.detectors.values():
            detector.undo(key)

    def look_for(self, labels: Sequence[str]) -> None:
        """In place of the labels so far. Of those that stay, as many are present as before."""
        settings = self.config.detector
        present = tuple(label for label in Counter(settings.counts).elements() if label in labels)
        settings = replace(settings, classes=tuple(labels), present=present)
        self.models.detector.reader().prepare(settings.labels)
        self.config = replace(self.config, detector=settings)
        for detector in self.detectors.values():
            detector.settings = settings

    def reset(self) -> None:
        """A new episode. What was shown or rejected is kept, and so is what a memory file of the user's holds."""
        self.knowledge.start_anew(0)
        self.knowledge.events.clear()
        self.knowledge.clock = StreamClock()
        self.changes.clear()
        self._restart_cameras()

    def start_anew(self, now_ns: int) -> None:
        """Time went back. That is a new episode too, but a memory file of the user's is kept."""
        self.knowledge.start_anew(now_ns, TIME_JUMP)
        self.knowledge.events.clear()
        self._restart_cameras()

    def _restart_cameras(self) -> None:
        for detector in self.detectors.values():
            detector.restart()
        for pipeline in self.pipelines.values():
            pipeline.restart()

    def label_logits(self) -> dict[str, float]:
        """By the id of each labelled track: the logit of its label, by its looks alone."""
        tracks = (track for each in self.detectors.values() if each.follower for track in each.follower.tracker.tracks)
        return {track.id: track.evidence.logits.get(track.label, 0.0) for track in tracks if track.label}

    def latest_views(self) -> list[View]:
        return [camera.view for camera in self.knowledge.world.cameras.cameras.values()]

    def note(self, cause: str, count: int = 1) -> None:
        """Causes that differ only in a number are one, under the first one's words."""
        known = next((text for text in self.problems if _without_digits(text) == _without_digits(cause)), None)
        self.problems[known or (cause if len(self.problems) < _MAX_CAUSES else "other causes")] += count

    def collect_news(self) -> None:
        events, notices = self.knowledge.news()
        self._events += events
        for text in notices:
            self.note(text)

    def take_news(self) -> tuple[list[Fact], list[Event]]:
        """The changes and the events since the last call."""
        self.collect_news()
        news, self.changes, self._events = (self.changes, self._events), [], []
        return news


def _without_digits(text: str) -> str:
    return "".join(letter for letter in text if not letter.isdigit())
