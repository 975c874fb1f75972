"""`--store` keeps what the models say of a recording."""

import json

import pytest
from helpers import ROOT

from spatial_relations_ros import Predictor
from spatial_relations_ros.models import store

pytestmark = pytest.mark.usefixtures("shared_towers")
REPLAY = "replay", ROOT / "examples/demo/clip", "--end", 1.5, "--classes", "bowl", "can"


def ask(*_, **__):
    pytest.fail("a model was asked")


def test_a_second_run_asks_no_model_and_a_damaged_answer_is_worked_out_again(cli, tmp_path, monkeypatch):
    def facts(*flags):
        status, _, errors = cli(*REPLAY, "--facts", tmp_path / "facts.jsonl", "--overwrite", *flags)
        assert status == 0, errors
        return (tmp_path / "facts.jsonl").read_text()

    plain, folder = facts(), tmp_path / "store"
    assert "bowl_1" in plain
    assert facts("--store", folder) == plain
    next(folder.glob("relations-*/*.safetensors")).write_bytes(b"PK")
    assert facts("--store", folder) == plain
    monkeypatch.setattr(store, "run_on_windows", ask)
    monkeypatch.setattr(Predictor, "predict", ask)
    assert facts("--store", folder) == plain


@pytest.mark.parametrize(
    ("name", "content", "cause"), [("store.json", {"version": 2}, "newer release"), ("notes.json", {}, "other files")]
)
def test_a_newer_store_and_a_users_own_folder_are_left_alone(fails, tmp_path, name, content, cause):
    (tmp_path / name).write_text(json.dumps(content))
    assert cause in fails(*REPLAY, "--store", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]
