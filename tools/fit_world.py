"""Fit the numbers of world/attachment.py on labelled videos, and score the fit on each rig that it has not seen.

A recording is a folder with video.mp4 and labels.jsonl. The objects of its first record are shown. Recordings whose
names have the same first word are one rig. The models' answers are kept in STORE, so a second run needs no model.
"""

import argparse
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import numpy as np

from spatial_relations_ros.apps.replay.mistakes import mistakes_of
from spatial_relations_ros.apps.replay.player import Player, Selection, Step
from spatial_relations_ros.apps.replay.shown import Shown
from spatial_relations_ros.chain import Chain, Models
from spatial_relations_ros.config import read_config
from spatial_relations_ros.core.records import Record, read_records
from spatial_relations_ros.core.view import View
from spatial_relations_ros.io.videos import Footage
from spatial_relations_ros.knowledge import Knowledge
from spatial_relations_ros.world.attachment import NUMBERS, AttachmentNumbers

CONFIG = read_config(None)
LEAST_GAIN = 3  # mistakes that a change must save, or it fits the accidents of one recording


def views_of(folder: Path, labels: list[Record], models: Models) -> list[View]:
    visible = [item for item in labels[0].objects if not (item.extra.get("hidden") or item.extra.get("ignore"))]
    selection = Selection(shown=Shown([Record(tuple(visible))]))
    player = Player(Footage(folder / "video.mp4"), CONFIG, selection, chain=Chain(CONFIG, models))
    return [step.view for step in player.steps() if step.is_related]


def steps(views: list[View], numbers: AttachmentNumbers) -> Iterator[Step]:
    knowledge = Knowledge(CONFIG.facts)
    knowledge.world.attachment.numbers = numbers
    for view in views:
        knowledge.take(view)
        yield Step(view, None, view.stamp_ns, 0.0, [], [], knowledge)


def fitted(counted: np.ndarray) -> AttachmentNumbers:
    """Each number is tried alone at the ends and the middle of its range, and moves if that is clearly better."""
    best = {}
    for item in fields(AttachmentNumbers):
        trials = [
            replace(NUMBERS, **{item.name: v}) for v in np.linspace(*item.metadata["bounds"], 3).round(2).tolist()
        ]
        winner = min(trials, key=lambda numbers: mistakes(numbers)[counted].sum())
        if mistakes(winner)[counted].sum() <= mistakes(NUMBERS)[counted].sum() - LEAST_GAIN:
            best[item.name] = getattr(winner, item.name)
    return replace(NUMBERS, **best)


@cache
def mistakes(numbers: AttachmentNumbers) -> np.ndarray:
    return np.array([mistakes_of(steps(views, numbers), labels).total() for views, labels in recordings])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("recordings", type=Path, nargs="+")
    options = parser.parse_args()
    models = Models(replace(CONFIG, store=options.store))
    all_labels = [list(read_records(folder / "labels.jsonl")) for folder in options.recordings]
    recordings = [
        (views_of(folder, labels, models), labels)
        for folder, labels in zip(options.recordings, all_labels, strict=True)
    ]
    rigs = np.array([folder.name.partition("_")[0] for folder in options.recordings])
    left_out = sum(mistakes(fitted(rigs != rig))[rigs == rig].sum() for rig in set(rigs))
    print(result := fitted(rigs == rigs))
    print(f"Mistakes: {mistakes(NUMBERS).sum()} now, {mistakes(result).sum()} fitted, {left_out} on rigs left out.")
