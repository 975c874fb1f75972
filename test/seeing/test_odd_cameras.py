"""Darkness, freezes, long waits and changes of size, with the real models on a photo."""

import itertools
import json
import re

import cv2
import numpy as np
import pytest
from helpers import DEMO
from vlm_server import completion

from spatial_relations_ros import Observer
from spatial_relations_ros.core.geometry.boxes import overlaps
from spatial_relations_ros.io.photos import read_photo

pytestmark = pytest.mark.usefixtures("shared_towers")
COFFEE = read_photo(DEMO / "coffee.jpg")
NOISE = np.random.default_rng(0).integers(0, 256, COFFEE.shape, np.uint8)


class Camera:
    def __init__(self, **settings):
        self.observer = Observer(**{"classes": "cup, saucer", "model": "boxes"} | settings)
        self.clock = itertools.count(0, 0.25)

    def look(self, seconds=2, rgb=COFFEE):
        return [self.observer.observe(rgb, next(self.clock)) for _ in range(round(4 * seconds))][-1]


def seen(state):
    return sorted(name for name, thing in state.objects.items() if thing.seen)


@pytest.mark.parametrize("first", [0 * COFFEE, 0 * COFFEE + 128, NOISE], ids=["black", "grey", "noise"])
def test_a_first_frame_that_shows_nothing_changes_nothing(first):
    camera = Camera()
    camera.look(0.25, first)
    assert {name: thing.box for name, thing in camera.look().objects.items()} == {
        name: thing.box for name, thing in Camera().look().objects.items()
    }


def test_darkness_is_no_evidence_and_is_named():
    camera = Camera()
    assert seen(camera.look()) == ["cup_1", "saucer_1"]
    dark = camera.look(15, 0 * COFFEE)
    assert (seen(dark), dark.holds("cup on saucer"), dark.holds("hand_empty")) == ([], None, None)
    assert "shows nothing" in dark.describe()
    assert seen(camera.look(3)) == ["cup_1", "saucer_1"]


def test_a_noisy_camera_that_repeats_itself_is_frozen_and_a_simulator_is_not():
    camera, rng = Camera(), np.random.default_rng(0)
    assert seen(camera.look(5)) == ["cup_1", "saucer_1"]
    for _ in range(8):
        camera.look(0.25, noisy := cv2.add(COFFEE, rng.integers(-3, 4, COFFEE.shape, np.int16), dtype=cv2.CV_8U))
    frozen = camera.look(4, noisy)
    assert (seen(frozen), "frozen" in frozen.describe()) == ([], True)


def test_nothing_is_lost_by_waiting():
    camera = Camera()
    camera.look(70)
    assert seen(camera.look(1, np.roll(COFFEE, 8, 1))) == ["cup_1", "saucer_1"]


@pytest.mark.parametrize("scale", [2, 0.5])
def test_a_change_of_resolution_keeps_the_names(scale):
    camera = Camera()
    before, after = camera.look(), camera.look(3, cv2.resize(COFFEE, None, fx=scale, fy=scale))
    assert (seen(after), after.holds("cup_1 on saucer_1")) == (seen(before), before.holds("cup_1 on saucer_1"))
    assert after.objects["cup_1"].box == pytest.approx(scale * np.array(before.objects["cup_1"].box), abs=20 * scale)


def test_showing_replaces_a_wrong_label_and_rejecting_lasts_into_later_runs(tmp_path):
    camera = Camera(examples=tmp_path)
    camera.observer.show(COFFEE, "mug", camera.look().objects["cup_1"].box)
    assert "cup_1" not in camera.look(0.5).objects
    assert sorted(camera.observer.reject("saucer_1").objects) in ([], ["mug_1"])
    assert list(camera.look(5).objects) == list(Camera(examples=tmp_path).look(3).objects) == ["mug_1"]


def test_things_that_share_a_crop_do_not_cost_each_other_their_labels():
    assert seen(Camera(classes="cup, saucer, spoon, table").look()) == ["cup_1", "saucer_1", "spoon_1", "table_1"]


def test_what_is_present_is_found_under_a_vaguer_word_and_no_more_often_than_it_is_there():
    assert seen(Camera(classes=None, present="vessel, saucer").look()) == ["saucer_1", "vessel_1"]
    assert seen(Camera(classes=None, present="cup, giraffe").look()) == ["cup_1"]


def test_an_example_does_not_end_the_search_for_its_label():
    (camera := Camera(classes="cup")).observer.show(COFFEE, "cup", (500, 20, 580, 90))
    assert seen(camera.look()) == ["cup_1", "cup_2"]


@pytest.mark.parametrize("can_see", [True, False])
def test_a_verifier_that_sees_names_a_thing_and_one_that_guesses_costs_no_object(vlm, can_see):
    def respond(_):
        if "numbered boxes" not in vlm.prompt():
            return completion("Answer: unknown")
        boxes = np.array([json.loads(box) for box in re.findall(r"^\d+: (.*)$", vlm.prompt(), re.M)])
        boxes = boxes * COFFEE.shape[1] / vlm.images()[-1].shape[1]
        numbers = overlaps(np.array(list(truth.values())), boxes).argmax(1) + 1
        said = numbers if can_see else np.roll(numbers, 1)
        return completion("\n".join(f"{label}: {number}" for label, number in zip(truth, said, strict=True)))

    truth = {"cup": (170, 18, 411, 308), "saucer": (75, 66, 481, 390), "flange": (323, 65, 424, 328)}
    truth["table"], vlm.respond = (0, 0, 600, 400), respond
    camera = Camera(classes=list(truth), base_url=vlm.url, vlm="m", reply_cache=False)
    assert seen(camera.look(4)) == ["cup_1", *["flange_1"] * can_see, "saucer_1", "table_1"]


def test_an_example_does_not_seize_the_thing_that_it_stands_on(tmp_path):
    Camera(examples=tmp_path).observer.show(COFFEE, "mug", (172, 9, 419, 280))
    assert seen(Camera(examples=tmp_path).look(3)) == ["mug_1", "saucer_1"]
