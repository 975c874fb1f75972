from itertools import permutations

import numpy as np
import pytest
from helpers import assert_obeys_rules

from spatial_relations_ros.core.geometry.boxes import looks_stacked, overlaps
from spatial_relations_ros.core.predicates import PREDICATES, UNKNOWN
from spatial_relations_ros.lab.datasets.readers import read_dataset
from spatial_relations_ros.lab.simulation.arrange import Arranger, random_camera
from spatial_relations_ros.lab.simulation.labels import physical_labels, with_view_labels
from spatial_relations_ros.lab.simulation.layout import Layout, rested
from spatial_relations_ros.lab.simulation.observe import visible_boxes
from spatial_relations_ros.lab.simulation.paints import Painter
from spatial_relations_ros.lab.simulation.render import Stage
from spatial_relations_ros.lab.simulation.shapes import Workshop, box_shape, vessel
from spatial_relations_ros.lab.simulation.structures import add_structure
from spatial_relations_ros.lab.simulation.world import Camera, Paint, Thing

GREY = Paint()
LEVEL = Camera(np.zeros(3), 1.0, np.pi / 2, 0.4)


def cube(x=0.0, y=0.0, z=0.0, side=0.1, **more):
    return Thing(box_shape("cube", (side,) * 3, GREY), np.array([x, y, z]), **more)


def labels(*things, camera=LEVEL):
    """What the first is to the second: true predicates, and unknown ones with a question mark."""
    row = with_view_labels(physical_labels(things), things, camera)[0, 1]
    return {name + "?" * int(value == UNKNOWN) for name, value in zip(PREDICATES, row, strict=True) if value}


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (cube(z=0.1), {"on"}),
        (cube(z=0.15), {"above"}),
        (cube(z=0.11), {"above?"}),
        (cube(z=-0.1), {"under"}),
        (cube(x=-0.13), {"next_to", "left_of"}),
        (cube(x=0.2), {"next_to?", "right_of"}),
        (cube(x=0.3, z=0.2), {"right_of"}),
        (cube(y=0.3), {"behind"}),
        (cube(y=-0.3), {"in_front_of"}),
        (cube(y=0.025, z=0.1), {"on", "behind?"}),
    ],
)
def test_two_cubes_get_the_known_answer(subject, expected):
    assert labels(subject, cube()) == expected


def test_a_stack_puts_the_top_above_the_bottom_and_not_on_it():
    assert labels(cube(z=0.2), cube(), cube(z=0.1)) == {"above"}


def test_a_bridge_is_on_both_of_its_piers():
    top, left, right = cube(z=0.1), cube(x=-0.055), cube(x=0.055)
    assert "on" in labels(top, left, right) & labels(top, right, left)
    assert "on" not in labels(top, cube(x=0.1))


def test_drawers_lids_and_nested_dishes_get_the_labels_that_a_person_would_give():
    found = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        layout = Layout(rng)
        table = layout.add(Thing(box_shape("table", (2, 2, 0.7), GREY), np.zeros(3)), set())
        add_structure(layout, Workshop(rng, Painter(rng, textured=False)), table, 0.2, rng)
        names = [thing.shape.label for thing in layout.things]
        true = np.argwhere(physical_labels(layout.things)[..., :3] == 1)
        found |= {f"{names[s]} {PREDICATES[p]} {names[o]}" for s, o, p in true}
    assert found >= {"drawer above table", "lid on pot", "cup in cup", "bowl in bowl", "can on can"}
    assert not found & {"drawer on table", "drawer on chest", "lid in pot", "lid in bowl", "bowl on bowl"}


def test_in_a_furnished_room_the_nearer_thing_is_often_the_higher_one_in_the_picture():
    misleading = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        arrangement = Arranger(rng, None, textured=False, hard=True).arrange()
        if arrangement.setting == "interior":
            things, camera = [t for t in arrangement.things if t.detected], random_camera(arrangement, rng)
            nearer = with_view_labels(physical_labels(things), things, camera)[..., PREDICATES.index("in_front_of")]
            bottoms = np.array([camera.whole_box(thing)[3] for thing in things])
            misleading += [bottoms[s] < bottoms[o] for s, o in np.argwhere(nearer == 1)]
    assert np.mean(misleading) > 0.2


def test_something_between_two_neighbours_parts_them():
    assert "next_to" in labels(cube(x=-0.16), cube(), cube(x=-0.08, y=0.3, side=0.05))
    assert "next_to" not in labels(cube(x=-0.16), cube(), cube(x=-0.08, side=0.058))


@pytest.mark.parametrize(
    ("height", "encloses", "expected"),
    [(0.08, True, {"in"}), (0.015, False, {"on"}), (0.02, True, {"on?", "in?"})],
    ids=["bowl", "plate", "shallow pan"],
)
def test_a_bowl_takes_in_and_a_plate_takes_on(height, encloses, expected):
    dish = Thing(vessel("dish", 0.1, height, 0.6, GREY, encloses), np.zeros(3))
    assert (
        labels(rested(cube(side=0.06).shape, np.eye(3), np.zeros(2), dish, dish.shape.platforms[0]), dish) == expected
    )
    assert labels(cube(z=0.15, side=0.06), dish) == {"above"}
    assert labels(cube(y=-0.14, side=0.06), dish) == {"in_front_of", "next_to"}


def test_a_gripper_is_neither_on_nor_above_what_it_holds():
    held = cube()
    assert labels(cube(z=0.1, holding=held), held) == set()


def test_looking_straight_down_the_higher_thing_is_in_front():
    assert labels(cube(z=0.1), cube(), camera=Camera(np.zeros(3), 1.0, np.pi / 2, np.pi / 2)) == {"on", "in_front_of"}


def test_rendered_boxes_match_the_projection_and_hidden_things_have_none():
    things = [cube(), cube(y=0.08, side=0.03), cube(x=0.3)]
    stage = Stage(things, np.random.default_rng(0), np.zeros(3), 0.5)
    boxes = visible_boxes(things, LEVEL, stage.picture(things, LEVEL)[1])
    stage.close()
    assert list(boxes) == [0, 2]
    assert all(np.abs(box - LEVEL.whole_box(things[index])).max() <= 1.5 for index, box in boxes.items())


def test_nothing_floats_unless_a_gripper_holds_it():
    for seed in range(30):
        things = [t for t in Arranger(np.random.default_rng(seed), None, textured=False).arrange().things if t.detected]
        supported = (physical_labels(things)[..., :2] != 0) & ~np.eye(len(things), dtype=bool)[..., None]
        for thing, has_support in zip(things, supported.any((1, 2)), strict=True):
            assert (
                has_support
                or thing.low[2] < 0.01
                or thing.shape.label == "gripper"
                or any(t.holding is thing for t in things)
            )


def test_simulate_is_seeded_resumable_and_covers_every_predicate(cli, fails, tmp_path):
    flags = ["--scenes", 40, "--views", 1, "--no-furniture"]
    assert cli("simulate", tmp_path, *flags, "--workers", 2)[0] == 0
    first = (tmp_path / "scenes.jsonl").read_bytes()
    kept, lost = sorted((tmp_path / "shards").iterdir())
    lost.unlink()
    written_at = kept.stat().st_mtime_ns
    cli("simulate", tmp_path, *flags, "--workers", 1)
    assert ((tmp_path / "scenes.jsonl").read_bytes(), kept.stat().st_mtime_ns) == (first, written_at)
    assert (tmp_path / "contact_sheet.jpg").exists()
    assert "other settings" in fails("simulate", tmp_path, *flags, "--seed", 1)
    examples = read_dataset(tmp_path).examples
    assert sum((example.labels == 1).sum((0, 1)) for example in examples).min() >= 10
    for example in examples:
        assert_obeys_rules(example.labels == 1)


def test_line_ups_have_stacks_and_things_that_only_look_stacked(cli, tmp_path):
    assert cli("simulate", tmp_path, "--lineups", "--scenes", 6, "--no-furniture", "--workers", 1)[0] == 0
    doubtful = [
        example.labels[upper, lower, PREDICATES.index("on")]
        for example in read_dataset(tmp_path).examples
        for upper, lower in permutations(range(len(example.boxes)), 2)
        if looks_stacked(example.boxes[upper], example.boxes[lower])
    ]
    assert min(doubtful.count(0), doubtful.count(1)) >= 5


def test_the_halves_of_a_contrastive_pair_have_like_boxes_and_opposite_labels(cli, tmp_path):
    assert cli("simulate", tmp_path, "--contrastive", "--scenes", 3, "--no-furniture", "--workers", 1)[0] == 0
    examples = read_dataset(tmp_path / "train").examples
    for first, second in zip(examples[::2], examples[1::2], strict=True):
        assert first.pair == second.pair and overlaps(first.boxes, second.boxes).diagonal().min() > 0.8
        assert (first.labels + second.labels == 1).any()
    status, printed, _ = cli("evaluate", tmp_path / "test", "--model", "boxes", "--json", tmp_path / "r.json")
    assert (status, "both" in printed) == (0, True)
