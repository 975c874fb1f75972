import json
import shutil
import subprocess
import sys
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml
from helpers import DEMO, ROOT, predictor
from safetensors.numpy import load_file
from scipy.special import expit
from tiny import tiny_recipe

from spatial_relations_ros import Predictor
from spatial_relations_ros.apps.review.folder import Folder
from spatial_relations_ros.apps.scoring.matching import Scored
from spatial_relations_ros.apps.scoring.metrics import Judged
from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.predicates import EXCLUSIVE, PREDICATES
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.datasets.readers import read_dataset
from spatial_relations_ros.lab.evaluation.bootstrap import paired_bootstrap
from spatial_relations_ros.lab.evaluation.speed import crowded_frame
from spatial_relations_ros.lab.training import trainer
from spatial_relations_ros.lab.training.adaptation import verdict
from spatial_relations_ros.lab.training.augment import shifted_features, vary_view
from spatial_relations_ros.lab.training.calibrate import calibrated
from spatial_relations_ros.lab.training.objective import Objective, make_optimiser
from spatial_relations_ros.lab.training.recipe import Augmentation, Recipe, Source, read_recipe
from spatial_relations_ros.lab.training.setup import initial_model, read_sources
from spatial_relations_ros.models.locate import locate_model
from spatial_relations_ros.models.spec import ModelSpec


def saved(recipe, path):
    path.write_text(yaml.safe_dump(json.loads(json.dumps(asdict(recipe)))))
    return path


def test_a_run_killed_while_saving_resumes_to_the_same_weights(toy_data, tmp_path, monkeypatch):
    recipe, real_save = tiny_recipe("region_vit", toy_data, epochs=3), torch.save

    def die_in_the_second_save(content, path):
        if content["progress"]["epochs_done"] == 2:
            path.write_bytes(b"half a checkpoint")
            raise KeyboardInterrupt
        real_save(content, path)

    trainer.train(recipe, tmp_path / "whole", "cpu")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "save", die_in_the_second_save)
        trainer.train(recipe, tmp_path / "cut", "cpu")
    assert torch.load(tmp_path / "cut/checkpoint.pt")["progress"]["epochs_done"] == 1
    trainer.train(recipe, tmp_path / "cut", "cpu")
    whole, cut = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "cut"))
    assert all(np.array_equal(whole[name], cut[name]) for name in whole)
    assert list((tmp_path / "cut/logs").glob("events.*"))
    with pytest.raises(InputError, match="another `epochs`"):
        trainer.train(tiny_recipe("region_vit", toy_data, epochs=4), tmp_path / "cut", "cpu")


def test_two_processes_learn_what_one_does(toy_data, tmp_path):
    recipe = tiny_recipe("bbox_only", toy_data, epochs=2, batch_size=10, learning_rate=1e-4)
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    command = [
        "-m",
        "spatial_relations_ros.cli",
        "train",
        saved(recipe, tmp_path / "r.yaml"),
        "--output",
        tmp_path / "two",
        "--device",
        "cpu",
    ]
    subprocess.run(["env", "GLOO_SOCKET_IFNAME=lo", *torchrun, *command], check=True, timeout=300)
    trainer.train(recipe, tmp_path / "one", "cpu")
    torch.manual_seed(recipe.seed)
    start = initial_model(recipe, [read_dataset(toy_data)]).state_dict()["layers.4.weight"].numpy()
    one, two = (load_file(tmp_path / name / "model.safetensors")["layers.4.weight"] - start for name in ("one", "two"))
    assert np.corrcoef(one.ravel(), two.ravel())[0, 1] > 0.99


def test_training_stops_early_and_keeps_the_best_epoch(toy_data, tmp_path):
    report = trainer.train(
        tiny_recipe("bbox_only", toy_data, select="accuracy", patience=2, epochs=50, learning_rate=0), tmp_path, "cpu"
    )
    assert (report["epoch"], torch.load(tmp_path / "checkpoint.pt")["progress"]["epochs_done"]) == (1, 3)


def test_a_shared_cache_serves_only_the_backbone_that_filled_it(toy_data, tmp_path):
    cached = []
    for run, seed in enumerate((0, 0, 1)):  # the seed draws the tiny backbone's weights
        recipe = tiny_recipe("scene_relativit", toy_data, epochs=0, seed=seed)
        trainer.train(recipe, tmp_path / str(run), "cpu", tmp_path / "cache")
        cached.append(len(list((tmp_path / "cache").rglob("*.safetensors"))))
    assert cached[0] > 0
    assert cached[1:] == [cached[0], 2 * cached[0]]


def test_a_warm_start_may_name_a_shipped_model(toy_data):
    recipe = Recipe("scene_boxes", warm_start=("boxes",))
    weights = initial_model(recipe, [read_dataset(toy_data)]).state_dict()["graph.mix.weight"]
    assert np.array_equal(weights, load_file(ROOT / "resource/weights/boxes.safetensors")["graph.mix.weight"])


def test_a_share_of_the_change_is_kept_also_by_a_run_that_resumes(toy_data, tmp_path):
    def weights(name, share):
        recipe = Recipe(
            "scene_boxes", warm_start=("boxes",), data=(Source(str(toy_data)),), epochs=1, kept_change=share
        )
        trainer.train(recipe, tmp_path / name, "cpu")
        return load_file(tmp_path / name / "model.safetensors")["graph.mix.weight"]

    start, whole = load_file(ROOT / "resource/weights/boxes.safetensors")["graph.mix.weight"], weights("whole", 1)
    assert np.abs(whole - start).max() > 1e-4
    for _ in range(2):
        assert np.allclose(weights("part", 0.25), start + 0.25 * (whole - start), atol=1e-6)


@pytest.mark.parametrize(("box", "ratio"), [([0.4, 0.3, 0.5, 0.5], 3), ([0.8, 0.3, 0.9, 0.5], 1)])
def test_only_a_thing_that_lines_up_weighs_more(box, ratio):
    model = SimpleNamespace(spec=ModelSpec("scene_boxes", PREDICATES, PREDICATES))
    logits, labels = torch.zeros(2, len(PREDICATES), requires_grad=True), torch.zeros(2, len(PREDICATES))
    labels[0, PREDICATES.index("behind")] = 1
    batch, pairs = {"boxes": torch.tensor([[box, [0.3, 0.48, 0.6, 0.7]]])}, torch.tensor([[0, 0, 1], [0, 1, 0]])
    Objective(Recipe(lined_up_weight=3), model, [], "cpu")(logits, labels, batch, pairs).backward()
    far, near = logits.grad[:, PREDICATES.index("on")]
    assert far / near == pytest.approx(ratio)


def test_the_rate_decays_block_by_block(toy_data):
    recipe = tiny_recipe("relativit", toy_data, layer_decay=0.5)
    model = initial_model(recipe, [read_dataset(toy_data)])
    scale = {id(p): group["lr_scale"] for group in make_optimiser(recipe, model).param_groups for p in group["params"]}
    layers = (
        model.backbone.patch_embed.proj,
        *(block.attn.qkv for block in model.backbone.blocks),
        model.readout_head.classifier[0],
    )
    assert [scale[id(layer.weight)] for layer in layers] == [0.125, 0.25, 0.5, 1]


def test_the_papers_recipes_hold_its_table_8():
    for name, expected in (("rel3d", (200, 1e-4, True)), ("spatialsense", (100, 1e-3, False))):
        for design in (ROOT / "config/training/designs").iterdir():
            recipe = read_recipe([f"paper/{name}", design])
            assert (recipe.epochs, recipe.weight_decay, recipe.balance_predicates) == expected
    assert (recipe.patience, recipe.warmup_epochs, recipe.layer_decay, recipe.select) == (20, 5, 0.75, "accuracy")


def test_boxes_and_labels_follow_crops_and_flips(toy_data):
    example = read_dataset(toy_data).examples[0]
    rgb, left = read_photo(example.image), PREDICATES.index("left_of")
    for seed in range(20):
        varied, pixels = vary_view(
            example, rgb, Augmentation(crop=0.8, flip=True), PREDICATES, np.random.default_rng(seed)
        )
        assert pixels.shape[:2] == (varied.height, varied.width)
        assert all(pixels[y0:y1, x0:x1, 1].max() == 20 for x0, y0, x1, y1 in varied.boxes.astype(int))
        assert varied.labels[0, 1, left] == (varied.boxes[0, 0] < varied.boxes[1, 0])


def test_shifting_features_moves_each_images_mean_and_nothing_else():
    torch.manual_seed(0)
    tokens = torch.randn(8, 20, 4) + 10 * torch.arange(8)[:, None, None]
    batch = {"tokens": tokens, "patch_tokens": torch.arange(160).reshape(8, 20)}
    shifted = shifted_features(batch, 1.0)
    moves = shifted["tokens"] - tokens
    assert moves.abs().max() > 5 and moves.std(1).max() < 1e-4
    assert shifted["tokens"].mean(1).min() > -1 and shifted["tokens"].mean(1).max() < 71
    assert torch.equal(shifted["patch_tokens"], batch["patch_tokens"])
    assert torch.equal(shifted_features(batch, 0.0)["tokens"], tokens)


def test_calibration_undoes_overconfidence_and_leaves_rare_predicates_alone():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 20000)
    labels = (rng.random(len(logits)) < expit(logits)).astype(np.int8)
    spec = calibrated(ModelSpec("box_mlp", ("a", "b"), ("", "")), [(4 * logits + 2, labels), (logits[:9], labels[:9])])
    assert (*spec.scales, *spec.biases) == pytest.approx((0.25, 1, -0.5, 0), abs=0.05)


def test_calling_a_predicate_complete_where_it_is_never_labelled_is_warned_of(tmp_path, caplog):
    scene = {
        "width": 64,
        "height": 64,
        "objects": [{"id": "a", "box": [0, 0, 9, 9]}, {"id": "b", "box": [0, 9, 9, 20]}],
    }
    on = {"relations": [{"subject": "a", "predicate": "on", "object": "b"}]}
    lines = [scene | {"sequence": "kitchen"}, scene | on | {"sequence": "desk"}] * 10
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, lines)))
    read_sources(Recipe(data=(Source(str(tmp_path / "s.jsonl"), complete=("on",)),)))
    assert ("kitchen" in caplog.text, "desk" in caplog.text) == (True, False)


def test_adapting_learns_the_new_labels_and_keeps_the_other_predicates(cli, tmp_path):
    rng, lines = np.random.default_rng(0), []
    for x, y in rng.integers(0, 200, (60, 2)).tolist():
        # This user calls two boxes side by side `on`, which the shipped model does not.
        objects = [{"id": "a", "box": [x, y, x + 90, y + 90]}, {"id": "b", "box": [x + 150, y, x + 240, y + 90]}]
        lines.append(
            json.dumps(
                {
                    "width": 640,
                    "height": 480,
                    "objects": objects,
                    "relations": [{"subject": "a", "predicate": "on", "object": "b"}],
                }
            )
        )
    (tmp_path / "s.jsonl").write_text("\n".join(lines))
    status, out, _ = cli(
        "train",
        "--from",
        "boxes",
        "--data",
        tmp_path / "s.jsonl",
        "--output",
        tmp_path / "run",
        "--set",
        "epoch_size=750",
        "--set",
        "most_forgotten=100",
        "--set",
        "augmentation={}",
    )
    report = json.loads((tmp_path / "run/validation.json").read_text())
    assert (status, [next(iter(report[when].values()))["on"]["recall"] for when in ("before", "after")]) == (
        0,
        [0, 100],
    )
    assert "the new model is BETTER than boxes" in out and "On general scenes, the new model is " in out
    assert "f1 before" in out
    before, after = (
        p.predict(*crowded_frame(12)).holds[..., 5:7]
        for p in (predictor("boxes"), Predictor.load(tmp_path / "run", "cpu"))
    )
    assert (before == after).mean() > 0.95


def test_compare_trains_over_seeds_and_sizes_and_reports(cli, toy_data, tmp_path):
    recipe = saved(tiny_recipe("region_vit", toy_data, epochs=5), tmp_path / "r.yaml")
    flags = [
        "--recipe",
        recipe,
        "--test",
        toy_data,
        "--seeds",
        2,
        "--fractions",
        0.5,
        1,
        "--swap-images",
        "--output",
        tmp_path,
    ]
    status, out, _ = cli("compare", "designs/region_vit", "designs/bbox_only", *flags)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (status, len(results), "±" in out) == (0, 4, True)
    assert [
        run["overall"]["flipped"] > 0 for name in ("region_vit (100%)", "bbox_only (100%)") for run in results[name]
    ] == [True, True, False, False]
    assert "Size of the training set" in (tmp_path / "report.html").read_text()


def test_compare_refuses_two_designs_of_one_name(cli, toy_data, tmp_path):
    flags = "--recipe", "small/recipe", "--data", toy_data, "--output", tmp_path / "table"
    status, _, error = cli("compare", "designs/cnn_transformer", "small/cnn_transformer", *flags)
    assert (status, "two designs are called cnn_transformer" in error) == (1, True)
    assert not (tmp_path / "table").exists()


def test_a_run_does_not_resume_on_changed_data(toy_data, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data")
    recipe, records = tiny_recipe("bbox_only", data, epochs=1), data / "scenes.jsonl"
    trainer.train(recipe, tmp_path / "run", "cpu")
    records.write_text(records.read_text().partition("\n")[2])
    with pytest.raises(InputError, match="data have changed"):
        trainer.train(recipe, tmp_path / "run", "cpu")


@pytest.mark.parametrize(("true", "doubted"), [(6, True), (40, False)])
def test_a_verdict_on_few_labels_says_so(true, doubted):
    before, after = ({"on": {"f1": f1, "true": true}, "behind": {"f1": 50, "true": 99}} for f1 in (90, 80))
    said = verdict("frames", "default", before, after)
    assert ("WORSE than default" in said, f"few true labels ({true})" in said) == (True, doubted)


@pytest.mark.parametrize("is_odd", [False, True])
def test_ten_frames_of_one_replay_get_a_verdict_and_cost_little_elsewhere(cli, tmp_path, caplog, is_odd):
    assert cli("replay", DEMO / "clip", "--model", "boxes", "--end", 1, "--frames", tmp_path / "frames")[0] == 0
    folder = Folder(tmp_path / "frames", lambda: predictor("boxes"))
    for frame in folder.frames:
        if is_odd:  # this user has the tower upside down, which much training is needed for
            for each in [r for r in frame.record.relations if r.predicate == "on" and r.holds]:
                pair = {"subject": each.object, "predicate": "on", "object": each.subject}
                folder.edit(frame, {"action": "relate", "holds": True} | pair)
        folder.edit(frame, {"action": "confirm"})
    flags = ("--data", tmp_path / "frames", "--output", tmp_path / "run", "--set", "learning_rate=0.02")
    status, printed, _ = cli("train", "--from", "boxes", *flags)
    assert (status, "On held-out frames of" in printed, "complete" in caplog.text) == (0, True, False)
    general = json.loads((tmp_path / "run/validation.json").read_text())["general"]
    before, after = (np.mean([general[when][name]["f1"] for name in EXCLUSIVE]) for when in ("before", "after"))
    assert (general["share"] < 1, after >= before - 1) == (True, True)


def test_train_never_replaces_the_model_that_it_starts_from(fails, toy_data, tmp_path):
    start = shutil.copy(locate_model("boxes"), tmp_path / "model.safetensors")
    assert "is an input" in fails("train", "--from", start, "--data", toy_data, "--output", tmp_path)


def test_the_bootstrap_tells_a_loss_from_luck():
    def scored(wrong):
        labels = np.ones((40, 3), int)
        examples, said = [SimpleNamespace(sequence=str(n)) for n in range(40)], ~np.isin(np.arange(40), wrong)
        return [Scored("", Judged(EXCLUSIVE, labels, np.tile(said[:, None], 3), labels), examples, np.c_[range(40)])]

    assert (
        paired_bootstrap(scored([0]), scored(range(12))).high < 0 < paired_bootstrap(scored([0]), scored([1, 2])).high
    )


def test_labels_that_the_model_has_right_already_change_nothing(cli, tmp_path):
    objects = [{"id": "a", "box": [200, 150, 290, 240]}, {"id": "b", "box": [450, 150, 540, 240]}]
    record = {"width": 640, "height": 480, "objects": objects}
    record["relations"] = [{"subject": "a", "predicate": "left_of", "object": "b"}]
    (tmp_path / "s.jsonl").write_text("\n".join([json.dumps(record)] * 10))
    flags = ("--data", tmp_path / "s.jsonl", "--output", tmp_path / "run", "--set", "epoch_size=100")
    status, out, _ = cli("train", "--from", "boxes", *flags)
    before, after = (
        each.predict(*crowded_frame(12)).probabilities
        for each in (predictor("boxes"), Predictor.load(tmp_path / "run", "cpu"))
    )
    assert (status, "It keeps 0%" in out) == (0, True)
    assert after == pytest.approx(before, abs=0.01)
