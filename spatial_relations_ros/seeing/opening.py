"""The models that the detector's settings name."""

from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ..core.errors import ModelError
from ..core.files import read_json
from ..labels.scorer import LabelScorer
from ..labels.weights import read_naming_weights
from ..models.finders.owl.finder import OwlFinder
from ..models.finders.proposals import Finder
from ..models.runtimes.hardware import check_device_name
from ..models.siglip.checker import Checker
from ..models.siglip.checkpoint import CHECKER_FOLDER, CHECKER_MODEL
from ..models.store import AnswerStore
from ..models.towers.checkpoint import CONFIG
from ..models.towers.hub import model_folder
from .keyframes import KeyframeReader
from .settings import OPEN_VOCABULARY_MODEL, DetectorSettings

_Model = TypeVar("_Model", OwlFinder, Checker)


class DetectorModels:
    """Each is loaded when it is first needed. They keep nothing of a frame, so cameras and episodes can share them."""

    def __init__(self, settings: DetectorSettings, store: AnswerStore | None = None):
        check_device_name(settings.device)
        self._settings, self._store = settings, store

    def reader(self) -> KeyframeReader:
        weights, folder = read_naming_weights(), Path(self._settings.model).expanduser()
        # A finder's folder serves a robot with no network, which follows shown objects even with no checker.
        is_alone = bool(self._settings.model) and folder.is_dir() and not (folder / CHECKER_FOLDER).is_dir()
        has_checker = bool(self._settings.checker) or not is_alone
        return KeyframeReader(self.finder, LabelScorer(lambda: self.checker, weights), weights, has_checker)

    @cached_property
    def finder(self) -> Finder:
        settings, model = self._settings, self._settings.model or OPEN_VOCABULARY_MODEL
        config = read_json(model_folder(model, [CONFIG]) / CONFIG)
        if config.get("model_type") == "owlvit":
            return self._stored(OwlFinder(model, settings.device, settings.threads, read_naming_weights().finder_words))
        if "text_config" not in config and "detector_config" not in config:
            raise ModelError(
                f"{model} knows only its own fixed classes, and cannot find yours or follow what you show; "
                "leave the detector's model empty, or name a zero-shot one"
            )
        from ..models.finders.zero_shot import ZeroShotFinder

        return ZeroShotFinder(model, settings.device, settings.threads)

    @cached_property
    def checker(self) -> Checker:
        settings = self._settings
        exported = Path(settings.model).expanduser() / CHECKER_FOLDER
        model = settings.checker or (str(exported) if settings.model and exported.is_dir() else CHECKER_MODEL)
        return self._stored(Checker(model, settings.device, settings.threads, read_naming_weights().checker_words))

    def _stored(self, model: _Model) -> _Model:
        if self._store:
            self._store.serve(model)
        return model
