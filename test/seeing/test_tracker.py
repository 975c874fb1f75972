"""The tracker on a user's own detections."""

import numpy as np
import pytest
from helpers import at, picture, predictor

from spatial_relations_ros.core.scene import SceneObject
from spatial_relations_ros.seeing.ego_motion import reconciled
from spatial_relations_ros.seeing.pipeline import Pipeline, RelationSettings, Shot

BARE = np.full((480, 640, 3), 120, np.uint8)


class Camera:
    def __init__(self, **settings):
        self.pipeline = Pipeline(predictor("boxes"), RelationSettings(**settings))

    def ids(self, seconds, *lefts, ids=None, rgb=BARE):
        cups = [SceneObject(ids[n] if ids else "", "cup", (x, 100, x + 40, 140), index=n) for n, x in enumerate(lefts)]
        return [track.id for track in self.pipeline.relate(Shot(rgb, cups, at(seconds), "camera")).view.objects]


@pytest.mark.parametrize(("ids", "trust"), [(["", ""], True), (["5", "5"], True), (["41", "42"], False)])
def test_missing_repeated_or_distrusted_ids_become_stable_ones(ids, trust):
    camera = Camera(trust_ids=trust)
    first = camera.ids(0, 0, 200, ids=ids)
    assert len(set(first) - set(ids)) == 2
    assert camera.ids(0.1, 205, 4, ids=ids) == first[::-1]


def test_the_detectors_own_ids_are_kept():
    assert Camera().ids(0, 0, 100, 200, ids=["track-1", "", "9"]) == ["track-1", "track-2", "9"]


def test_a_track_outlasts_a_few_misses_but_not_a_long_absence():
    camera = Camera()
    first = camera.ids(0, 0)
    for step in range(1, 5):
        camera.ids(step / 10)
    assert camera.ids(0.5, 3) == first
    for step in range(6, 30):
        camera.ids(step / 10)
    assert camera.ids(3, 3) != first


@pytest.mark.parametrize("rgb", [BARE, picture(1280)[::4, ::4].repeat(4, 0).repeat(2, 1)], ids=["bare", "textured"])
def test_ids_survive_a_quick_turn_of_the_camera(rgb):
    camera = Camera()
    assert camera.ids(0, 0, 70, 190, 400, rgb=rgb) == camera.ids(0.1, 75, 145, 265, 475, rgb=np.roll(rgb, 75, 1))


def test_colour_decides_between_neighbours():
    def ids(seconds, red, green):
        rgb = picture()
        rgb[100:140, red : red + 40], rgb[100:140, green : green + 40] = (220, 0, 0), (0, 220, 0)
        return camera.ids(seconds, red, green, rgb=rgb)

    camera = Camera()
    assert ids(0, 100, 130) == ids(0.1, 130, 100)


def test_boxes_that_stay_refute_a_motion_that_was_an_arms():
    boxes, arms = (
        np.array([[100.0, 200, 140, 240], [300, 180, 420, 260]]),
        np.array([[1.0, 0, 35], [0, 1, 0], [0, 0, 1]]),
    )
    assert np.array_equal(reconciled(arms, boxes, boxes, np.eye(2, dtype=bool)), np.eye(3))
    assert reconciled(arms, boxes, boxes + np.array([35, 0, 35, 0]), np.eye(2, dtype=bool)) is arms
