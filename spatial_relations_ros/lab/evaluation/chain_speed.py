"""How long the whole chain takes, from a video's frames to facts, against what a user would write instead."""

import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...chain import Chain, Models
from ...config import Config
from ...core.geometry.camera import Lens
from ...core.geometry.depth import in_metres
from ...core.scene import SECOND, SceneObject
from ...facts.model import FactSettings
from ...io.space import Space
from ...knowledge import Knowledge
from ...models.predictor import Predictor
from ...seeing.examples import Example
from ...seeing.follower import at_once
from ...seeing.pipeline import Pipeline, RelationSettings, Shot
from ...seeing.settings import OPEN_VOCABULARY_MODEL
from .speed import REFERENCE_OBJECTS, crowded_frame, milliseconds, typical_ratio

Frames = Sequence[tuple[int, np.ndarray]]
REMEMBERED = 300
_SIDE = 56  # Pixels of a drawn thing.
_REFERENCE_EVERY = 40  # frames; the two take turns, so that they share the host's load


def time_chain(
    frames: Frames, config: Config, predictor: Predictor, reference: Callable[[np.ndarray], object] | None
) -> dict[str, float]:
    """Mean milliseconds a frame, by stage. `naming a new scene` is the first keyframe alone."""
    keyframes, references, seconds = list[float](), list[float](), 0.0

    def timed(work: Callable[[], Any]) -> "Future[Any]":
        started, result = time.perf_counter(), at_once(work)
        keyframes.append(time.perf_counter() - started)
        return result

    models = Models(config)
    models.predictor = predictor
    chain = Chain(config, models, timed)
    chain.detector("camera")
    for number, (stamp, rgb) in enumerate(frames):
        if reference and number % _REFERENCE_EVERY == 0:
            references.append(milliseconds(partial(reference, rgb)))
            time.sleep(0.03)  # torch's threads spin for a while after their work
        seconds += milliseconds(partial(chain.see, "camera", Shot(rgb, (), stamp, "camera"))) / 1000
    rest = seconds - sum(keyframes) - chain.model_seconds
    stages = {"finding and naming": sum(keyframes), "relations": chain.model_seconds, "following and facts": rest}
    stages = {name: 1000 * spent / len(frames) for name, spent in (stages | {"whole chain": seconds}).items()}
    stages["naming a new scene"] = 1000 * keyframes[0]
    return stages | ({"OWL-ViT alone": float(np.median(references))} if references else {})


def carrying(things: int, number: int) -> tuple[np.ndarray, np.ndarray]:
    """A drawn frame and its boxes. The last thing is carried to and fro above the others, which stand in rows."""
    rng = np.random.default_rng(0)
    rgb = rng.integers(90, 140, (60, 80, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    corners = [(8 + 63 * (n % 10), 400 - 72 * (n // 10)) for n in range(things - 1)]
    corners.append((round(290 + 200 * np.sin(number / 25)), 150))
    for x, y in corners:
        rgb[y : y + _SIDE, x : x + _SIDE] = rng.integers(0, 256, (4, 4, 3)).repeat(_SIDE // 4, 0).repeat(_SIDE // 4, 1)
    return rgb, np.tile(corners, 2) + np.array([0.0, 0, _SIDE, _SIDE])


def crowd_ratio(config: Config, predictor: Predictor, frames: int = 150) -> float:
    """The chain's time with 30 shown things over that with 5, while one is carried. The two take turns."""
    models, chains, spent = Models(config), dict[int, Chain](), {30: 0.0, 5: 0.0}
    models.predictor = predictor
    for things in spent:
        chains[things], (rgb, boxes) = Chain(config, models), carrying(things, 0)
        chains[things].show(rgb, [Example("block", box) for box in boxes])
    for number, things in itertools.product(range(-frames // 3, frames), spent):
        shot = Shot(carrying(things, number + frames // 3)[0], (), (frames + number) * SECOND // 10, "camera")
        spent[things] += milliseconds(partial(chains[things].see, "camera", shot)) * (number >= 0)
    return spent[30] / spent[5]


def plain_detector(names: Sequence[str], device: str, threads: int) -> Callable[[np.ndarray], object]:
    """OWL-ViT from `transformers`, in float32."""
    import torch
    import transformers

    torch.set_num_threads(threads)
    processor = transformers.AutoProcessor.from_pretrained(OPEN_VOCABULARY_MODEL)
    model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(OPEN_VOCABULARY_MODEL).to(device).eval()

    def detect(rgb: np.ndarray) -> object:
        with torch.inference_mode():
            return model(**processor(text=[list(names)], images=rgb, return_tensors="pt").to(device)).logits.cpu()

    detect(np.zeros((64, 64, 3), np.uint8))
    return detect


def memory_overhead(predictor: Predictor, repeats: int) -> float:
    """The share that depth, a pose and 300 remembered objects add to a frame of ten, from boxes to facts."""
    rgb, boxes = crowded_frame(REFERENCE_OBJECTS)
    objects = [SceneObject(str(number), "block", tuple(box)) for number, box in enumerate(boxes.tolist())]
    millimetres, lens = np.full(rgb.shape[:2], 1000, np.uint16), Lens(500, 500, 320, 240)

    def timer(remembers: bool) -> Callable[[], float]:
        pipeline, state = Pipeline(predictor, RelationSettings(skip_unchanged=False)), Knowledge(FactSettings())
        stamps, pose = itertools.count(SECOND, SECOND // 5), np.eye(4)

        def run() -> None:
            space = Space(in_metres(millimetres), lens, pose, "map") if remembers else Space()
            state.take(pipeline.relate(Shot(rgb, objects, next(stamps), "camera", space=space)).view)

        if remembers:
            scene = pipeline.relate(
                Shot(rgb, objects, 0, "camera", space=Space(in_metres(millimetres), lens, pose, "map"))
            ).view
            for place, _ in itertools.product(range(1, 1 + REMEMBERED // REFERENCE_OBJECTS), range(4)):
                shift = np.array([3.0 * place, 0, 0])
                elsewhere = tuple(
                    replace(
                        item,
                        id=f"{place}-{item.id}",
                        place=replace(item.place, position=tuple(item.place.position + shift)),
                    )
                    for item in scene.objects
                    if item.place
                )
                there = np.vstack([np.column_stack([np.eye(3), shift]), [0, 0, 0, 1]])
                view = scene.viewpoint and replace(scene.viewpoint, pose=there)
                state.take(replace(scene, objects=elsewhere, stamp_ns=next(stamps), viewpoint=view))
        for _ in range(5):
            run()
        assert len(state.board.objects) == REFERENCE_OBJECTS + REMEMBERED * remembers
        return partial(milliseconds, run)

    plain, remembering = timer(False), timer(True)
    return typical_ratio(*zip(*((remembering(), plain()) for _ in range(repeats)), strict=True)) - 1
