import json
import math
import os
import subprocess
import sys
from collections import Counter
from functools import cache

import numpy as np
import onnx
import pytest
import torch
from helpers import DEMO, ROOT, predictor
from tiny import TINY_VIT

from spatial_relations_ros import Predictor
from spatial_relations_ros.core.errors import InputError, ModelError
from spatial_relations_ros.core.predicates import PREDICATES
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.evaluation.speed import crowded_frame, typical_ratio
from spatial_relations_ros.models.backbones import create_backbone
from spatial_relations_ros.models.checkpoints import TRUST, read_tensors
from spatial_relations_ros.models.locate import locate_model
from spatial_relations_ros.models.runtimes import choice, onnx_session
from spatial_relations_ros.models.runtimes.onnx_export import export_model
from spatial_relations_ros.models.runtimes.onnx_int8 import with_fused_blocks
from spatial_relations_ros.models.runtimes.onnx_runtime import converted_path, open_converted
from spatial_relations_ros.models.runtimes.torch_runtime import TorchRuntime
from spatial_relations_ros.models.spec import BackboneSpec, ModelSpec
from spatial_relations_ros.models.views import all_pairs
from spatial_relations_ros.models.weights import build_model, load_model, save_model

RGB = read_photo(DEMO / "coffee.jpg")
BOXES = np.array(
    [[170, 16, 411, 308], [75, 66, 481, 390], [323, 65, 424, 328], [220, 270, 250, 300], [215, 295, 260, 330]],
    np.float32,
)


@cache
def exact():
    return Predictor(TorchRuntime(load_model(locate_model(None)), torch.device("cpu"), "float32", 0))


def difference(other, boxes=BOXES):
    return np.abs(other.predict(RGB, boxes).probabilities - exact().predict(RGB, boxes).probabilities)


def test_the_default_path_stays_close_to_float32():
    assert difference(predictor()).mean() < 0.01


def test_int8_leaves_no_weights_of_the_blocks_in_float32():
    open_converted(locate_model(None), "int8", None, 1)
    graph = onnx.load(converted_path(locate_model(None), "int8")).graph
    sizes = Counter()
    for tensor in graph.initializer:
        sizes[tensor.data_type] += math.prod(tensor.dims) if len(tensor.dims) > 1 else 0
    assert sizes[onnx.TensorProto.INT8] == 12 * 12 * 384**2
    assert sizes[onnx.TensorProto.FLOAT] < 12 * 384**2 + 10**6  # less than a block, beside the heads


def test_fused_blocks_compute_the_same():
    model, inputs = exact().runtime.model, exact().runtime.inputs(RGB, BOXES, None, all_pairs(len(BOXES)))
    with torch.no_grad():
        assert torch.allclose(
            with_fused_blocks(model)(inputs, inputs["pairs"]), model(inputs, inputs["pairs"]), atol=1e-2
        )


@pytest.mark.parametrize("flags", [[], ["--objects", 8]], ids=["free", "padded"])
def test_an_exported_onnx_file_gives_the_same_answers_at_any_count(cli, tmp_path, flags):
    assert cli("export", tmp_path / "m.onnx", *flags)[0] == 0
    exported = Predictor.load(tmp_path / "m.onnx")
    assert max(difference(exported, boxes).max() for boxes in (BOXES, BOXES[:2])) < 1e-3
    if flags:
        with pytest.raises(InputError, match="more than the 8"):
            exported.predict(*crowded_frame(9))


def test_an_exported_file_needs_no_backbone_and_nothing_is_overwritten(cli, fails, tmp_path, monkeypatch):
    assert cli("export", tmp_path / "m.safetensors", "--precision", "float16")[0] == 0
    assert "--overwrite" in fails("export", tmp_path / "m.safetensors")
    exact()
    monkeypatch.setenv("SPATIAL_RELATIONS_BACKBONE", str(tmp_path / "nowhere"))
    assert (
        difference(
            Predictor(TorchRuntime(load_model(tmp_path / "m.safetensors"), torch.device("cpu"), "float32", 0))
        ).max()
        < 0.02
    )


def test_a_model_that_would_overflow_half_precision_is_not_exported(fails, tmp_path):
    model = load_model(locate_model("boxes"))
    model.graph.mix.weight.data *= 1e5
    save_model(model, tmp_path / "large.safetensors")
    assert "half precision overflows" in fails("export", tmp_path / "m.onnx", "--model", tmp_path / "large.safetensors")


def test_cutting_on_the_device_agrees_with_opencv():
    runtime, arguments = exact().runtime, (RGB, BOXES, None, all_pairs(len(BOXES)))
    on_device, on_host = runtime.inputs_cut_on_device(*arguments), runtime.inputs(*arguments)
    assert on_device.keys() == on_host.keys()
    assert all((on_device[name].float() - on_host[name].float()).abs().mean() < 2 for name in on_host)
    assert (
        np.abs(
            runtime.spec.probabilities(runtime.logits(on_device)) - runtime.spec.probabilities(runtime.logits(on_host))
        ).mean()
        < 0.01
    )


def test_running_out_of_memory_is_reported_and_survived():
    def exhaust(*_):
        raise torch.cuda.OutOfMemoryError

    with exact().runtime.model.register_forward_pre_hook(exhaust), pytest.raises(ModelError, match="out of memory"):
        exact().predict(RGB, BOXES)
    assert exact().predict(RGB, BOXES).holds.any()


def test_the_precision_follows_the_processor(monkeypatch):
    for has, expected in ((True, "int8"), (False, "float32")):
        monkeypatch.setattr(choice, "cpu_has", lambda _, has=has: has)
        assert choice._precision("auto", on_gpu=False, whole_scene=True, sees_pixels=True) == expected
    with pytest.raises(ModelError, match="no bfloat16"):
        Predictor.load(device="cpu", precision="bfloat16")


def test_asking_for_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(ModelError, match="no such GPU"):
        Predictor.load(device=f"cuda:{torch.cuda.device_count()}")


def test_no_network_on_first_use_is_one_line(coffee, tmp_path):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "spatial_relations_ros.cli", "predict", coffee[0], "--boxes", coffee[1]]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (finished.returncode, finished.stderr.count("\n")) == (1, 1)
    assert "--backbone" in finished.stderr


def test_the_detector_finds_the_cup_without_boxes(cli):
    record = json.loads(cli("predict", DEMO / "coffee.jpg", "--format", "json")[1])
    assert {"cup", "spoon"} <= {item["label"] for item in record["objects"]}
    assert record["relations"]


def test_load_that_starts_between_two_turns_does_not_move_a_ratio():
    assert typical_ratio([11, 11, 22, 22, 22], [10, 10, 10, 20, 20]) == 1.1


def test_the_benchmark_reports_every_stage(cli, tmp_path):
    assert (
        cli(
            "benchmark",
            "--model",
            "boxes",
            "--objects",
            30,
            "--repeats",
            1,
            "--no-published",
            "--no-node",
            "--json",
            tmp_path / "b.json",
        )[0]
        == 0
    )
    figures = json.loads((tmp_path / "b.json").read_text())
    ten, thirty = figures["frames"].values()
    assert ten.keys() == {"median", "crop_and_resize", "model", "decisions", "p99", "peak_MB"}
    assert figures["at_ten_objects"]["time at 30 objects over time at 10"] == thirty["median"] / ten["median"]


def test_a_damaged_conversion_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cached = converted_path(locate_model("boxes"), "float32")
    cached.parent.mkdir(parents=True, exist_ok=True)
    cached.write_bytes(b"\x08\x09" * 500)
    assert Predictor.load("boxes", "cpu").predict(RGB, BOXES).holds.any()


def test_an_old_torch_opens_a_pth_file_only_if_it_is_trusted(tmp_path, monkeypatch):
    torch.save({"weight": torch.ones(2)}, tmp_path / "m.pth")
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
    with pytest.raises(ModelError, match=f"{TRUST}=1"):
        read_tensors(tmp_path / "m.pth")
    monkeypatch.setenv(TRUST, "1")
    assert list(read_tensors(tmp_path / "m.pth")) == ["weight"]


@pytest.mark.parametrize("name", ["checkpoint_path", "pretrained", "pretrained_cfg_overlay"])
def test_a_weights_file_cannot_make_the_backbone_load_other_files(name):
    with pytest.raises(ModelError, match=f"{name} is not allowed"):
        create_backbone(BackboneSpec("vit_tiny_patch16_224", arguments={name: ""}))


def test_onnx_runtime_sends_no_telemetry():
    program = (
        "import os, spatial_relations_ros.models.runtimes.onnx_session; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "1\n"


def test_the_backbone_in_half_precision_stays_close_to_float32():
    half = Predictor(TorchRuntime(load_model(locate_model(None)), torch.device("cpu"), "float16", 0))
    assert np.abs(half.predict(RGB, BOXES).probabilities - exact().predict(RGB, BOXES).probabilities).max() < 0.01


def test_padding_for_cuda_graphs_changes_no_answer():
    runtime, pairs = exact().runtime, all_pairs(len(BOXES))[3:]
    padded = runtime.logits(runtime.inputs_cut_on_device(RGB, BOXES, None, pairs, padded=True))
    assert padded == pytest.approx(runtime.logits(runtime.inputs_cut_on_device(RGB, BOXES, None, pairs)), abs=1e-2)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_that_fell_back_to_the_cpu_says_so(monkeypatch):
    if onnx_session.has_cuda():
        pytest.skip("needs an ONNX Runtime that cannot use a GPU")
    monkeypatch.setattr(onnx_session, "has_cuda", lambda: True)
    path = ROOT / "test/package/released/export.onnx"
    assert onnx_session.Session(path, 1, "auto").device == "cpu"
    with pytest.raises(ModelError, match="cannot use cuda"):
        onnx_session.Session(path, 1, "cuda")


def test_bytes_feed_only_a_cast_as_tensorrt_demands(tmp_path):
    export_model(
        build_model(ModelSpec("scene_relativit", *[PREDICATES] * 2, BackboneSpec(**TINY_VIT))),
        tmp_path / "m.onnx",
        objects=4,
    )
    graph = onnx.load(tmp_path / "m.onnx").graph
    pixels = {each.name for each in graph.input if each.type.tensor_type.elem_type == onnx.TensorProto.UINT8}
    assert {node.op_type for node in graph.node if pixels & set(node.input)} == {"Cast"}
