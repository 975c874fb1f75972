"""How long the whole job takes, against two references timed in the same run."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from ..models.predictor import Predictor
from ..models.spec import BackboneSpec, ModelSpec
from ..models.views import all_pairs
from ..predicates import PREDICATES

REFERENCE_OBJECTS = 10
_PUBLISHED_PAIRS = 4


def crowded_frame(objects: int) -> tuple[np.ndarray, np.ndarray]:
    """640x480, with small boxes in stacks of three, so that the model takes all the close-ups that it may."""
    rgb = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8), (640, 480))
    stack, level = np.divmod(np.arange(objects), 3)
    x, y = 20 + stack * 197 % 580, 100 + stack * 83 % 350 - 24 * level
    return rgb, np.column_stack([x, y, x + 26, y + 26]).astype(np.float32)


def memory_mb(field: str, process: int | str = "self") -> float | None:
    with suppress(OSError):
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
        return int(found[1]) / 1024 if found else None
    return None


def peak_memory(predictor: Predictor, counts: Sequence[int]) -> dict[int, float | None]:
    """The process's peak after frames of each size. Call it before the references load torch."""
    peaks = {}
    for count in sorted(counts):
        for _ in range(2):
            predictor.predict(*crowded_frame(count))
        peaks[count] = memory_mb("VmHWM")
    return peaks


def milliseconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


class _StageTimer:
    """Stands between a Predictor and its runtime."""

    def __init__(self, runtime: Any):
        self._runtime = runtime
        self.last: dict[str, float] = {}

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._runtime, name)
        if not callable(attribute):
            return attribute

        def timed(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = attribute(*arguments)
            self.last[name] = 1000 * (time.perf_counter() - started)
            return result

        return timed


def time_frames(
    predictor: Predictor, counts: Sequence[int], repeats: int, threads: int
) -> tuple[dict[int, dict[str, float]], float]:
    """Milliseconds by object count, and of one plain backbone pass. They take turns, so that load hits all alike."""
    timer, plain_pass = _StageTimer(predictor.runtime), _plain_pass(predictor, threads)
    timed, frames = Predictor(timer), {count: crowded_frame(count) for count in counts}
    samples: dict[int, list[tuple[float, float, float]]] = {count: [] for count in counts}
    plain = []
    for _ in tqdm(range(repeats), "timing", leave=False):
        plain.append(milliseconds(plain_pass))
        time.sleep(0.03)  # torch's threads spin for a while after their work
        for count, frame in frames.items():
            samples[count].append(
                (milliseconds(partial(timed.predict, *frame)), timer.last["inputs"], timer.last["logits"])
            )
    figures = {}
    for count, rows in samples.items():
        total, inputs, model = np.array(rows).T
        stages = {"median": total, "crop_and_resize": inputs, "model": model, "decisions": total - inputs - model}
        figures[count] = {name: float(np.median(values)) for name, values in stages.items()} | {
            "p99": float(np.percentile(total, 99))
        }
    return figures, float(np.median(plain))


def time_published(device: str) -> float:
    """Milliseconds for all pairs of ten objects, scaled up from a few. Random weights take as long as trained ones."""
    import torch

    from ..models.torch_runtime import TorchRuntime
    from ..models.weights import build_model

    model = build_model(
        ModelSpec("relativit", PREDICATES, ("",) * len(PREDICATES), BackboneSpec("vit_base_patch16_224"))
    )
    published, pairs = (
        Predictor(TorchRuntime(model, torch.device(device), "float32", 0)),
        all_pairs(REFERENCE_OBJECTS)[:, 1:],
    )
    frame = crowded_frame(REFERENCE_OBJECTS)
    published.predict(*frame, pairs=pairs[:1])
    return (
        milliseconds(lambda: published.predict(*frame, pairs=pairs[:_PUBLISHED_PAIRS])) * len(pairs) / _PUBLISHED_PAIRS
    )


def _plain_pass(predictor: Predictor, threads: int) -> Callable[[], Any]:
    import torch

    from ..models.backbones import create_backbone

    torch.set_num_threads(threads)
    spec = predictor.runtime.spec.backbone or BackboneSpec("vit_small_patch14_dinov2")
    backbone = create_backbone(spec, **({"img_size": 224} if "vit" in spec.name else {})).to(predictor.device).eval()
    image = torch.zeros(1, 3, 224, 224, device=predictor.device)

    def run() -> Any:
        with torch.inference_mode():
            return backbone(image).cpu()

    run()
    return run
