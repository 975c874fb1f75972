import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..core.errors import InputError, ModelError
from ..core.outputs import guard_outputs
from ..core.scene import MAX_OBJECTS
from ..models.export_detector import export_detector
from ..models.locate import locate_model
from ..models.paper.published import load_published
from ..models.runtimes.choice import WHOLE_SCENE
from ..models.runtimes.half_range import HALF_MAX, largest_value
from ..models.runtimes.onnx_export import export_model, sample_input
from ..models.weights import load_model, save_model
from ..seeing.settings import OPEN_VOCABULARY_MODEL
from .options import add_overwrite, add_published, positive, published_from

_HEADROOM = 4  # real images may give larger values than the sample does


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="ends with .safetensors or .onnx; with --detector, a folder")
    parser.add_argument(
        "--detector",
        nargs="?",
        const=OPEN_VOCABULARY_MODEL,
        help="export OWL-ViT, or this one of its kind, with the model that checks its labels",
    )
    parser.add_argument("--model", help="a name or a path; default: the shipped model")
    parser.add_argument("--backbone", help="folder of the backbone, in place of the hub")
    parser.add_argument(
        "--precision",
        choices=("float32", "float16", "int8"),
        help="float16 is for safetensors; int8, the fastest on a CPU, for ONNX. "
        "Default: float32, and int8 for the detector",
    )
    parser.add_argument(
        "--objects", type=positive, default=0, help="pad ONNX inputs to this many objects, for TensorRT"
    )
    add_overwrite(parser)
    add_published(parser)


def run(options: Namespace) -> None:
    if options.detector:
        _export_detector(options)
    else:
        _export_model(options)
    print(options.output)


def _export_detector(options: Namespace) -> None:
    if options.precision == "float16":
        raise InputError("the detector exports as int8, for a CPU, or as float32")
    guard_outputs([options.output], [options.detector], options.overwrite)
    export_detector(options.detector, options.output, options.precision or "int8")


def _export_model(options: Namespace) -> None:
    as_onnx = options.output.suffix == ".onnx"
    if not as_onnx and options.output.suffix != ".safetensors":
        raise InputError(f"cannot write {options.output}: end the name with .safetensors or .onnx")
    if options.precision == ("float16" if as_onnx else "int8"):
        raise InputError(
            "int8 is for ONNX, and float16 for safetensors; TensorRT makes its own half precision from float32"
        )
    if options.objects and not (as_onnx and 2 <= options.objects <= MAX_OBJECTS):
        raise InputError(f"--objects is for ONNX, and takes 2 to {MAX_OBJECTS}")
    path = locate_model(options.model)
    guard_outputs([options.output], [path, options.backbone], options.overwrite)
    model = (
        load_published(path, **published_from(options))
        if path.suffix in (".pth", ".pt")
        else load_model(path, options.backbone)
    )
    if as_onnx and model.spec.architecture not in WHOLE_SCENE:
        raise ModelError(f"{model.spec.architecture} works pair by pair, and exports only as .safetensors")
    largest = largest_value(model, sample_input(model.spec, options.objects))
    if largest * _HEADROOM > HALF_MAX:
        raise ModelError(
            f"the model reaches values of {largest:.0f}, too near the {HALF_MAX:.0f} at which half precision overflows"
        )
    print(f"The largest value inside the model is {largest:.0f}; half precision holds {HALF_MAX:.0f}.", file=sys.stderr)
    if as_onnx:
        export_model(model, options.output, options.precision == "int8", options.objects)
    else:
        save_model(model, options.output, self_contained=True, half=options.precision == "float16")
