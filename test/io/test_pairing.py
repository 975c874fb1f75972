from collections import Counter

import pytest
from helpers import at, detections_at, image_at, picture
from hypothesis import given
from hypothesis import strategies as st

from spatial_relations_ros.io.detections import detection_stamp
from spatial_relations_ros.io.health import explain_flow
from spatial_relations_ros.io.pairing import Pairer, PairingSettings

TINY = picture(8, 8)


def play(events, pairer=None, **settings):
    """Events are (is_image, seconds)."""
    pairer, settings, frames = pairer or Pairer(1), PairingSettings(**settings), []
    for is_image, seconds in events:
        frames += (
            pairer.add_image(image_at(seconds, TINY), settings)
            if is_image
            else pairer.add_detections(detections_at(seconds), settings)
        )
    return frames


def images(*times):
    return [(True, seconds) for seconds in times]


def test_late_detections_get_their_own_image_not_the_newest():
    assert [frame.stamp_ns for frame in play([*images(0, 0.1, 0.2, 0.3), (False, 0)])] == [at(0)]


@given(st.integers(-20, 40), st.integers(1, 10))
def test_every_detection_array_is_answered_once_in_order_whatever_its_lag(lag, every):
    arrivals = [(n, True, n / 30) for n in range(50)] + [(n + lag + 0.5, False, n / 30) for n in range(0, 50, every)]
    frames = play([event[1:] for event in sorted(arrivals)])
    assert [frame.stamp_ns for frame in frames] == [at(n / 30) for n in range(0, 50, every)]
    assert all(frame.stamp_ns == detection_stamp(frame.detections) for frame in frames)


@pytest.mark.parametrize(
    ("stamp", "words"), [(None, "stamp is zero"), (0.147, "match no image (the last was +0.047 s")]
)
def test_useless_stamps_name_the_setting_and_the_setting_works(stamp, words):
    events, pairer = [*images(0, 0.1), (False, stamp)], Pairer(1)
    assert not play(events, pairer)
    warning = explain_flow(Counter({"images": 150, "detection arrays": 148}), 5, pairer.last_gap)
    assert warning.startswith("In 5 s: 150 images, 148 detection arrays, 0 pairs.")
    assert words in warning
    assert "pairing:=latest" in warning
    assert [frame.stamp_ns for frame in play(events, pairing="latest")] == [at(0.1)]


def test_a_detector_that_takes_one_frame_in_ten_causes_no_warning():
    assert not explain_flow(Counter({"images": 150, "detection arrays": 15, "pairs": 15}), 5, -0.2)


@pytest.mark.parametrize(
    ("counts", "words"),
    [({"images": 9}, "detector is not"), ({"detection arrays": 9}, "camera is not"), ({}, "Neither")],
)
def test_the_silent_input_is_named(counts, words):
    assert words in explain_flow(Counter(counts), 5, None)


def test_a_jump_back_starts_an_epoch_and_forgets_the_old_images():
    frames = play([*images(8, 9), (False, 8), *images(0, 0.1, 0.2, 0.3), (False, 9), (False, 0)])
    assert [(frame.stamp_ns, frame.epoch) for frame in frames] == [(at(8), 1), (at(0), 2)]


@pytest.mark.parametrize("bad", [-1_700_000_000, 0, 3600])
def test_one_bad_stamp_starts_no_epoch(bad):
    frames = play([*images(8, 8.1), (False, 8.1), *images(bad, 8.2), (False, 8.2)])
    assert [(frame.stamp_ns, frame.epoch) for frame in frames] == [(at(8.1), 1), (at(8.2), 1)]


def test_an_image_that_the_bundled_detector_searches_always_pairs():
    pairer = Pairer(1)
    pairer.pin(image_at(0, TINY))
    assert [frame.stamp_ns for frame in play([*images(0, 1, 2, 3), (False, 0)], pairer, image_buffer=2)] == [at(0)]


def test_old_images_are_let_go():
    assert not play([*images(0, 1, 2, 3), (False, 0)], image_buffer=2)


@pytest.mark.parametrize(("is_full", "words"), [(False, "raise image_buffer"), (True, "256 MB")])
def test_the_limit_that_a_slow_detector_hit_is_named(is_full, words):
    assert words in explain_flow(Counter({"images": 150, "detection arrays": 3}), 5, -3.0, is_full=is_full)
