"""The real finder and the shipped weights, on a simulated pick."""

import itertools
import json
from functools import cache

import cv2
import numpy as np
import pytest
from bags import records_in
from helpers import DEMO

from spatial_relations_ros import Observer
from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.geometry.boxes import overlaps
from spatial_relations_ros.core.scene import boxes_of
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.simulation.workcell import Workcell
from spatial_relations_ros.seeing.settings import DetectorSettings

pytestmark = pytest.mark.usefixtures("shared_towers")
COFFEE = read_photo(DEMO / "coffee.jpg")


@cache
def pick(seed):
    """Under a swaying camera, a gripper stacks one block on another. Returns the shots and the two blocks."""
    cell = Workcell(seed, blocks=3, props=False, sees_carried=True)
    moved, target = cell.clear_blocks()[:2]
    steps = itertools.chain(range(10), cell.move(moved, target, steps=20), range(18))
    shots = [cell.shoot(number / 10) for number, _ in enumerate(steps)]
    cell.close()
    return shots, cell.ids[moved], cell.ids[target]


@pytest.mark.parametrize("seed", [1, pytest.param(4, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("mode", "slack"), [("named", 1), ("shown", 0)])
def test_the_accuracy_floor_on_a_simulated_pick(mode, slack, seed):
    """From a name alone, one block that takes no part in the move may be missed, or one false one found."""
    (shots, moved, target), observer = pick(seed), Observer(classes=["toy block"] if mode == "named" else None)
    for item in shots[0].truth.objects if mode == "shown" else ():
        observer.show(shots[0].rgb, "toy block", item.box)
    states = [observer.observe(shot.rgb, number / 10) for number, shot in enumerate(shots)]

    def names(number):
        seen, truth = (
            {name: thing for name, thing in states[number].objects.items() if thing.seen},
            shots[number].truth.objects,
        )
        fits = overlaps(boxes_of(truth), np.array([thing.box for thing in seen.values()]))
        return {item.id: list(seen)[row.argmax()] for item, row in zip(truth, fits, strict=True) if row.max() > 0.4}

    first = names(9)
    assert (3 - len(first)) + (len(states[-1].objects) - len(first)) <= slack
    assert first.items() <= names(-1).items()
    assert any(state.holds(first[moved], "held") for state in states[10:30])
    stacked = {(r.subject, r.object) for r in shots[-1].truth.relations if r.predicate == "on" and r.holds}
    assert (moved, target) in stacked
    assert {(s, o) for s in first for o in first if s != o and states[-1].holds(first[s], "on", first[o])} == {
        pair for pair in stacked if set(pair) <= set(first)
    }


def test_three_words_give_facts_and_names_that_are_not_there_are_reported(caplog):
    observer = Observer(classes="cup, saucer, giraffe, keyboard")
    state = [observer.observe(COFFEE, number / 5) for number in range(17)][-1]
    assert (state.holds("cup_1", "on", "saucer_1"), state.holds("keyboard_1", "clear")) == (True, None)
    assert "cup_1 is on saucer_1." in state.describe() and "(on cup_1 saucer_1)" in state.pddl()
    assert "Never found: giraffe, keyboard." in caplog.text and "Not found: giraffe and keyboard." in state.describe()
    assert all(0.5 < thing.confidence < 1 for thing in state.objects.values())


def test_what_was_shown_is_found_at_the_next_start_in_another_place(tmp_path):
    Observer(examples=tmp_path, model="boxes").show(COFFEE, "gear", (170, 16, 411, 308))
    observer = Observer(examples=tmp_path, model="boxes")
    state = [observer.observe(np.roll(COFFEE, 120, 1), number / 5) for number in range(10)][-1]
    assert state.objects["gear_1"].box == pytest.approx((290, 16, 531, 308), abs=25)


@pytest.mark.parametrize("source", ["video", "folder"])
def test_replay_follows_a_record_through_a_video_or_a_folder(cli, tmp_path, source):
    path = tmp_path / ("v.mp4" if source == "video" else "frames")
    writer = cv2.VideoWriter(str(tmp_path / "v.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, COFFEE.shape[1::-1])
    (tmp_path / "frames").mkdir()
    for number in range(12):
        writer.write(bgr := np.roll(COFFEE, 4 * number, 1)[..., ::-1].copy())
        cv2.imwrite(str(tmp_path / "frames" / f"f{number}.png"), bgr)
    writer.release()
    status, printed, errors = cli(
        "replay", path, "--objects", DEMO / "coffee.json", "--facts", tmp_path / "facts.jsonl"
    )
    assert status == 0, errors
    last, shown = records_in(tmp_path / "facts.jsonl")[-1], json.loads((DEMO / "coffee.json").read_text())["objects"][0]
    cup = next(item for item in last["objects"] if item["id"] == "cup_1")
    assert cup["box"][0] == pytest.approx(shown["box"][0] + 40 * last["stamp_ns"] / 1e9, abs=6)
    assert (cup["seen"], cup["held"], "cup_1 is on saucer_1" in printed) == (True, False, True)


@pytest.mark.parametrize(
    "text",
    [["cup", "tea pot"], ["cup,tea  pot,"], ["['cup', \"tea pot\"]"], ["cup; tea pot; Cup"], ["cup . tea pot ."]],
)
def test_names_as_people_type_them(text):
    assert DetectorSettings(classes=tuple(text)).labels == ("cup", "tea pot")


@pytest.mark.parametrize(
    ("classes", "words"), [(", ,", "no label"), ("x" * 61, "60 characters"), (list(map(str, range(65))), "limit of 64")]
)
def test_bad_names_are_refused(classes, words):
    with pytest.raises(InputError, match=words):
        Observer(classes=classes)
