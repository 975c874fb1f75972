"""How labels and boxes compete, on made-up logits."""

import numpy as np
import pytest

from spatial_relations_ros.labels.features import Labels
from spatial_relations_ros.labels.shortlist import shortlist
from spatial_relations_ros.labels.weights import read_naming_weights

APART = np.array([[0.0, 0, 50, 50], [100, 0, 150, 50]])
NESTED = np.array([[0.0, 0, 100, 100], [25, 25, 75, 75]])
ALIKE, UNLIKE = np.array([[1.0, 0], [1, 0]]), np.eye(2)


def competing(words, logits, boxes, crops, second=(False, False)):
    weights = read_naming_weights()
    labels = Labels.of(words, np.array([weights.checker_words[word] for word in words]), weights)
    return labels.competing(*(np.array(each)[: len(logits)] for each in (np.float64(logits), boxes, crops, second)))


def test_unrelated_labels_share_a_box_and_synonyms_do_not():
    assert (competing(["banana", "corn"], [[2, 2]], APART, ALIKE) < 0).all()
    assert competing(["cup", "mug"], [[2, 2]], APART, ALIKE).tolist() == [[2, 2]]


def test_a_label_that_a_box_in_the_same_crop_explains_is_no_rival():
    assert competing(["bowl", "banana"], [[2, 1], [-9, 3]], NESTED, UNLIKE)[0, 0] == pytest.approx(2)


def test_a_surer_box_casts_doubt_only_on_boxes_that_do_not_look_like_it():
    assert competing(["cup"], [[3], [1]], APART, ALIKE).tolist() == [[3], [1]]
    (surer,), (other,) = competing(["cup"], [[3], [1]], APART, UNLIKE)
    assert surer == 3 and other < 0


def test_a_thing_in_a_container_is_checked_though_the_finder_gives_both_one_label():
    for logits in ([[-0.9], [-0.1]], [[-0.1], [-2.0]]):
        assert sorted(shortlist(NESTED, np.array(logits), ["sponge"], np.array([2.6, 2.1]), -4)) == [0, 1]
    assert shortlist(NESTED, np.array([[1.0], [-2]]), ["carrot"], np.array([2, -1]), -4) == {0: False}


def test_a_second_choice_gives_way_to_a_first_with_its_label():
    assert competing(["carrot"], [[1], [2]], NESTED, ALIKE, second=(False, True)).argmax() == 0
    assert competing(["carrot"], [[2], [1]], NESTED, ALIKE, second=(True, False)).argmax() == 1
    assert competing(["carrot"], [[1], [2]], APART, ALIKE, second=(False, True)).argmax() == 1


@pytest.mark.parametrize(("logit", "listed"), [(1.0, 30), (-3.0, 16)])
def test_every_likely_box_of_a_crowded_scene_can_get_a_label(logit, listed):
    boxes = np.array([[20.0 * n, 0, 20 * n + 15, 15] for n in range(30)])
    assert len(shortlist(boxes, np.full((30, 1), logit), ["block"], np.ones(30), -4)) == listed
