"""The models that the detector's settings name."""

from functools import cached_property
from pathlib import Path

from ..core.errors import ModelError
from ..core.files import read_json
from ..models.runtimes.hardware import check_device_name
from .finders.owl.finder import OwlFinder
from .finders.proposals import Finder
from .keyframes import KeyframeReader
from .naming.namer import Namer
from .naming.siglip.checker import Checker
from .naming.weights import read_naming_weights
from .settings import CHECKER_MODEL, OPEN_VOCABULARY_MODEL, DetectorSettings
from .towers.checkpoint import CONFIG
from .towers.hub import model_folder

CHECKER_FOLDER = "checker"  # within an export


class DetectorModels:
    """Each is loaded when it is first needed. They keep nothing of a frame, so cameras and episodes can share them."""

    def __init__(self, settings: DetectorSettings):
        check_device_name(settings.device)
        self._settings = settings

    def reader(self) -> KeyframeReader:
        weights = read_naming_weights()
        return KeyframeReader(self.finder, Namer(lambda: self.checker, weights), weights)

    @cached_property
    def finder(self) -> Finder:
        settings, model = self._settings, self._settings.model or OPEN_VOCABULARY_MODEL
        config = read_json(model_folder(model, [CONFIG]) / CONFIG)
        if config.get("model_type") == "owlvit":
            return OwlFinder(model, settings.device, settings.threads, read_naming_weights().finder_words)
        if "text_config" not in config and "detector_config" not in config:
            raise ModelError(
                f"{model} knows only its own fixed classes, and cannot find yours or follow what you show; "
                "leave the detector's model empty, or name a zero-shot one"
            )
        from .finders.zero_shot import ZeroShotFinder

        return ZeroShotFinder(model, settings.device, settings.threads)

    @cached_property
    def checker(self) -> Checker:
        settings = self._settings
        exported = Path(settings.model).expanduser() / CHECKER_FOLDER
        model = settings.checker or (str(exported) if settings.model and exported.is_dir() else CHECKER_MODEL)
        return Checker(model, settings.device, settings.threads, read_naming_weights().checker_words)
