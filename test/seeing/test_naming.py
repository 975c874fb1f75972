"""How labels and boxes compete, on made-up logits."""

import numpy as np
import pytest
from scipy.special import expit

from spatial_relations_ros.labels.assignment import given_presence
from spatial_relations_ros.labels.colours import colour_logits
from spatial_relations_ros.labels.features import Labels
from spatial_relations_ros.labels.shortlist import shortlist
from spatial_relations_ros.labels.weights import read_naming_weights

APART = np.array([[0.0, 0, 50, 50], [100, 0, 150, 50]])
NESTED = np.array([[0.0, 0, 100, 100], [25, 25, 75, 75]])
GREY = np.full((200, 640, 3), 128, np.uint8)
CROPS = read_naming_weights().references
ALIKE, UNLIKE = CROPS[[0, 0]], CROPS[[0, (CROPS @ CROPS[0]).argmin()]]


def competing(words, logits, boxes, crops, second=(False, False), is_counted=False):
    weights = read_naming_weights()
    labels = Labels.of(words, np.array([weights.checker_words[word] for word in words]), weights)
    rows = (np.array(each)[: len(logits)] for each in (np.float64(logits), boxes, crops, second))
    return labels.competing(*rows, is_counted)


def test_unrelated_labels_share_a_box_and_synonyms_do_not():
    assert (competing(["banana", "corn"], [[2, 2]], APART, ALIKE) < 0).all()
    assert competing(["cup", "mug"], [[2, 2]], APART, ALIKE).tolist() == [[2, 2]]


def test_a_label_that_a_box_in_the_same_crop_explains_is_no_rival():
    assert competing(["bowl", "banana"], [[2, 1], [-9, 3]], NESTED, UNLIKE)[0, 0] == pytest.approx(2)


def test_a_surer_box_casts_doubt_only_on_boxes_that_do_not_look_like_it():
    assert competing(["cup"], [[3], [1]], APART, ALIKE).tolist() == [[3], [1]]
    (surer,), (other,) = competing(["cup"], [[3], [1]], APART, UNLIKE)
    assert surer == 3 and other < 0


def test_a_box_gets_no_credit_for_a_far_surer_thing_in_its_crop_but_a_twin_keeps_its_own():
    assert competing(["cup"], [[0.5], [4]], NESTED, ALIKE)[0] < -1
    assert competing(["cup"], [[3.2], [4]], NESTED, ALIKE)[0] == 3.2


def test_a_thing_in_a_container_is_checked_though_the_finder_gives_both_one_label():
    for logits in ([[-0.9], [-0.1]], [[-0.1], [-2.0]]):
        assert sorted(shortlist(GREY, NESTED, np.array(logits), ["sponge"], np.array([2.6, 2.1]), -4)) == [0, 1]
    assert shortlist(GREY, NESTED, np.array([[1.0], [-2]]), ["carrot"], np.array([2, -1]), -4) == {0: False}


def test_a_second_choice_gives_way_to_a_first_with_its_label():
    assert competing(["carrot"], [[1], [2]], NESTED, ALIKE, second=(False, True)).argmax() == 0
    assert competing(["carrot"], [[2], [1]], NESTED, ALIKE, second=(True, False)).argmax() == 1
    assert competing(["carrot"], [[1], [2]], APART, ALIKE, second=(False, True)).argmax() == 1


def test_for_a_counted_label_a_part_gives_way_and_a_neighbour_in_a_stack_does_not():
    stacked = np.array([[0.0, 40, 100, 140], [0, 0, 100, 100]])
    assert competing(["block"], [[1], [2]], NESTED, ALIKE, (False, True), is_counted=True).argmax() == 0
    assert competing(["block"], [[1], [2]], stacked, ALIKE, (False, True), is_counted=True).tolist() == [[1], [2]]


@pytest.mark.parametrize(("logit", "listed"), [(1.0, 30), (-3.0, 16)])
def test_every_likely_box_of_a_crowded_scene_can_get_a_label(logit, listed):
    boxes = np.array([[20.0 * n, 0, 20 * n + 15, 15] for n in range(30)])
    assert len(shortlist(GREY, boxes, np.full((30, 1), logit), ["block"], np.ones(30), -4)) == listed


def painted(*colours):
    """Squares of 50 pixels in a row, and their boxes."""
    rgb, boxes = GREY.copy(), np.array([[50.0 * n, 0, 50 * n + 50, 50] for n in range(len(colours))])
    for number, colour in enumerate(colours):
        rgb[:50, 50 * number : 50 * number + 50] = colour
    return rgb, boxes


def test_two_things_of_two_colours_are_no_one_thing_but_the_halves_of_one_are():
    for second, listed in (((0, 0, 200), [0, 1]), ((200, 0, 0), [2])):
        rgb, boxes = painted((200, 0, 0), second)
        boxes, logits = np.vstack([boxes, [0, 0, 100, 50]]), np.array([[1.0], [1], [1.5]])
        assert sorted(shortlist(rgb, boxes, logits, ["block"], np.array([1.0, 1, 2]), -4)) == listed


@pytest.mark.parametrize("light", [1, 0.55])
def test_a_colour_word_is_checked_against_the_pixels(light):
    colours = {"red": (215, 40, 35), "orange": (240, 130, 30), "green": (30, 150, 70), "purple": (130, 40, 160)}
    rgb, boxes = painted(*(light * np.array(list(colours.values()))))
    logits = colour_logits(rgb, boxes, [f"{word} mug" for word in colours])
    assert ((logits > 0) == np.eye(4, dtype=bool)).all()
    assert not colour_logits(rgb, boxes, ["orange", "cup with red lid"]).any()
    assert not colour_logits(GREY, boxes, ["red mug"]).any()


def chances(logits, counts):
    boxes = painted(*[0] * len(logits))[1]
    return expit(given_presence(np.array(logits, float), boxes, counts, [0] * len(counts)))


def test_what_is_present_goes_to_so_many_things_and_a_poor_fit_stays_unnamed():
    assert (chances([[-1], [-4], [-4]], [1]) > 0.7).ravel().tolist() == [True, False, False]
    assert (chances([[2], [2], [-1]], [2]) > 0.7).ravel().tolist() == [True, True, False]
    assert chances([[-6], [-7]], [1]).max() < 0.1
    assert chances([[0], [0]], [1]).ravel() == pytest.approx([0.4852461] * 2)  # The rest is that it is hidden.


def test_the_boxes_of_one_thing_count_together_for_a_label_that_is_present():
    boxes = np.array([[0, 0, 50, 50], [2, 2, 52, 52], [100, 0, 150, 50]], float)
    first, _, other = expit(given_presence(np.array([[0.1], [0], [0]]), boxes, [1], [0])).ravel()
    assert first > 0.6 > 0.4 > other


def test_a_label_that_only_one_thing_fits_leaves_the_other_label_to_the_other_thing():
    assert (chances([[1, 1], [0, -5]], [1, 1]) > 0.7).tolist() == [[False, True], [True, False]]
