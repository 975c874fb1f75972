import os

import numpy as np
import pytest
import torch
from tiny import tiny_recipe

from spatial_relations_ros import Predictor
from spatial_relations_ros.evaluation.speed import crowded_frame
from spatial_relations_ros.training.trainer import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_the_gpu_path_stays_close_to_float32_on_the_cpu():
    model = os.environ.get("GPU_TEST_MODEL")
    on_gpu, exact = Predictor.load(model, "cuda"), Predictor.load(model, "cpu", precision="float32")
    on_gpu.warm_up(32)
    assert "float16" in str(on_gpu)
    for frame in map(crowded_frame, (2, 10, 30)):
        assert np.abs(on_gpu.predict(*frame).probabilities - exact.predict(*frame).probabilities).mean() < 0.01


@pytest.mark.parametrize("design", ["relativit", "scene_relativit"])
def test_mixed_precision_training_learns(design, toy_data, tmp_path):
    (scores,) = train(tiny_recipe(design, toy_data), tmp_path, "cuda")["after"].values()
    assert scores["on"]["ap"] > 90
