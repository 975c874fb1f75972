import json

import numpy as np
import pytest

from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.io.box_files import read_boxes
from spatial_relations_ros.io.class_names import read_class_names
from spatial_relations_ros.io.photos import write_photo

COCO = {
    "images": [{"id": 4, "file_name": "a.png", "width": 200, "height": 100}],
    "categories": [{"id": 9, "name": "чашка\u00a0"}],
    "annotations": [{"image_id": 4, "category_id": 9, "bbox": [20, 10, 40, 30]}],
}
MASK = {"image_id": 4, "category_id": 9, "bbox": [20, 10, 40, 30], "iscrowd": 1, "attributes": {"occluded": False}}
CVAT = COCO | {"annotations": [MASK, MASK | {"bbox": [5, 5, 0, 0], "iscrowd": 0}]}
CORNERS = "<xmin>20</xmin><ymin>10</ymin><xmax>60</xmax><ymax>40</ymax>"
VOC = (
    f"<annotation><filename>a.png</filename><object><name>чашка</name><bndbox>{CORNERS}</bndbox></object></annotation>"
)
LABELME = {
    "imagePath": "a.png",
    "shapes": [{"label": "чашка", "shape_type": "rectangle", "points": [[60, 40], [20, 10]]}],
}
SIZED = {"x": 10, "y": 10, "width": 20, "height": 30, "original_width": 200, "original_height": 100}
STUDIO_MIN = [{"image": "/data/upload/1/0a1b2c3d-a.png", "id": 1, "label": [SIZED | {"rectanglelabels": ["чашка"]}]}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("min.json", json.dumps(STUDIO_MIN)),
        ("c.json", json.dumps(COCO)),
        ("c.json", json.dumps(CVAT)),
        ("a.xml", VOC),
        ("a.json", json.dumps(LABELME)),
        ("a.txt", "1 0.2 0.25 0.2 0.3\r\n\r\n"),
    ],
)
def test_other_programs_boxes_are_unchecked_records(tmp_path, name, text):
    write_photo(tmp_path / "a.png", np.zeros((100, 200, 3), np.uint8))
    (tmp_path / "classes.txt").write_text("plate\nчашка\n")  # noqa: RUF001
    (tmp_path / name).write_text(text)
    (record,) = read_boxes(tmp_path / name)
    assert [(item.label, item.box) for item in record.objects] == [("чашка", pytest.approx((20, 10, 60, 40)))]
    assert record.extra == {"checked": False}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.json", '["person", "tea cup"]'),
        ("n.json", '{"0": "person", "1": "tea cup"}'),
        ("n.txt", "0 person\n1 tea cup"),
        ("n.txt", "\ufeff0: person\r\n1: tea cup\r\n"),
        ("n.yaml", "classes: [person, tea cup]"),
        ("n.csv", "id;name\n0;person\n1;tea cup"),
        ("n.csv", "id,name,\n,,\n0,person,\n1,tea cup,\n,,"),
        ("n.csv", '0,person\n1,"tea\ncup"'),
        ("n.csv", "class_name\nperson\ntea cup"),
        ("n.csv", "Class Name\r\nperson\r\ntea cup\r\n"),
    ],
)
def test_class_names_in_their_usual_forms(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_class_names(tmp_path / name) == {"0": "person", "1": "tea cup"}


def test_another_form_is_refused_with_those_that_work(tmp_path):
    (tmp_path / "n.pbtxt").write_text("item {\n id: 1\n name: 'cup'\n}")
    with pytest.raises(InputError, match="one name a line"):
        read_class_names(tmp_path / "n.pbtxt")


@pytest.mark.parametrize("text", ["id\n0\n1", "id,name\n0,\n1,"])
def test_class_numbers_with_no_names_are_refused(tmp_path, text):
    (tmp_path / "n.csv").write_text(text)
    with pytest.raises(InputError, match="holds no class names"):
        read_class_names(tmp_path / "n.csv")


@pytest.mark.parametrize("first", ["label", "Classes of the kitchen model"])
def test_a_first_row_that_may_or_may_not_be_a_class_is_refused(tmp_path, first):
    (tmp_path / "n.csv").write_text(f"{first}\nperson\ncup")
    with pytest.raises(InputError, match="may be a heading or classes"):
        read_class_names(tmp_path / "n.csv")
