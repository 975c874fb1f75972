"""Tensors out of other people's checkpoint files, through torch's restricted loader."""

import argparse
import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..core.errors import ModelError, one_line

TRUST = "SPATIAL_RELATIONS_TRUST_PTH"
_WRAPPERS = ("model_state", "teacher", "state_dict", "model")


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        # Before 2.10, a crafted file can get past the restriction (CVE-2026-24747).
        if torch.__version__ < "2.10" and os.environ.get(TRUST) != "1":
            raise ModelError(
                f"torch {torch.__version__} cannot open {path.name} safely; "
                f"upgrade to 2.10, or set {TRUST}=1 if you trust the file"
            )
        with torch.serialization.safe_globals(_plain_data()):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path} is damaged, or holds pickled code, which is refused; save its tensors alone"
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
    aliases: list[object] = [(scalar, f"numpy.{module}.multiarray.scalar") for module in ("core", "_core")]
    if torch.__version__ < "2.6":  # which takes no other names for a function
        aliases = [scalar]
    return [argparse.Namespace, np.dtype, *aliases, *(type(np.dtype(name)) for name in ("f4", "f8", "i8"))]
