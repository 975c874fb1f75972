"""The files of an OWL-ViT checkpoint, as `transformers` saves them."""

from dataclasses import dataclass
from pathlib import Path

from ...core.files import read_json

CONFIG, WEIGHTS, VOCABULARY, MERGES = "config.json", "model.safetensors", "vocab.json", "merges.txt"
GRAPH, EXPORT_VERSION = "image_tower.onnx", 1  # an exported folder has this too, and only the text weights
MEAN, STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)  # CLIP's


@dataclass(frozen=True)
class Shape:
    width: int
    hidden: int
    heads: int
    depth: int
    image_size: int
    patch: int


def read_shape(folder: Path, tower: str) -> Shape:
    """Of the `vision` or the `text` tower. A config leaves out the values that are the base model's."""
    config = read_json(folder / CONFIG).get(f"{tower}_config", {})
    width = config.get("hidden_size", 768 if tower == "vision" else 512)
    return Shape(
        width,
        config.get("intermediate_size", 4 * width),
        config.get("num_attention_heads", width // 64),
        config.get("num_hidden_layers", 12),
        config.get("image_size", 768),
        config.get("patch_size", 32),
    )
