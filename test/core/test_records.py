import json

import pytest

from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.records import parse_record, read_records, write_records

RECORD = {
    "image": "desk.jpg",
    "stamp_ns": 1700000000000000001,
    "robot": {"name": "r2"},
    "objects": [
        {"id": "tasse_é", "label": "cup", "box": [1, 2, 30, 40], "mass": 0.2},
        {"id": "b", "label": "", "box": [0, 0, 9, 9]},
    ],
    "relations": [{"subject": "tasse_é", "predicate": "on", "object": "b", "holds": False, "note": "tilted"}],
    "complete": ["in"],
}
LINE = json.dumps(RECORD, ensure_ascii=False)


def read(tmp_path, content):
    path = tmp_path / "scene.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(path))


def test_a_record_survives_a_round_trip_with_its_unknown_keys(tmp_path):
    write_records(tmp_path / "out.jsonl", read(tmp_path, LINE))
    assert json.loads((tmp_path / "out.jsonl").read_text("utf-8")) == RECORD | {"version": 1}


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{LINE}\r\n\r\n{LINE}\r\n",
        f"[{LINE},\n{LINE}]",
        json.dumps(RECORD, indent=2) * 2,
        f"  {LINE}  \r{LINE}",
    ],
    ids=["windows", "list", "indented", "old-mac"],
)
def test_files_as_people_save_them_read_like_a_clean_one(tmp_path, text):
    assert read(tmp_path, text) == [parse_record(RECORD)] * 2


def test_only_boxes_are_required_and_ids_are_made_unique():
    objects = [{"box": [0, 0, 1, 1], "label": "cup"}, {"box": [0, 0, 1, 1], "id": "cup_1"}, {"box": [0, 0, 1, 1]}]
    assert [item.id for item in parse_record({"objects": objects}).objects] == ["cup_2", "cup_1", "object_1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (LINE.encode("utf-16"), "not UTF-8"),
        (f"{LINE}\n{LINE[:-5]}", "line 2: not valid JSON"),
        ('{"boxes": []}', '"objects" is missing'),
        ('{"objects": [], "objects": []}', "given twice"),
        ('{"objects": [{"box": [1, 2, 3]}]}', r'objects\[0\] needs "box"'),
        ('{"objects": [{"box": [10, 10, 5, 20]}]}', "not a width and height"),
        ('{"objects": [{"box": [0, 0, NaN, 5]}]}', "finite"),
        ('{"version": 2, "objects": []}', "upgrade"),
        (LINE.replace('"object": "b"', '"object": "c"'), "names 'c'"),
        (LINE.replace('"id": "b"', '"id": "tasse_é"'), "two objects have the id"),
        (LINE.replace("false", '"false"'), "without quotes"),
        (json.dumps({"objects": [{"box": [0, 0, 1, 1]}] * 257}), "limit of 256"),
        ("[" * 100_000, "line 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_record_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
