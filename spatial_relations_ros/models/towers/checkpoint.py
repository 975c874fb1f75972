"""The files of a two-tower checkpoint, as `transformers` saves them."""

from dataclasses import dataclass
from pathlib import Path

from ...core.files import read_json

CONFIG, WEIGHTS = "config.json", "model.safetensors"
GRAPH, EXPORT_VERSION = "image_tower.onnx", 1  # an exported folder has this too, and only the text weights


@dataclass(frozen=True)
class Shape:
    width: int
    hidden: int
    heads: int
    depth: int
    image_size: int
    patch: int


def read_shape(folder: Path, tower: str, base: Shape) -> Shape:
    """Of the `vision` or the `text` tower. A config leaves out the values that are the `base` model's."""
    config = read_json(folder / CONFIG).get(f"{tower}_config", {})
    return Shape(
        config.get("hidden_size", base.width),
        config.get("intermediate_size", base.hidden),
        config.get("num_attention_heads", base.heads),
        config.get("num_hidden_layers", base.depth),
        config.get("image_size", base.image_size),
        config.get("patch_size", base.patch),
    )
