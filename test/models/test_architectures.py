import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import outside_data, picture
from safetensors.torch import save_file
from scipy.special import logit
from tiny import DESIGNS, TINY_VIT, tiny_recipe

from spatial_relations_ros import Predictor
from spatial_relations_ros.core.errors import ModelError
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.training.trainer import Trainer
from spatial_relations_ros.models.backbones import create_backbone, load_pretrained
from spatial_relations_ros.models.runtimes.torch_runtime import TorchRuntime
from spatial_relations_ros.models.spec import BackboneSpec, ModelSpec, Preprocessing
from spatial_relations_ros.models.views import batch_of, prepare
from spatial_relations_ros.models.weights import build_model, load_model, save_model

BOXES = np.array([[0, 0, 16, 16], [16, 16, 32, 32]])


def in_torch(model):
    return Predictor(TorchRuntime(model, torch.device("cpu"), "float32", 0))


def relativit(**options):
    torch.manual_seed(0)
    return build_model(
        ModelSpec("relativit", ("p",), ("",), BackboneSpec(**TINY_VIT), Preprocessing((32, 32)), options)
    ).eval()


def test_relativit_gives_the_logits_of_the_authors_code():
    folder = outside_data("data/relativit-reference")
    expected = json.loads((folder / "expected.json").read_text())
    result = Predictor.load(folder / "model_best.pth").predict(read_photo(folder / "image.png"), expected["boxes_xyxy"])
    for s, o in np.argwhere(~np.eye(4, dtype=bool)):
        assert logit(result.probabilities[s, o].astype(float)) == pytest.approx(expected["logits"][s][o], abs=1e-3)


def test_the_user_may_name_a_checkpoints_predicates_and_normalisation():
    path, names = outside_data("data/relativit-reference/model_best.pth"), ["on", "under", *"abcdefg"]
    named = Predictor.load(path, predicates=names, mean=[0.1] * 3, std=[0.5] * 3)
    assert (named.predicates, named.runtime.spec.meanings[:2]) == (tuple(names), ("on", ""))
    assert not np.allclose(*(p.predict(picture(32, 32), BOXES).probabilities for p in (named, Predictor.load(path))))
    with pytest.raises(ModelError, match="9 outputs, and 2"):
        Predictor.load(path, predicates=["on", "in"])


def test_a_checkpoint_with_pickled_code_is_refused_and_not_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model_state": {}, "extra": Marker()}, tmp_path / "model.pth")
    with pytest.raises(ModelError, match="pickled code"):
        Predictor.load(tmp_path / "model.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_learns_its_task_and_reloads_to_the_same_outputs(design, toy_data, tmp_path):
    trainer = Trainer(tiny_recipe(design, toy_data), tmp_path, torch.device("cpu"), None, 0)
    (scores,) = trainer.run()["after"].values()
    # `on` follows from the subject's colour, `left_of` from the boxes, and `in` from the subject's name.
    assert scores[DESIGNS[design]]["ap"] > 90
    if design == "bbox_only":
        assert scores["on"]["ap"] < 80
    trained, reloaded = (in_torch(model) for model in (trainer.model, load_model(tmp_path / "model.safetensors")))
    outputs = [p.predict(picture(32, 32), BOXES, labels=["key", "bowl"]).probabilities for p in (trained, reloaded)]
    assert np.array_equal(*outputs)


@pytest.mark.parametrize(
    ("options", "sees_context", "sees_other"),
    [
        ({}, True, True),
        ({"pair_interaction": False}, True, False),
        ({"pair_interaction": False, "context_aggregation": False}, False, False),
        ({"feature_extraction": False}, False, False),
    ],
)
def test_each_ablation_cuts_what_it_names(options, sees_context, sees_other):
    model, pooled = relativit(**options), []
    model.readout_head.register_forward_pre_hook(lambda _, inputs: pooled.append(inputs[0][0, :32]))
    rgb = picture(32, 32)
    repainted = rgb.copy()
    repainted[:16, 16:] = 0
    for image, boxes in ((rgb, BOXES), (repainted, BOXES), (rgb, [BOXES[0], [0, 16, 16, 32]])):
        in_torch(model).predict(image, boxes, pairs=[(0, 1)])
    assert [not torch.allclose(pooled[0], other, atol=1e-6) for other in pooled[1:]] == [sees_context, sees_other]


def test_attention_maps_are_drawn(cli, coffee, fails, tmp_path):
    crossing = replace(relativit().spec, architecture="cascade")
    for name, model in (("a", relativit()), ("b", build_model(crossing))):
        save_model(model, tmp_path / f"{name}.safetensors")
        cli(
            "predict",
            coffee[0],
            "--boxes",
            coffee[1],
            "--model",
            tmp_path / f"{name}.safetensors",
            "--attention",
            "cup",
            "spoon",
            tmp_path / f"{name}.png",
        )
        assert read_photo(tmp_path / f"{name}.png").shape == (600, 1120, 3)
    assert "RelatiViT and CrossAttnViT" in fails(
        "predict", coffee[0], "--boxes", coffee[1], "--attention", "cup", "spoon", tmp_path / "c.png"
    )


@pytest.mark.parametrize(("wrapper", "prefix"), [("teacher", "backbone."), ("state_dict", "module."), ("model", "")])
def test_a_self_supervised_checkpoint_loads_as_the_backbone(tmp_path, wrapper, prefix):
    spec = BackboneSpec(**TINY_VIT, source=str(tmp_path / "checkpoint.pth"))
    source, target = (create_backbone(spec, img_size=size) for size in (64, 32))
    torch.save(
        {wrapper: {prefix + name: value for name, value in source.state_dict().items()}, "epoch": np.float64(3)},
        spec.source,
    )
    load_pretrained(target, spec)
    assert torch.equal(target.blocks[0].attn.qkv.weight, source.blocks[0].attn.qkv.weight)


def test_the_renamed_backbone_computes_what_transformers_does():
    from transformers import AutoModel

    spec = BackboneSpec("vit_small_patch14_dinov2", "facebook/dinov2-small")
    ours, image = (
        create_backbone(spec, img_size=518).eval(),
        torch.rand(1, 3, 518, 518, generator=torch.Generator().manual_seed(0)),
    )
    load_pretrained(ours, spec)
    with torch.no_grad():
        assert torch.allclose(
            ours.forward_features(image), AutoModel.from_pretrained(spec.source)(image).last_hidden_state, atol=2e-3
        )


def test_a_file_from_a_later_release_or_another_program_is_named(tmp_path):
    for metadata, cause in (
        (replace(relativit().spec, version=2).metadata(), "upgrade"),
        (None, "not a model of this package"),
    ):
        save_file({"a": torch.zeros(1)}, tmp_path / "m.safetensors", metadata)
        with pytest.raises(ModelError, match=cause):
            Predictor.load(tmp_path / "m.safetensors")


def coarse_scene_model(zoom_size):
    setup = Preprocessing((32, 32), zooms=2, zoom_size=zoom_size, coarse=0.5, patch=8)
    return build_model(ModelSpec("scene_relativit", ("p",), ("",), BackboneSpec(**TINY_VIT), setup)).eval()


def test_each_close_up_is_encoded_alone_and_its_corner_patches_share_a_token():
    model = coarse_scene_model(48)
    encoder, scene = model.encoder, batch_of([prepare(model.spec, picture(32, 32), BOXES, None)])
    batch = {name: torch.from_numpy(array) for name, array in scene.items()}
    close_ups = torch.from_numpy(np.stack([picture(48, 48, seed) for seed in (1, 2)]))
    both = encoder(batch | {"zoom_images": close_ups})["zoom_tokens"]
    assert torch.allclose(both[1], encoder(batch | {"zoom_images": close_ups[1:]})["zoom_tokens"][0], atol=1e-4)
    grid = both[1].unflatten(0, (6, 6))
    assert torch.equal(grid[0, 0], grid[1, 1])
    assert not torch.allclose(grid[2, 2], grid[3, 3], atol=1e-2)


def test_a_close_up_that_does_not_divide_into_cells_is_refused():
    with pytest.raises(ModelError, match="`zoom_size` in multiples of 16"):
        coarse_scene_model(40)
