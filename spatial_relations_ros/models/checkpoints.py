"""Tensors out of other people's checkpoint files, without running anything that they contain."""

import argparse
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..errors import ModelError, one_line

_WRAPPERS = ("model_state", "teacher", "state_dict", "model")


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        with torch.serialization.safe_globals(_plain_data()):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path} is damaged, or holds pickled code, which is never run here; save its tensors alone"
        ) from error
    except (SafetensorError, OSError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise ModelError(f"{path} is not a readable checkpoint: {one_line(error)[:160]}") from error
    if isinstance(content, dict):
        content = next((content[key] for key in _WRAPPERS if isinstance(content.get(key), dict)), content)
    if not isinstance(content, dict):
        raise ModelError(f"{path} holds no named tensors")
    return {name: value for name, value in content.items() if isinstance(value, torch.Tensor)}


def _plain_data() -> list[Any]:
    """What training scripts store beside the weights: their arguments, and scores as NumPy scalars."""
    scalar = np.float64(0).__reduce__()[0]
    aliases = [(scalar, f"numpy.{module}.multiarray.scalar") for module in ("core", "_core")]
    return [argparse.Namespace, np.dtype, *aliases, *(type(np.dtype(name)) for name in ("f4", "f8", "i8"))]
