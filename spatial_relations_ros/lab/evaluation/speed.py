"""How long the whole job takes, against two references timed in the same run."""

import itertools
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from ...core.predicates import PREDICATES
from ...core.scene import SECOND, Scene, SceneObject
from ...core.view import View
from ...facts.model import FactSettings
from ...knowledge import Knowledge
from ...models.predictor import Predictor
from ...models.spec import BackboneSpec, ModelSpec
from ...models.views import all_pairs

REFERENCE_OBJECTS = 10
PUBLISHED_PAIRS = 2


def crowded_frame(objects: int) -> tuple[np.ndarray, np.ndarray]:
    """640x480, with small boxes in stacks of three, so that the model takes all the close-ups that it may."""
    # Each count has its own pixels, or a GPU would be spared the upload.
    rgb = cv2.resize(np.random.default_rng(objects).integers(0, 256, (30, 40, 3), np.uint8), (640, 480))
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
        for _ in range(2 if predictor.device == "cpu" else 5):  # a GPU then has its graph for the timing
            predictor.predict(*crowded_frame(count))
        peaks[count] = memory_mb("VmHWM")
    return peaks


def milliseconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def typical_ratio(times: Sequence[float], others: Sequence[float]) -> float:
    """Of times that took turns. Neighbours share the host's load, so this scatters less than a ratio of medians."""
    return float(np.median(np.divide(times, others)))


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
    predictor: Predictor, counts: Sequence[int], repeats: int, references: Mapping[str, Callable[[], float]]
) -> tuple[dict[int, dict[str, float]], dict[int | str, list[float]]]:
    """Milliseconds: a summary by object count, and each turn's for every count and reference."""
    timer = _StageTimer(predictor.runtime)
    timed, frames = Predictor(timer), {count: crowded_frame(count) for count in counts}
    samples: dict[int, list[tuple[float, float, float]]] = {count: [] for count in counts}
    turns: dict[int | str, list[float]] = {name: [] for name in references}
    for _ in tqdm(range(repeats), "timing", leave=False, disable=None):
        for name, reference in references.items():
            turns[name].append(reference())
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
        turns[count] = total.tolist()
    return figures, turns


def crowded_scene(predictor: Predictor, objects: int) -> Scene:
    rgb, boxes = crowded_frame(objects)
    seen = tuple(SceneObject(str(number), "block", tuple(box)) for number, box in enumerate(boxes.tolist()))
    return Scene(seen, predictor.predict(rgb, boxes), 640, 480)


def fact_update_timer(predictor: Predictor, objects: int) -> Callable[[], float]:
    """Times one frame's update of a settled fact state."""
    scene, state, stamps = (
        View.of(crowded_scene(predictor, objects)),
        Knowledge(FactSettings()),
        itertools.count(0, SECOND // 10),
    )

    def run() -> object:
        return state.take(replace(scene, stamp_ns=next(stamps)))

    for _ in range(15):
        run()
    return partial(milliseconds, run)


def published_timer(device: str) -> Callable[[], float]:
    """Times all pairs of ten objects, scaled up from a few. Random weights take as long as trained ones."""
    import torch

    from ...models.runtimes.torch_runtime import TorchRuntime
    from ...models.weights import build_model

    model = build_model(
        ModelSpec("relativit", PREDICATES, ("",) * len(PREDICATES), BackboneSpec("vit_base_patch16_224"))
    )
    published, pairs = (
        Predictor(TorchRuntime(model, torch.device(device), "float32", 0)),
        all_pairs(REFERENCE_OBJECTS)[:, 1:],
    )
    frame = crowded_frame(REFERENCE_OBJECTS)
    run = partial(published.predict, *frame, pairs=pairs[:PUBLISHED_PAIRS])
    run()
    return lambda: milliseconds(run) * len(pairs) / PUBLISHED_PAIRS


def plain_pass_timer(predictor: Predictor, threads: int) -> Callable[[], float]:
    import torch

    from ...models.backbones import create_backbone

    torch.set_num_threads(threads)
    spec = predictor.runtime.spec.backbone or BackboneSpec("vit_small_patch14_dinov2")
    backbone = create_backbone(spec, **({"img_size": 224} if "vit" in spec.name else {})).to(predictor.device).eval()
    image = torch.zeros(1, 3, 224, 224, device=predictor.device)

    def run() -> Any:
        with torch.inference_mode():
            return backbone(image).cpu()

    run()
    return partial(milliseconds, run)
