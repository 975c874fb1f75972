from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file
from tiny import TINY_VIT, tiny_recipe

from spatial_relations_ros import Predictor
from spatial_relations_ros.datasets.readers import read_dataset
from spatial_relations_ros.models.runtimes.onnx_export import sample_input
from spatial_relations_ros.models.weights import load_model, save_model
from spatial_relations_ros.training.setup import initial_model
from spatial_relations_ros.training.trainer import MODEL_FILE, train


@pytest.fixture(scope="module")
def recipe(toy_data, tmp_path_factory):
    source = tmp_path_factory.mktemp("backbone") / MODEL_FILE
    torch.manual_seed(0)
    save_file(timm.create_model(TINY_VIT["name"], num_classes=0, **TINY_VIT["arguments"]).state_dict(), source)
    backbone = TINY_VIT | {"source": str(source)}
    return tiny_recipe("scene_relativit", toy_data, backbone=backbone, options={"tuning_rank": 2}, epochs=4)


@pytest.fixture(scope="module")
def tuned(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    (scores,) = train(recipe, folder, "cpu")["after"].values()
    assert scores["on"]["ap"] > 90
    return folder / MODEL_FILE


@torch.no_grad()
def features_and_logits(model):
    batch = {name: torch.from_numpy(array) for name, array in sample_input(model.spec).items()}
    return model.encoder(batch)["tokens"], model.eval()(batch, batch["pairs"])


def test_the_file_holds_only_the_changes_and_loading_folds_them_in(recipe, tuned, toy_data):
    assert {name.split(".")[0] for name in load_file(tuned)} == {"heads", "tuning"}
    still_tuning = initial_model(replace(recipe, warm_start=(str(tuned),)), [read_dataset(toy_data)])
    (plain, expected), (folded, logits) = features_and_logits(still_tuning), features_and_logits(load_model(tuned))
    assert (plain - folded).abs().mean() > 0.01
    assert torch.allclose(logits, expected, atol=1e-4)


def test_a_file_that_holds_the_backbone_does_not_get_the_changes_twice(tuned, tmp_path):
    save_model(load_model(tuned), tmp_path / MODEL_FILE, self_contained=True)
    assert torch.equal(*(features_and_logits(load_model(path))[0] for path in (tuned, tmp_path / MODEL_FILE)))


def test_the_cpu_runtime_runs_the_tuned_backbone(tuned):
    model, runtime = load_model(tuned), Predictor.load(tuned, "cpu", precision="float32").runtime
    rgb = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    given = sample_input(model.spec)
    inputs = runtime.inputs(rgb, given["boxes"][0] * np.float32([640, 480] * 2), None, given["pairs"])
    assert np.allclose(runtime.logits(inputs), features_and_logits(model)[1], atol=1e-3)


def test_adapting_keeps_the_backbone_and_takes_no_other_backbones_features(recipe, tuned, tmp_path):
    cache = tmp_path / "cache"
    train(replace(recipe, options={}, epochs=1), tmp_path / "plain", "cpu", cache)
    cached = len(list(cache.rglob("*.safetensors")))
    train(replace(recipe, start_from=str(tuned), epochs=1), tmp_path / "adapted", "cpu", cache)
    assert len(list(cache.rglob("*.safetensors"))) == 2 * cached > 0
    before, after = (features_and_logits(load_model(path)) for path in (tuned, tmp_path / "adapted" / MODEL_FILE))
    assert torch.equal(before[0], after[0])
    assert not torch.equal(before[1], after[1])
