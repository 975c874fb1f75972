"""The models rest while nothing changes, and miss no change for it."""

import numpy as np
import pytest
from helpers import STACK, at, picture, predictor

from spatial_relations_ros.core.scene import fast_replace
from spatial_relations_ros.core.view import NO_RELATIONS, Track, View
from spatial_relations_ros.labels.scorer import LabelScorer
from spatial_relations_ros.models.finders.proposals import Proposals
from spatial_relations_ros.seeing.follower import Follower
from spatial_relations_ros.seeing.keyframes import KeyframeReader
from spatial_relations_ros.seeing.picture import Picture
from spatial_relations_ros.seeing.pipeline import Pipeline, RelationSettings, Shot
from spatial_relations_ros.seeing.settings import FollowSettings

BASE = picture() // 2 + 40


class BlindFinder:
    device = "cpu"

    def propose(self, rgb, labels):
        return Proposals(np.zeros((0, 4)), np.zeros((0, len(labels))), np.zeros((0, 0)))


def with_small_object(_):
    rgb = BASE.copy()
    rgb[210:234, 300:324] = 255
    return rgb


def drifting(step):
    return (BASE * (1 - step / 60) + np.roll(BASE, 8, 1) * (step / 60)).astype(np.uint8)


CHANGES = {
    "none": lambda _: BASE,
    "small object": with_small_object,
    "slow drift": drifting,
    "lighting": lambda step: BASE + step,
}


def noisy_frames(change):
    """Three still seconds, and then three with the change."""
    noises = np.random.default_rng(0).normal(0, 4, (3, *BASE.shape)).astype(np.int16)
    for step in range(60):
        rgb = BASE if step < 30 else CHANGES[change](step - 30)
        yield at(step / 10), np.clip(rgb + noises[step % 3], 0, 255).astype(np.uint8)


@pytest.mark.parametrize("change", CHANGES)
def test_the_finder_looks_again_only_after_a_change(change):
    reader = KeyframeReader(BlindFinder(), LabelScorer(None, None), None)
    follower, looks = Follower(reader, FollowSettings(classes=("cup",))), []
    for stamp, rgb in noisy_frames(change):
        follower.step(Picture(rgb, stamp))
        looks.append(follower.keyframes)
    assert (looks[29], looks[-1] > 1) == (1, change != "none")


@pytest.mark.parametrize("change", CHANGES)
def test_the_relation_model_runs_again_only_after_a_change(change):
    pipeline = Pipeline(predictor("boxes"), RelationSettings())
    fresh = [pipeline.relate(Shot(rgb, STACK, stamp, "camera")).view.is_fresh for stamp, rgb in noisy_frames(change)]
    assert (any(fresh[15:30]), any(fresh[30:])) == (False, change != "none")


@pytest.mark.parametrize(("share", "runs"), [(0.1, [0, 5]), (0.4, list(range(10)))])
def test_a_followed_thing_is_related_again_after_half_a_second_or_a_real_move(share, runs):
    pipeline, first, fresh = Pipeline(predictor("boxes"), RelationSettings()), STACK[0], []
    size = max(first.box[2] - first.box[0], first.box[3] - first.box[1])
    for step in range(10):
        moved = fast_replace(first, box=tuple(np.add(first.box, np.array([1, 0, 1, 0]) * share * size * (step % 2))))
        tracks = tuple(Track.of(fast_replace(item, id=item.label)) for item in (moved, *STACK[1:]))
        fresh.append(
            pipeline.relate(
                Shot(BASE, View(tracks, NO_RELATIONS, 640, 480, is_followed=True), at(step / 10), "camera")
            ).view.is_fresh
        )
    assert np.flatnonzero(fresh).tolist() == runs
