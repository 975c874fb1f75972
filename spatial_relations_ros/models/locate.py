"""From the name or path of a model or a backbone to its file."""

import hashlib
import os
from pathlib import Path

from ..core.errors import ModelError
from ..core.files import shipped
from .spec import BackboneSpec

SHIPPED = ("default", "boxes")
FOLDER_VARIABLE = "SPATIAL_RELATIONS_BACKBONE"
_FILE = "model.safetensors"


def locate_model(model: str | Path | None) -> Path:
    if not model or model in SHIPPED:
        return shipped(f"resource/weights/{model or 'default'}.safetensors")
    path = Path(model).expanduser()
    if path.is_dir():
        path /= _FILE
    if not path.is_file():
        raise ModelError(f"there is no model file {path}; the shipped models are {' and '.join(SHIPPED)}")
    return path


def locate_backbone(spec: BackboneSpec, folder: str | Path | None) -> Path:
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    path = Path(folder or spec.source).expanduser()
    if path.is_dir():
        path /= _FILE
    elif (
        not folder
        and not path.exists()
        and not path.is_absolute()
        and path.suffix not in (".pth", ".pt", ".safetensors")
    ):
        path = _from_hub(spec.source)
    if not path.is_file():
        raise ModelError(f"the backbone {path} does not exist")
    if spec.sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != spec.sha256:
        raise ModelError(f"{path} is not the {spec.source} that this model was trained on: its SHA-256 differs")
    return path


def _from_hub(repository: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, _FILE)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, _FILE))
    except Exception as error:  # the client raises its transport's errors, which vary by release
        raise ModelError(
            f"cannot download the backbone {repository} ({type(error).__name__}). With no network, copy its {_FILE} "
            f"into a folder and name that with --backbone, the backbone parameter or {FOLDER_VARIABLE}"
        ) from error
