"""The shipped designs at a size that trains in seconds, and a data set for them."""

import json

import numpy as np

from spatial_relations_ros.io.photos import write_photo
from spatial_relations_ros.lab.training.recipe import read_recipe

TINY_VIT = {"name": "vit_tiny_patch16_224", "arguments": {"embed_dim": 32, "depth": 2, "num_heads": 2, "patch_size": 8}}
TINY_CNN = {"name": "resnet10t", "arguments": {"channels": [8, 8, 16, 32], "stem_width": 8, "output_stride": 8}}
# Each design, and the predicate of the toy data that it should learn.
DESIGNS = dict.fromkeys(
    (
        "relativit",
        "region_vit",
        "cnn_transformer",
        "vit_roi_self",
        "vit_mask_self",
        "cross_attn_vit",
        "scene_relativit",
    ),
    "on",
)
DESIGNS |= {"bbox_only": "left_of", "bbox_language": "in"}
EARLIER_METHODS = ("drnet", "vtranse", "motifs_net", "runet", "vip_cnn", "ppr_fcn")
DESIGNS |= dict.fromkeys(EARLIER_METHODS, "on")


def write_toy_data(folder):
    rng, lines = np.random.default_rng(0), []
    for number in range(120):
        rgb, objects, red = np.full((32, 32, 3), 128, np.uint8), [], rng.random(2) < 0.5
        for index, x in enumerate(rng.permutation([0, 16]).tolist()):
            y = int(rng.integers(0, 17))
            rgb[y : y + 16, x : x + 16] = (230, 20, 20) if red[index] else (20, 20, 230)
            objects.append(
                {"id": str(index), "label": str(rng.choice(["car key", "bowl"])), "box": [x, y, x + 16, y + 16]}
            )
        relations = [
            {"subject": str(s), "predicate": name, "object": str(1 - s), "holds": bool(holds)}
            for s in (0, 1)
            for name, holds in (
                ("on", red[s]),
                ("left_of", objects[s]["box"][0] == 0),
                ("in", objects[s]["label"] != "bowl"),
            )
        ]
        write_photo(folder / f"{number}.png", rgb)
        lines.append(json.dumps({"image": f"{number}.png", "objects": objects, "relations": relations}))
    (folder / "scenes.jsonl").write_text("\n".join(lines))
    (folder / "glove.txt").write_text("the 0 0 1\nkey 1 0 0\nbowl 0 1 0\n")
    return folder


def tiny_overrides(design, data):
    overrides = {
        "data": [{"path": str(data), "held_out": 0.25}],
        "epochs": 8,
        "batch_size": 16,
        "learning_rate": 0.003,
        "calibrate": False,
    }
    if design == "bbox_language":
        return overrides | {"glove": str(data / "glove.txt")}
    if design == "bbox_only":
        return overrides
    return overrides | {
        "glove": "random" if design in EARLIER_METHODS[:4] else "",
        "backbone": TINY_CNN if design in ("cnn_transformer", *EARLIER_METHODS) else TINY_VIT,
        "preprocessing": {"size": [32, 32]},
    }


def tiny_recipe(design, data, **changes):
    return read_recipe([f"designs/{design}"], tiny_overrides(design, data) | changes)
