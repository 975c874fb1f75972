"""The judge with the real models: on a data set of the demo photo, and on real rollouts."""

import json

import cv2
import numpy as np
import pyarrow
import pytest
from helpers import DEMO, outside_data
from pyarrow import parquet

from spatial_relations_ros.apps.judge.episodes import episodes_in
from spatial_relations_ros.facts.events import Event
from spatial_relations_ros.hindsight.events import with_hindsight
from spatial_relations_ros.io.lerobot.rows import grasps_of

pytestmark = pytest.mark.usefixtures("shared_towers")
TASKS = ["Put the cup on the saucer.", "Put the saucer on the cup", "Tidy up"]


@pytest.fixture
def data_set(tmp_path):
    """Of format 2.1, with its images in the tables. The gripper is told to close from 0.3 s to 0.9 s."""
    root, image = tmp_path / "set", {"bytes": cv2.imencode(".png", cv2.imread(str(DEMO / "coffee.jpg")))[1].tobytes()}
    (root / "meta").mkdir(parents=True)
    (root / "data").mkdir()
    features = {"top": {"dtype": "image"}, "action": {"dtype": "float32", "names": ["gripper"]}}
    info = {"codebase_version": "v2.1", "fps": 10, "chunks_size": 1000, "features": features}
    (root / "meta/info.json").write_text(json.dumps(info | {"data_path": "data/{episode_index}.parquet"}))
    rows = (json.dumps({"episode_index": n, "length": 12, "tasks": [task]}) for n, task in enumerate(TASKS))
    (root / "meta/episodes.jsonl").write_text("\n".join(rows))
    for number in range(len(TASKS)):
        columns = {"episode_index": [number] * 12, "timestamp": np.arange(12) / 10, "top": [image] * 12}
        table = pyarrow.table(columns | {"action": [[float(3 <= n < 9)] for n in range(12)]})
        parquet.write_table(table, root / f"data/{number}.parquet")
    return root


def test_task_sentences_are_the_goals_and_the_labels_go_into_a_copy(cli, data_set, tmp_path):
    before = {path: path.read_bytes() for path in data_set.rglob("*.*")}
    status, out, err = cli("judge", data_set, "--annotate", tmp_path / "copy")
    assert status == 1 and "is read as: cup on saucer" in err and "'Tidy up' cannot be judged" in out
    assert '--operation.episode_indices "[1]"' in out
    marked = [parquet.read_table(tmp_path / f"copy/data/{n}.parquet")["next.success"].to_pylist() for n in range(3)]
    assert marked == [[False] * 11 + [True], [False] * 12, [False] * 12]
    assert {path: path.read_bytes() for path in data_set.rglob("*.*")} == before
    assert grasps_of(episodes_in(data_set, None)[0].take) == [(0.3, 0.9)]


def test_real_rollouts_get_their_verdicts_and_a_thing_that_is_not_there_never_succeeds(cli, tmp_path):
    about = json.loads((outside_data("data/rollouts/franka_corn_bowl") / "set.json").read_text())
    chosen = {each["outcome"]: each for each in about["episodes"][::-1]}
    videos = [outside_data("data/rollouts/franka_corn_bowl") / chosen[key]["file"] for key in ("success", "failure")]
    assert cli("judge", *videos, "--goal", about["goal"], "--goal", "banana in bowl", "--json", tmp_path / "j")[0] == 0
    (done, absent), (failed, _) = (each["goals"] for each in json.loads((tmp_path / "j").read_text())["episodes"])
    assert (done["outcome"], failed["outcome"]) == ("success", "failure") and absent["outcome"] != "success"
    assert done["seconds"] == pytest.approx(chosen["success"]["seconds"], abs=2)


def test_picks_and_places_are_when_the_gripper_says_and_there_is_none_without_a_grasp():
    seen = [Event(2.9, "picked", "cup_1"), Event(6.2, "placed", "cup_1", "on", "tray_1"), Event(20, "picked", "tray_1")]
    assert [(event.seconds, event.kind) for event in with_hindsight(seen, [], [(2, 5)])] == [
        (2, "picked"),
        (5, "placed"),
    ]
