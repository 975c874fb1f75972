import hashlib
import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

from spatial_relations_ros.core.predicates import PREDICATES, decide
from spatial_relations_ros.core.scene import SECOND, Prediction, SceneObject
from spatial_relations_ros.core.view import Track, View
from spatial_relations_ros.io.messages.sensors import to_detections, to_image
from spatial_relations_ros.io.messages.typestore import BagKit
from spatial_relations_ros.models.predictor import Predictor
from spatial_relations_ros.models.towers.opening import open_towers

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "examples" / "demo"
KIT = BagKit()
START = 1_700_000_000 * SECOND
STACK = [SceneObject("", "cup", (280, 180, 340, 260), 0.9), SceneObject("", "book", (220, 235, 420, 320), 0.8)]


def outside_data(relative):
    """Data that may not be redistributed is kept beside the checkout."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"{relative} is not at hand")
    return path


def spot_scorer():
    spec = importlib.util.spec_from_file_location("score_spot", outside_data("tools/score_spot.py"))
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def predictor(name=None):
    return Predictor.load(name, "cpu")


@cache
def _towers(package, model, files):
    tower, folder = open_towers(package, model, files, "cpu", 1)
    answers = {}

    def run(inputs):
        key = hashlib.sha1(b"".join(array.tobytes() for array in inputs.values())).digest()
        return answers.get(key) or answers.setdefault(key, tower.run(inputs))

    return SimpleNamespace(device="cpu", run=run), folder


def remembering_towers(package, model, files, *_):
    return _towers(package, model, tuple(files))


def write_video(path, frames, codec="libx264"):
    """At ten frames a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        height, width = frames[0].shape[:2]
        stream = file.add_stream(codec, rate=10, width=width, height=height, pix_fmt="yuv420p")
        for rgb in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")))
        file.mux(stream.encode())
    return path


def at(seconds):
    return START + round(seconds * SECOND)


def picture(width=640, height=480, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return coarse.repeat(8, 0).repeat(8, 1)


def image_at(seconds, rgb=None, kit=KIT):
    return to_image(kit, picture() if rgb is None else rgb, kit.header(at(seconds), "camera"))


def detections_at(seconds, objects=STACK, kit=KIT):
    return to_detections(kit, objects, kit.header(0 if seconds is None else at(seconds), "camera"))


def scene_of(stamp_ns, ids, true=(), epoch=1, frame_id="camera", chance=0.95, looks=None, places=None):
    """An id's label is the part before any dash. `true` holds phrases such as "cup on book"."""
    objects = []
    for position, name in enumerate(ids):
        x = (places or {}).get(name, 60 * (sum(name.encode()) % 97))
        objects.append(
            Track(name, name.split("-")[0], (x, 0, x + 50, 50), index=position, appearance=(looks or {}).get(name, ()))
        )
    probabilities = np.full((len(ids), len(ids), len(PREDICATES)), 0.02, np.float32)
    for phrase in true:
        subject, predicate, other = phrase.split()
        probabilities[ids.index(subject), ids.index(other), PREDICATES.index(predicate)] = chance
        if predicate == "left_of":
            probabilities[ids.index(other), ids.index(subject), PREDICATES.index("right_of")] = chance
    thresholds = np.full(len(PREDICATES), 0.5, np.float32)
    prediction = Prediction(
        PREDICATES, PREDICATES, thresholds, probabilities, decide(probabilities, thresholds, PREDICATES)
    )
    return View(tuple(objects), prediction, 640, 480, stamp_ns, frame_id, epoch)


def assert_obeys_rules(true):
    """`true` is bool (N, N, 9)."""
    plane = dict(zip(PREDICATES, np.moveaxis(true, -1, 0), strict=True))
    supports = plane["on"].astype(int) + plane["in"] + plane["above"]
    assert (supports + supports.T <= 1).all()
    assert (plane["under"] == (plane["on"] | plane["above"]).T).all()
    assert (plane["next_to"] == plane["next_to"].T).all()
    for one, other in (("left_of", "right_of"), ("in_front_of", "behind")):
        assert (plane[one] == plane[other].T).all()
        assert not (plane[one] & plane[other]).any()
    assert not true[np.diag_indices(len(true))].any()
