"""Time the finder and the second opinion on a GPU. Their weights are random, so this needs no network."""

import statistics
import time
from collections.abc import Callable

import numpy as np
import torch

from spatial_relations_ros.seeing.finders.owl import checkpoint as owl
from spatial_relations_ros.seeing.finders.owl.image_tower import ImageTower as OwlTower
from spatial_relations_ros.seeing.finders.owl.patches import fitted
from spatial_relations_ros.seeing.naming.siglip import checkpoint as siglip
from spatial_relations_ros.seeing.naming.siglip.checker import crop
from spatial_relations_ros.seeing.naming.siglip.image_tower import ImageTower as SiglipTower
from spatial_relations_ros.seeing.towers.checkpoint import Shape
from spatial_relations_ros.seeing.towers.on_device import TowerOnDevice


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(60):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times[10:])


if __name__ == "__main__":
    rgb = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    boxes = np.array([[60.0 * n, 100, 60 * n + 80, 200] for n in range(8)])
    finder = TowerOnDevice(OwlTower(owl.VISION, owl.TEXT.width).eval(), "cuda")
    shape = Shape(**vars(siglip.BASE) | {"image_size": siglip.CROP_SIDE})
    checker = TowerOnDevice(SiglipTower(shape).eval(), "cuda")
    keyframe = milliseconds(lambda: finder.run(fitted(rgb, owl.VISION.image_size, owl.VISION.patch)[0]))
    crops = milliseconds(lambda: checker.run({"crops": np.stack([crop(rgb, box) for box in boxes])}))
    print(
        f"{torch.cuda.get_device_name()}: the finder {keyframe:.1f} ms a frame, the checker {crops:.1f} ms for 8 crops"
    )
