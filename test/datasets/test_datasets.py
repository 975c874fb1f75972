import json

import numpy as np
import pytest
from helpers import outside_data, picture

from spatial_relations_ros.apps.scoring.examples import split
from spatial_relations_ros.apps.scoring.metrics import Judged, calibration_error, summary
from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.predicates import PREDICATES
from spatial_relations_ros.io.photos import write_photo
from spatial_relations_ros.lab.datasets.readers import read_dataset

NOTE = {
    "_id": "1",
    "predicate": "on",
    "label": True,
    "subject": {"name": "cup", "bbox": [8, 40, 16, 24]},
    "object": {"name": "desk", "bbox": [32, 64, 0, 96]},
}
SAMPLES = [
    {"url": "https://farm.example/1/a.jpg", "width": 96, "height": 64, "split": "train", "annotations": [NOTE]},
    {
        "url": "/images/b.png",
        "width": 96,
        "height": 64,
        "split": "test",
        "annotations": [NOTE, NOTE | {"predicate": "under", "label": False}],
    },
]


def written(folder, content, *images):
    for image in images:
        write_photo(folder / image, picture(96, 64))
    (folder / "data.json").write_text(json.dumps(content))
    return folder / "data.json"


@pytest.mark.parametrize(
    "content",
    [SAMPLES, {"predicates": ["on", "under"], "objects": [], "sample_annots": SAMPLES}],
    ids=["original", "plus"],
)
def test_spatialsense_is_read_with_its_own_box_order(tmp_path, content):
    dataset = read_dataset(written(tmp_path, content, "images/flickr/a.jpg", "images/nyu/b.png"))
    first, _, last = dataset.examples
    assert (dataset.predicates, dataset.meanings) == (("on", "under"), ("on", ""))
    assert first.boxes.tolist() == [[10, 8, 30, 40], [0, 32, 96, 64]]
    assert (first.split, first.labels[0, 1].tolist(), last.split, last.labels[0, 1].tolist()) == (
        "train",
        [1, -1],
        "test",
        [-1, 0],
    )


def test_rel3d_is_read_with_its_splits(tmp_path):
    ends = {
        end: {"name": end, "bbox": {"top": 10, "left": 20, "height": 30, "width": 40}} for end in ("subject", "object")
    }
    sample = {
        "rgb": "r/0.png",
        "depth": "r/0.tiff",
        "width": 192,
        "height": 128,
        "predicate": "behind",
        "label": True,
        **ends,
    }
    content = {
        "predicates": ["behind (wrt you)", "behind"],
        "objects": [],
        "train": [sample] * 2,
        "valid": [sample],
        "test": [sample],
    }
    dataset = read_dataset(written(tmp_path, content, "r/0.png"))
    assert (dataset.meanings, dataset.examples[0].boxes[0].tolist()) == (("behind", ""), [10, 5, 30, 20])
    assert [len(part) for part in split(dataset.examples, 0.5)] == [2, 1]
    assert (dataset.for_model(PREDICATES, PREDICATES)[0].labels == -1).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": "/gone.png"}, "image 0: cannot read .*gone.png"),
        ({"annotations": [{"predicate": "on"}]}, "image 0: 'subject' is missing"),
    ],
)
def test_a_bad_entry_is_named_before_training(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(written(tmp_path, [SAMPLES[1] | change], "images/nyu/b.png"))


def test_sgdet_annotate_is_read_with_unlabelled_pairs_unknown(tmp_path):
    (tmp_path / "labels.json").write_text('{"cube": 1}')
    (tmp_path / "relationships.json").write_text('{"to the left of": 15, "using": 18}')
    content = {
        "boxes_1024": [[256, 256, 256, 128]] * 2,
        "labels": [1, 1],
        "relationships": [[0, 1], [1, 0]],
        "predicates": [15, 18],
    }
    written(tmp_path, content, "data.jpg")
    (example,) = read_dataset(tmp_path).examples
    assert (example.boxes[0].tolist(), example.names) == ([12, 18, 36, 30], ("cube", "cube"))
    assert example.labels[0, 1].tolist() == [-1, -1, -1, -1, -1, 1, 0, -1, -1]
    assert read_dataset(tmp_path, complete=["on"]).examples[0].labels[0, 1, 0] == 0


def test_real_recordings_are_split_by_sequence():
    training, validation = split(read_dataset(outside_data("data/real-train")).examples, 0.15)
    assert len(validation) == round(0.15 * len(training + validation))
    assert not {e.sequence for e in training} & {e.sequence for e in validation}


def test_a_misspelt_predicate_is_no_silent_loss(tmp_path):
    record = {"width": 9, "height": 9, "objects": [], "complete": ["left of"]}
    with pytest.raises(InputError, match=r"record 1.*did you mean left_of"):
        read_dataset(written(tmp_path, record))


def test_accuracy_is_averaged_over_predicates_and_f1_over_labels():
    labels = np.array([[1, 1], [0, -1], [0, -1], [1, -1]])
    said = np.array([[1, 0], [0, 0], [1, 0], [1, 0]], bool)
    assert summary(Judged("ab", said * 0.8, said, labels)) == pytest.approx(
        {"accuracy": 37.5, "f1": 200 / 3, "ap": 200 / 3}
    )
    assert calibration_error(np.array([0.01, 0.75, 0.75]), np.array([1, 1, 0])) == pytest.approx(0.25)


def test_another_programs_predictions_are_scored_and_labels_stay_text(cli, tmp_path):
    samples = json.loads(json.dumps(SAMPLES).replace('"cup"', '"<script>"'))
    data = written(tmp_path, samples, "images/flickr/a.jpg", "images/nyu/b.png")
    objects = [{"id": "d", "box": [1, 32, 96, 64]}, {"id": "c", "box": [11, 8, 30, 40]}]
    relations = [{"subject": "c", "predicate": name, "object": "d", "confidence": 0.9} for name in ("on", "under")]
    (tmp_path / "p.jsonl").write_text(json.dumps({"image": "nyu/b.png", "objects": objects, "relations": relations}))
    cli(
        "evaluate",
        data,
        "--predictions",
        tmp_path / "p.jsonl",
        "--model",
        "boxes",
        "--json",
        tmp_path / "r.json",
        "--report",
        tmp_path / "r.html",
    )
    results = json.loads((tmp_path / "r.json").read_text())
    assert {name: row["accuracy"] for name, row in results["p.jsonl"][0]["predicates"].items()} == {
        "on": 100,
        "under": 0,
    }
    assert list(results["boxes"][0]["predicates"]) == ["on"]
    report = (tmp_path / "r.html").read_text()
    assert ("&lt;script&gt;" in report, "<script>" in report) == (True, False)
