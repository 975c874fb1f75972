"""The finder runs only on the patches that changed."""

import numpy as np
import pytest
import torch
import transformers

from spatial_relations_ros.models.runtimes.onnx_session import Session
from spatial_relations_ros.seeing.finders.owl import image_tower
from spatial_relations_ros.seeing.finders.owl.incremental import IncrementalTower, PatchMemory
from spatial_relations_ros.seeing.finders.owl.patches import fitted
from spatial_relations_ros.seeing.towers.checkpoint import GRAPH
from spatial_relations_ros.seeing.towers.on_device import TowerOnDevice

TINY = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SCENE = np.random.default_rng(0).integers(0, 200, (24, 32, 3), np.uint8).repeat(8, 0).repeat(8, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    torch.manual_seed(0)
    config = transformers.OwlViTConfig(text_config=TINY, vision_config=TINY | {"image_size": 256}, projection_dim=32)
    model, folder = transformers.OwlViTForObjectDetection(config), tmp_path_factory.mktemp("owl")
    for weight in (weight for name, weight in model.named_parameters() if weight.ndim > 1):
        torch.nn.init.normal_(weight, std=0.1)
    for weight in model.box_head.dense2.parameters():  # so that each patch's box stays at the patch
        torch.nn.init.zeros_(weight)
    model.save_pretrained(folder)
    image_tower.convert(str(folder), str(folder), "float32")
    return folder


@pytest.fixture
def tower(folder):
    """Its `patches` are the cells that each run was given."""
    session, patches = Session(folder / GRAPH, 1), []
    run = session.run
    session.run = lambda inputs: patches.append(inputs["cells"].tolist()) or run(inputs)
    tower = IncrementalTower(session, 32, 8)
    tower.patches = patches
    return tower


def inputs(rgb):
    return fitted(rgb, 256, 32)[0]


def with_patch(row, column, value=255):
    rgb = SCENE.copy()
    rgb[32 * row : 32 * row + 32, 32 * column : 32 * column + 32] = value
    return rgb


def test_a_whole_frame_gives_what_the_plain_model_does(folder, tower):
    expected = TowerOnDevice(image_tower.load(folder), "cpu").run(inputs(SCENE))
    for outputs in (tower.run(inputs(SCENE)), tower.update(inputs(SCENE), PatchMemory())):
        assert outputs.keys() == expected.keys()
        assert all(np.allclose(outputs[name], expected[name], atol=1e-4) for name in expected)


def test_a_patch_that_is_run_alone_still_sees_the_rest_of_the_picture(tower):
    memory = PatchMemory()
    whole = tower.update(inputs(SCENE), memory)
    memory.small[4:8, 8:12] = 255  # as if it had been different
    memory.outputs["embeddings"][10] = 0
    again = tower.update(inputs(SCENE), memory)
    assert tower.patches[-1] == [10] and np.allclose(again["embeddings"], whole["embeddings"], atol=1e-4)


def test_only_what_changed_is_run_and_earlier_answers_stay_as_they_were(tower):
    memory = PatchMemory()
    first = tower.update(inputs(SCENE), memory)
    tower.update(inputs(SCENE + 3), memory)
    later = tower.update(inputs(with_patch(2, 5)), memory)
    tower.update(inputs(with_patch(2, 5)), memory)
    assert tower.patches[1:] == [[21]]
    assert np.flatnonzero((first["embeddings"] != later["embeddings"]).any(1)).tolist() == [21]


def test_a_patch_is_run_again_when_the_thing_in_its_box_has_changed(tower):
    memory = PatchMemory()
    tower.update(inputs(SCENE), memory)
    memory.outputs["boxes"][0] = np.array([5.5, 2.5, 1, 1]) / 8
    tower.update(inputs(with_patch(2, 5)), memory)
    assert tower.patches[-1] == [0, 21]


@pytest.mark.parametrize("frames", [[SCENE + 5 * step for step in range(1, 4)], [SCENE[:128]]], ids=["drift", "size"])
def test_a_slow_drift_or_another_size_runs_the_whole_frame(tower, frames):
    memory = PatchMemory()
    for rgb in (SCENE, *frames):
        tower.update(inputs(rgb), memory)
    assert tower.patches[1:] == [inputs(frames[-1])["cells"].tolist()]
