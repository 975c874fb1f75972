"""Finders of `transformers`, tiny and with random weights. This shows that they run, and not how well."""

import json
from unittest.mock import Mock

import numpy as np
import pytest
import torch._dynamo  # now, as Triton crashes if it is loaded after the renderer of another test
import transformers
from helpers import picture
from huggingface_hub.utils import GatedRepoError

from spatial_relations_ros import Observer
from spatial_relations_ros.core.errors import SpatialRelationsError
from spatial_relations_ros.models.finders.owl.checkpoint import FILES
from spatial_relations_ros.models.finders.zero_shot import ZeroShotFinder
from spatial_relations_ros.models.towers.hub import model_folder
from spatial_relations_ros.seeing.settings import OPEN_VOCABULARY_MODEL

TINY = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


def clip_tokenizer():
    return transformers.CLIPTokenizer.from_pretrained(model_folder(OPEN_VOCABULARY_MODEL, FILES), model_max_length=16)


def owl_v2():
    config = transformers.Owlv2Config(text_config=TINY, vision_config=TINY | {"image_size": 64}, projection_dim=32)
    images = transformers.Owlv2ImageProcessor(size={"height": 64, "width": 64})
    return transformers.Owlv2ForObjectDetection(config), transformers.Owlv2Processor(images, clip_tokenizer())


def grounding_dino():
    words = ["[PAD]", *(f"[unused{n}]" for n in range(99)), "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words += ["cup", "robot", "arm", "gripper", "hand", *(f"w{n}" for n in range(903)), "."]
    stages = {"embed_dim": 8, "depths": [1] * 4, "num_heads": [1] * 4, "out_indices": [2, 3, 4]}
    config = transformers.GroundingDinoConfig(
        backbone_config=transformers.SwinConfig(**stages),
        text_config=TINY | {"model_type": "bert", "vocab_size": len(words)},
        **{"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "num_queries": 20},
        **{"encoder_ffn_dim": 32, "decoder_ffn_dim": 32},
    )
    images = transformers.GroundingDinoImageProcessor(size={"shortest_edge": 96, "longest_edge": 128})
    tokenizer = transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)})
    return transformers.GroundingDinoForObjectDetection(config), transformers.GroundingDinoProcessor(images, tokenizer)


def sam_3():
    stage = {"hidden_size": 32, "num_attention_heads": 2}
    layers = stage | {"num_layers": 1, "intermediate_size": 32}
    backbone = TINY | {"image_size": 112, "pretrain_image_size": 112, "window_size": 4, "global_attn_indexes": [0]}
    config = transformers.Sam3Config(
        vision_config={"backbone_config": transformers.Sam3ViTConfig(**backbone), "fpn_hidden_size": 32},
        text_config=TINY | {"max_position_embeddings": 32},
        geometry_encoder_config=layers,
        detr_encoder_config=layers,
        detr_decoder_config=layers | {"num_queries": 10},
        mask_decoder_config=stage,
    )
    images = transformers.Sam3ImageProcessor(size={"height": 112, "width": 112})
    return transformers.Sam3Model(config), transformers.Sam3Processor(images, clip_tokenizer())


@pytest.mark.usefixtures("shared_towers")
@pytest.mark.parametrize("make", [owl_v2, grounding_dino, sam_3])
def test_another_finder_gives_boxes_that_are_named_and_followed(make, tmp_path):
    torch.manual_seed(0)
    for part in make():
        part.save_pretrained(tmp_path)
    proposals = (finder := ZeroShotFinder(str(tmp_path), "cpu", 1)).propose(picture(), ["cup", "robot arm"])
    with pytest.raises(SpatialRelationsError, match="tokens that this detector reads"):
        finder.prepare(["cup " * 300])
    assert proposals.logits.shape == (len(proposals.boxes), 2) and np.isfinite(proposals.logits).all()
    assert len(proposals.boxes) and (proposals.boxes >= 0).all() and (proposals.boxes <= [640, 480] * 2).all()
    observer = Observer(classes="cup", detector=tmp_path, model="boxes")
    observer.show(picture(), "gear", (100, 100, 200, 200))
    assert [observer.observe(picture(), number / 5) for number in range(8)][-1].objects["gear_1"].seen


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"detector": "."}, "only its own fixed classes"), ({"checker": "/no/such"}, "cannot be downloaded")],
)
def test_a_model_that_cannot_serve_is_an_error(settings, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "detr"}))
    with pytest.raises(SpatialRelationsError, match=words):
        Observer(classes="cup", model="boxes", **settings).observe(picture(), 0)


def test_a_gated_model_is_called_so(monkeypatch):
    refusal = GatedRepoError("401", response=Mock(headers={}))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=refusal))
    with pytest.raises(SpatialRelationsError, match="accept its licence"):
        model_folder("some/model", FILES)
