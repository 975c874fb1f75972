"""The finder and the second opinion as one folder, for a robot with no network."""

from pathlib import Path

from ..core.errors import ModelError
from ..core.files import read_json
from ..core.outputs import own_folder
from .finders.owl import checkpoint as owl
from .finders.owl import image_tower as owl_tower
from .siglip import checkpoint as siglip
from .siglip import image_tower as siglip_tower
from .siglip.checkpoint import CHECKER_FOLDER, CHECKER_MODEL
from .towers.checkpoint import CONFIG
from .towers.export import export_text_side
from .towers.hub import model_folder


def export_detector(model: str, path: Path, precision: str) -> None:
    if read_json(model_folder(model, [CONFIG]) / CONFIG).get("model_type") != "owlvit":
        raise ModelError(f"only OWL-ViT can be exported; for {model}, copy its own folder")
    finder, checker = model_folder(model, owl.FILES), model_folder(CHECKER_MODEL, siglip.FILES)
    with own_folder(path) as target:
        export_text_side(checker, target / CHECKER_FOLDER, siglip.FILES, siglip.TEXT_PREFIX)
        siglip_tower.convert(str(checker), str(target / CHECKER_FOLDER), precision)
        export_text_side(finder, target, owl.FILES, owl.TEXT_PREFIX)
        owl_tower.convert(str(finder), str(target), precision)
