"""A correction, or taking one back, leaves the other things alone, though their crops are much alike."""

import itertools

import numpy as np
import pytest
from helpers import DEMO

from spatial_relations_ros.core.scene import SECOND
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.seeing.detector import Detector
from spatial_relations_ros.seeing.examples import Example
from spatial_relations_ros.seeing.settings import DetectorSettings

pytestmark = pytest.mark.usefixtures("shared_towers")
COFFEE = read_photo(DEMO / "coffee.jpg")
CUP, SAUCER = np.array([168.0, 8, 413, 283]), np.array([63.0, 41, 488, 397])


@pytest.fixture
def detector():
    return Detector(DetectorSettings(classes=("cup", "saucer")))


def looking(detector):
    clock = itertools.count(SECOND, SECOND // 4)
    return lambda: {o.label: o.id for o in [detector.detect(COFFEE, next(clock)) for _ in range(8)][-1].scene.objects}


@pytest.mark.parametrize("label", ["cup", "mug"], ids=["found", "shown"])
def test_taking_back_a_rejection_keeps_the_thing_that_looked_like_the_rejected_one(detector, label):
    look = looking(detector)
    detector.show(COFFEE, [Example("saucer", SAUCER, is_rejected=True)])
    detector.show(COFFEE, [Example("mug", CUP)] * (label == "mug"))
    before = look()
    assert list(before) == [label]
    assert "saucer" in next(t for t in detector.follower.tracker.tracks if t.label).evidence.rejected
    detector.undo(detector.corrections()[0].key)
    after = look()
    assert (sorted(after), after[label]) == ([label, "saucer"], before[label])


def test_a_thing_whose_rejection_is_taken_back_has_its_label_again(detector):
    look = looking(detector)
    detector.reject((before := look())["saucer"])
    assert list(look()) == ["cup"]
    detector.undo(detector.corrections()[0].key)
    assert (sorted(after := look()), after["cup"]) == (["cup", "saucer"], before["cup"])


def test_a_saucer_is_not_taken_for_the_mug_on_it_when_only_the_saucer_is_cropped(detector):
    detector.show(COFFEE, [Example("mug", CUP)])
    scorer, logits = detector.follower.reader.scorer, [{"saucer": 4.0}]
    crops = scorer.checker.embed(COFFEE, SAUCER[None])
    assert scorer.taught.corrected(logits, crops, SAUCER[None], [("mug", CUP)]) == logits
    assert scorer.taught.corrected(logits, crops, SAUCER[None], [])[0]["saucer"] < 0
