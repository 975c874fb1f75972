import os

import numpy as np
import pytest
import torch
from tiny import tiny_recipe

from spatial_relations_ros import Predictor
from spatial_relations_ros.lab.evaluation.speed import crowded_frame
from spatial_relations_ros.lab.training.trainer import train
from spatial_relations_ros.models.finders.owl import image_tower as owl_tower
from spatial_relations_ros.models.finders.owl.patches import fitted
from spatial_relations_ros.models.runtimes.graphs import Replayed
from spatial_relations_ros.models.siglip import image_tower as siglip_tower
from spatial_relations_ros.models.towers.on_device import TowerOnDevice
from spatial_relations_ros.models.towers.windows import Windows, run_on_windows

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_the_gpu_path_stays_close_to_float32_on_the_cpu(caplog):
    model = os.environ.get("GPU_TEST_MODEL")
    on_gpu, exact = Predictor.load(model, "cuda"), Predictor.load(model, "cpu", precision="float32")
    on_gpu.warm_up(32)
    assert "float16" in str(on_gpu)
    for frame in map(crowded_frame, (2, 10, 30)):
        expected = exact.predict(*frame).probabilities
        runs = np.array([on_gpu.predict(*frame).probabilities for _ in range(30)])  # the later ones replay a graph
        assert np.abs(runs - expected).mean((1, 2, 3)).max() < 0.01
        assert np.abs(runs - runs[0]).max() < 1e-3
    assert "without CUDA graphs" not in caplog.text


def test_a_graph_is_replayed_with_each_calls_own_inputs():
    calls = []
    added = Replayed(lambda inputs: calls.append(None) or (inputs["x"] + inputs["frame"],))
    sums = [added({"x": np.full(3, n)}, torch.full((3,), 10 * n, device="cuda"))[0].sum().item() for n in range(9)]
    assert sums == [33 * n for n in range(9)]
    assert len(calls) < 9


def test_the_detector_on_the_gpu_stays_close_to_float32_on_the_cpu(tmp_path, caplog):
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(0)
    model = transformers.OwlViTForObjectDetection(transformers.OwlViTConfig())
    for weight in model.parameters():
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.02)
    model.save_pretrained(tmp_path)
    on_gpu, exact = (TowerOnDevice(owl_tower.load(tmp_path), device) for device in ("cuda", "cpu"))
    images = np.random.default_rng(0).integers(0, 256, (2, 480, 640, 3), np.uint8)
    inputs = [fitted(rgb, 768, 32)[:2] for rgb in images]
    expected = [exact.run({"image": image.cut(), "cells": cells}) for image, cells in inputs]
    for turn in range(8):  # the later runs replay a graph
        image, cells = inputs[turn % 2]
        for name, value in run_on_windows(on_gpu, image, cells=cells).items():
            assert np.abs(value - expected[turn % 2][name]).mean() < 0.005
    assert "without CUDA graphs" not in caplog.text


def test_the_checker_on_the_gpu_stays_close_to_float32_on_the_cpu(tmp_path, caplog):
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(0)
    transformers.SiglipModel(transformers.SiglipConfig(text_config={"num_hidden_layers": 1})).save_pretrained(tmp_path)
    on_gpu, exact = (TowerOnDevice(siglip_tower.load(tmp_path), device) for device in ("cuda", "cpu"))
    rgb, rng = crowded_frame(2)[0], np.random.default_rng(0)
    squares = np.tile(rng.integers(-20, 400, (2, 8, 2)), 2) + rng.integers(30, 300, (2, 8, 1)) * [0, 0, 1, 1]
    inputs = [Windows("crops", rgb, corners, (160, 160)) for corners in squares]
    expected = [exact.run({"crops": given.cut()})["embeddings"] for given in inputs]
    for turn in range(8):  # the later runs replay a graph
        assert (run_on_windows(on_gpu, inputs[turn % 2])["embeddings"] * expected[turn % 2]).sum(1).min() > 0.999
    assert "without CUDA graphs" not in caplog.text


@pytest.mark.parametrize("design", ["relativit", "scene_relativit"])
def test_mixed_precision_training_learns(design, toy_data, tmp_path):
    (scores,) = train(tiny_recipe(design, toy_data), tmp_path, "cuda")["after"].values()
    assert scores["on"]["ap"] > 90
