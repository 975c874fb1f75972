"""Time the whole chain on a GPU while one of ten objects is carried, and show where the time goes.

The finder and the second opinion have random weights, so this needs no network. Their time is that of the real ones,
but their answers mean nothing, so the objects are shown and a drawn picture stands in for the camera.
"""

import cProfile
import pstats
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import transformers

from spatial_relations_ros.chain import Chain
from spatial_relations_ros.config import read_config
from spatial_relations_ros.core.scene import SECOND
from spatial_relations_ros.lab.evaluation.chain_speed import carrying
from spatial_relations_ros.models.finders.owl import checkpoint as owl
from spatial_relations_ros.models.siglip import checkpoint as siglip
from spatial_relations_ros.models.towers.text import Vocabulary
from spatial_relations_ros.seeing.examples import Example
from spatial_relations_ros.seeing.pipeline import Shot

WARM_UP, FRAMES, THINGS = 100, 200, 10
ONE_LAYER = {"num_hidden_layers": 1}  # the text tower is never run


def random_checkpoints(folder: Path) -> dict[str, object]:
    models = {
        "detector": (transformers.OwlViTForObjectDetection(transformers.OwlViTConfig()), owl.FILES),
        "checker": (
            transformers.SiglipModel(transformers.SiglipConfig(text_config={"num_hidden_layers": 1})),
            siglip.FILES,
        ),
    }
    for name, (model, files) in models.items():
        for weight in (weight for weight in model.parameters() if weight.ndim > 1):
            torch.nn.init.normal_(weight, std=0.02)
        model.save_pretrained(folder / name)
        for file in files:
            (folder / name / file).touch()
    return {name: folder / name for name in models}


def play(chain: Chain, numbers: range) -> float:
    """Mean milliseconds a frame, at ten frames a second."""
    shots = [Shot(carrying(THINGS, number)[0], (), number * SECOND // 10, "camera") for number in numbers]
    started = time.perf_counter()
    for shot in shots:
        chain.see("camera", shot)
    return 1000 * (time.perf_counter() - started) / len(shots)


def adopt_unchecked(vocabulary: Vocabulary, embeddings: Mapping[str, np.ndarray]) -> bool:
    """A random text tower would refuse the stored everyday words, and naming would then do less than its real work."""
    vocabulary.learn(embeddings)
    return True


def main(model: str, device: str, warm_up: int = WARM_UP, frames: int = FRAMES) -> None:
    transformers.logging.disable_progress_bar()  # its thread would muddle the profile
    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(Vocabulary, "adopt", adopt_unchecked):
        chain = Chain(read_config(None, random_checkpoints(Path(scratch)) | {"model": model, "device": device}))
        chain.look_for(["cup", "bowl"])
        rgb, boxes = carrying(THINGS, 0)
        chain.show(rgb, [Example("block", box) for box in boxes])
        play(chain, range(warm_up))
        print(f"The whole chain takes {play(chain, range(warm_up, warm_up + frames)):.1f} ms a frame")
        print(f"It has {len(chain.knowledge.names)} objects")
        with cProfile.Profile() as profile:
            play(chain, range(warm_up + frames, warm_up + 2 * frames))
        pstats.Stats(profile).sort_stats("cumulative").print_stats("spatial_relations_ros", 30)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
