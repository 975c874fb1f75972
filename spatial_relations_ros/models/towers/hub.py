"""A model's files, from a folder or from the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import ModelError


def model_folder(model: str, files: Sequence[str]) -> Path:
    """Files that were downloaded before are used without asking the network."""
    if (folder := Path(model).expanduser()).is_dir():
        for name in files:
            if not (folder / name).is_file():
                raise ModelError(f"the folder {folder} has no {name}")
        return folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils import GatedRepoError

    try:
        cached = {name: try_to_load_from_cache(model, name) for name in files}
        paths = [path if isinstance(path, str) else hf_hub_download(model, name) for name, path in cached.items()]
    except GatedRepoError as error:
        raise ModelError(f"{model} is gated: accept its licence on huggingface.co, and run `hf auth login`") from error
    except Exception as error:  # the client raises its transport's errors, which vary by release
        raise ModelError(
            f"{model} is no folder, and cannot be downloaded ({type(error).__name__}). With no network, "
            "run `spatial-relations export FOLDER --detector` elsewhere, and name that folder as the detector"
        ) from error
    return Path(paths[-1]).parent
