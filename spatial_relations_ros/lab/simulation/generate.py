"""A folder of simulated scenes: seeded, parallel and resumable."""

import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ...core.errors import InputError
from ...core.files import read_text, replacing
from ...core.records import Record, write_records
from .arrange import Arranger, random_camera
from .contrast import contrastive_pair
from .furniture import Furniture
from .handling import PARKED, two_moments, working_camera
from .labels import physical_labels
from .lineups import KINDS, TEST_KINDS, Lineups, only_doubtful
from .observe import labelled_record, projected_boxes, visible_boxes
from .render import Stage

SHARD = 20  # scenes to a file; an interrupted run loses at most one shard for each worker


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    views: int = 2
    furniture: str | None = "/usr/share/sweethome3d/furniture"
    held_out_meshes: bool = False
    images: bool = True
    hard: bool = False
    handling: bool = False  # each scene is seen twice: with a thing held just over its place, and let go
    contrastive: bool = False  # each scene is a pair, which differs only in one relation
    lineups: bool = False  # stacks, and things that only line up like them


def generate(folder: Path, scenes: int, plan: Plan, workers: int = 1) -> Path:
    """Write or complete `folder`, and return its record file."""
    _furniture(plan)
    plan_file = folder / "plan.json"
    if plan_file.exists() and asdict(Plan()) | json.loads(read_text(plan_file)) != asdict(plan):
        raise InputError(f"{folder} was started with other settings (see {plan_file}); use those, or a new folder")
    if not plan_file.exists() and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; name a new or empty folder")
    (folder / "images").mkdir(parents=True, exist_ok=True)
    plan_file.write_text(json.dumps(asdict(plan)))

    shards = [range(start, min(start + SHARD, scenes)) for start in range(0, scenes, SHARD)]
    missing = [shard for shard in shards if not _shard_file(folder, shard).exists()]
    os.environ.setdefault("LP_NUM_THREADS", "0")  # the workers already fill the cores
    with (
        ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool,
        tqdm(total=scenes, initial=scenes - sum(map(len, missing)), unit="scene", desc="simulating") as progress,
    ):
        for done in pool.map(partial(_write_shard, folder, plan), missing):
            progress.update(done)
    with replacing(folder / "scenes.jsonl") as scratch, scratch.open("wb") as joined:
        joined.writelines(_shard_file(folder, shard).read_bytes() for shard in shards)
    return folder / "scenes.jsonl"


@cache
def _furniture(plan: Plan) -> Furniture | None:
    return Furniture(Path(plan.furniture), plan.held_out_meshes) if plan.furniture else None


def _shard_file(folder: Path, shard: range) -> Path:
    return folder / "shards" / f"{shard.start:07}-{shard.stop:07}.jsonl"


def _write_shard(folder: Path, plan: Plan, shard: range) -> int:
    cv2.setNumThreads(1)
    records_of = _pair if plan.contrastive else _moments if plan.handling else _lineups if plan.lineups else _views
    write_records(
        _shard_file(folder, shard), (record for number in shard for record in records_of(folder, plan, number))
    )
    return len(shard)


def _pair(folder: Path, plan: Plan, number: int) -> list[Record]:
    halves = contrastive_pair(
        number, np.random.default_rng([plan.seed, plan.held_out_meshes, number]), _furniture(plan)
    )
    for index, half in enumerate(halves):
        half.record.image, half.record.sequence = f"images/{number:07}-{index}.jpg", f"pair-{plan.seed}-{number}"
        cv2.imwrite(str(folder / half.record.image), half.rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
    return [half.record for half in halves]


def _lineups(folder: Path, plan: Plan, number: int) -> list[Record]:
    """With the held-out meshes they are a test, which has only pairs and towers, and of those the doubtful pairs."""
    rng = np.random.default_rng([plan.seed, plan.held_out_meshes, number])
    if not (kind := (TEST_KINDS if plan.held_out_meshes else KINDS)[number % len(KINDS)]):
        return []
    records = []
    for view, (rgb, whole) in enumerate(Lineups(rng, _furniture(plan)).shots(kind)):
        record = only_doubtful(whole) if plan.held_out_meshes else whole
        if len(record.objects) > 1 and record.relations:
            record.image, record.sequence = f"images/{number:07}-{view}.jpg", f"{kind}-{plan.seed}-{number}"
            cv2.imwrite(str(folder / record.image), rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
            records.append(record)
    return records


def _moments(folder: Path, plan: Plan, number: int) -> list[Record]:
    rng = np.random.default_rng([plan.seed, number])
    scene = Arranger(rng, _furniture(plan), hard=True).work_table()
    if not (moments := two_moments(scene, rng)):
        return []
    stage, records = Stage(moments[0][0], rng, scene.focus, scene.radius), []
    camera = working_camera(scene, moments[1], rng)
    for moment, things in enumerate(moments[0]):
        rgb, owners = stage.picture(things, camera)
        boxes = visible_boxes(things, camera, owners)
        if any(thing.shape.is_see_through for thing in things):
            unglazed = [replace(thing, position=PARKED) if thing.shape.is_see_through else thing for thing in things]
            boxes |= visible_boxes(things, camera, stage.owners(unglazed, camera))
        if len(boxes) > 1:
            shown = [things[index] for index in boxes]
            order = [*shown, *(thing for thing in things if thing.detected and thing not in shown)]
            record = labelled_record(order, camera, physical_labels(order), dict(enumerate(boxes.values())))
            record.image, record.sequence = f"images/{number:07}-{moment}.jpg", f"handling-{plan.seed}-{number}"
            cv2.imwrite(str(folder / record.image), rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
            records.append(record)
    stage.close()
    return records


def _views(folder: Path, plan: Plan, number: int) -> list[Record]:
    rng = np.random.default_rng([plan.seed, number])
    arrangement = Arranger(rng, _furniture(plan), plan.images, plan.hard).arrange()
    things = sorted(arrangement.things, key=lambda thing: not thing.detected)
    detected = [thing for thing in things if thing.detected]
    physical = physical_labels(detected)
    stage = Stage(things, rng, arrangement.focus, arrangement.radius) if plan.images else None
    records = []
    for view in range(plan.views if len(detected) > 1 else 0):
        camera, image = random_camera(arrangement, rng), None
        if stage:
            stage.relight(rng)
            rgb, owners = stage.picture(things, camera)
            boxes = visible_boxes(things, camera, owners)
            # Some detectors box the hidden parts too.
            boxes = {i: camera.whole_box(things[i]) if rng.random() < 0.12 else box for i, box in boxes.items()}
        else:
            boxes = projected_boxes(detected, camera, physical)
        if len(boxes) < 2:
            continue
        if stage:
            image = f"images/{number:07}-{view}.jpg"
            cv2.imwrite(str(folder / image), rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
        record = labelled_record(detected, camera, physical, boxes)
        record.image, record.sequence = image, f"{arrangement.setting}-{plan.seed}-{number}"
        records.append(record)
    if stage:
        stage.close()
    return records
