import json

import numpy as np
import pytest
from helpers import DEMO, assert_obeys_rules, picture, predictor

from spatial_relations_ros import Predictor, SpatialRelationsError
from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.predicates import PREDICATES
from spatial_relations_ros.core.records import read_records
from spatial_relations_ros.core.scene import boxes_of
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.evaluation.speed import crowded_frame
from spatial_relations_ros.models.locate import SHIPPED, locate_model

RGB, BOXES = read_photo(DEMO / "coffee.jpg"), boxes_of(next(read_records(DEMO / "coffee.json")).objects)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_result_has_the_promised_shape_and_obeys_the_rules(name):
    result = predictor(name).predict(*crowded_frame(10))
    assert result.predicates == PREDICATES
    assert result.probabilities.shape == result.holds.shape == (10, 10, 9)
    assert not result.probabilities[np.diag_indices(10)].any()
    assert result.holds.any()
    assert_obeys_rules(result.holds)
    assert locate_model(name).stat().st_size < 15e6


def test_the_cup_is_on_the_saucer():
    assert predictor().predict(RGB, BOXES).holds[0, 1, PREDICATES.index("on")]


def test_the_default_model_looks_at_the_pixels_and_the_baseline_does_not():
    def change(name):
        return np.abs(
            np.subtract(*(predictor(name).predict(rgb, BOXES).probabilities for rgb in (RGB, picture(600, 400))))
        ).max()

    assert change(None) > 0.2
    assert change("boxes") == 0


def test_the_order_of_the_objects_does_not_matter():
    order = [2, 0, 3, 1]
    assert predictor().predict(RGB, BOXES[order]).probabilities == pytest.approx(
        predictor().predict(RGB, BOXES).probabilities[order][:, order], abs=1e-4
    )


def test_pairs_that_were_not_asked_for_are_nan():
    some, everything = predictor("boxes").predict(RGB, BOXES, pairs=[(0, 1)]), predictor("boxes").predict(RGB, BOXES)
    assert np.array_equal(some.probabilities[0, 1], everything.probabilities[0, 1])
    assert np.isnan(some.probabilities).all(-1).sum() == 11


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rgb": RGB / 255}, "uint8"),
        ({"rgb": RGB[..., 0]}, "shape"),
        ({"boxes": [[1, 2, 3]]}, r"\(N, 4\)"),
        ({"boxes": [[50, 50, 10, 10]]}, "corners swapped"),
        ({"boxes": [[0, 0, np.nan, 5]]}, "not finite"),
        ({"boxes": [[700, 0, 800, 50]]}, "outside the 600x400 image"),
        ({"boxes": [[0.1, 0.1, 0.5, 0.5]]}, "between 0 and 1"),
        ({"boxes": [[0, 0, 9, 9]] * 257}, "limit"),
        ({"labels": ["cup"]}, "1 labels for 4 boxes"),
        ({"pairs": [(0, 4)]}, "indices from 0 to 3"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        predictor("boxes").predict(**({"rgb": RGB, "boxes": BOXES} | arguments))


def test_a_backbone_with_another_hash_is_refused(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    with pytest.raises(SpatialRelationsError, match="SHA-256 differs"):
        Predictor.load(backbone=tmp_path, device="cpu")


def test_predict_prints_a_record_that_is_also_valid_input(cli, coffee, tmp_path):
    status, out, _ = cli(
        "predict", coffee[0], "--boxes", coffee[1], "--format", "json", "--overlay", tmp_path / "o.png"
    )
    record = json.loads(out)
    assert (status, record["complete"], record["licence"]) == (0, list(PREDICATES), "CC0")
    assert read_photo(tmp_path / "o.png").shape == RGB.shape
    (tmp_path / "again.json").write_text(out)
    assert "cup_1 on saucer_1 (" in cli("predict", coffee[0], "--boxes", tmp_path / "again.json")[1]


def test_predict_fails_in_one_line(fails, coffee, tmp_path):
    image, record = coffee
    (tmp_path / "bad.safetensors").write_text("hello")
    assert "No such file" in fails("predict", tmp_path / "none.jpg", "--boxes", record)
    assert "not an image" in fails("predict", record, "--boxes", record)
    assert "not UTF-8" in fails("predict", image, "--boxes", image)
    assert "shipped models are" in fails("predict", image, "--boxes", record, "--model", "best")
    assert "not a readable safetensors" in fails(
        "predict", image, "--boxes", record, "--model", tmp_path / "bad.safetensors"
    )
    assert "auto, cpu, cuda" in fails("predict", image, "--boxes", record, "--device", "gpu")
    assert "is an input" in fails("predict", image, "--boxes", record, "--overlay", image)
    assert "invalid choice" in fails("predict", image, "--format", "xml")
