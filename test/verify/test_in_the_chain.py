"""The verifier within `replay` and `Observer`, on a recording whose detector doubts a cup and makes up a banana."""

import json
import random

import numpy as np
import pytest
from bags import write_bag
from helpers import STACK, at, detections_at, image_at, picture
from vlm_server import completion

from spatial_relations_ros import Observer
from spatial_relations_ros.core.records import Record, write_records
from spatial_relations_ros.core.scene import Relation, SceneObject, fast_replace
from spatial_relations_ros.verify.questions import MARKS

GREY = picture() // 4 + 96
DETECTED = [fast_replace(STACK[0], score=0.6), STACK[1], SceneObject("", "banana", (500, 60, 600, 120), 0.55)]
LABELLED = [fast_replace(item, id=item.label) for item in STACK]


@pytest.fixture
def recording(tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_RELATIONS_RESULTS", str(tmp_path / "results"))
    rows = [("/cam", at(n / 5), image_at(n / 5, GREY)) for n in range(15)]
    rows += [("/boxes", at(n / 5), detections_at(n / 5, DETECTED)) for n in range(15)]
    labels = [Record(tuple(LABELLED), (Relation("cup", "on", "book"),), ("on", "in"), stamp_ns=at(2.8))]
    write_records(tmp_path / "labels.jsonl", labels)
    return write_bag(tmp_path / "bag", rows)


@pytest.fixture
def evaluate(cli, vlm, recording, tmp_path):
    def run(*flags):
        files = ("--labels", tmp_path / "labels.jsonl", "--json", tmp_path / "v.json", "--overwrite")
        verifier = ("--base-url", vlm.url, "--vlm", "m", "--model", "boxes")
        status, _, errors = cli("evaluate-verifier", recording, *files, *verifier, *flags)
        assert status == 0, errors
        return json.loads((tmp_path / "v.json").read_text())

    return run


def from_the_labels(vlm):
    """It finds the marked box in the picture, and says what the labels have there."""

    def respond(_):
        y, x = np.argwhere(np.abs(vlm.images()[0].astype(int) - MARKS["A"][1]).max(-1) < 40).mean(0)
        there = [o.label for o in LABELLED if o.box[0] < x < o.box[2] and o.box[1] < y < o.box[3]]
        return completion((*there, "none of these")[0] if "What is" in vlm.prompt() else "Answer: yes")

    return respond


def test_a_server_that_knows_the_labels_mends_errors_and_a_second_run_asks_nothing(vlm, evaluate):
    vlm.respond = from_the_labels(vlm)
    figures, asked = evaluate(), len(vlm.requests)
    assert [figures[key] for key in ("errors_without", "mended", "made")] == [1, 1, 0]
    assert (figures["requests"], figures["tokens"]) == (asked, 110 * asked)
    assert (evaluate(), len(vlm.requests)) == (figures, asked)


def test_a_server_that_answers_at_random_does_little_harm(vlm, evaluate):
    rng = random.Random(0)

    def respond(_):
        options = [line[2:] for line in vlm.prompt().splitlines() if line.startswith("- ")]
        return completion(rng.choice(options if "What is" in vlm.prompt() else ["Answer: yes", "Answer: no"]))

    vlm.respond = respond
    harmed = sum(evaluate("--set", f"seed={seed}")["made"] > 0 for seed in range(16))
    assert harmed <= 5  # two guesses among four options agree on a wrong one 3 times in 16


@pytest.mark.parametrize("reply", [completion("lorem ipsum"), (500, "down")], ids=["nonsense", "dead"])
def test_a_useless_server_changes_no_fact(vlm, evaluate, reply):
    vlm.respond = lambda _: reply
    assert [evaluate()[key] for key in ("mended", "made")] == [0, 0] and vlm.requests


@pytest.mark.parametrize("overrule", [False, True])
def test_a_clear_fact_is_overturned_only_with_overrule(vlm, overrule):
    vlm.say("Answer: no")
    observer = Observer(model="boxes", base_url=vlm.url, vlm="m", overrule=overrule, reply_cache=False)
    frame = {"boxes": [item.box for item in STACK], "labels": ["cup", "book"]}
    state = [observer.observe(GREY, number / 5, **frame) for number in range(10)][-1]
    assert (state.holds("cup on book"), bool(vlm.requests)) == (not overrule, True)


def test_judge_asks_about_a_goal_that_ends_unknown(cli, vlm, recording):
    flags = ("--goal", "giraffe on book", "--model", "boxes", "--base-url", vlm.url, "--vlm", "m")
    assert "The verifier takes it for a success" in (printed := cli("judge", recording, *flags)[1])
    assert "1 unknown" in printed and "Is the giraffe on the book?" in vlm.prompt()
