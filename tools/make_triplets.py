"""Draw balanced single triplets from scene records, and write them in Rel3D's layout, for the paper's protocol."""

import argparse
import json
from pathlib import Path

from spatial_relations_ros.apps.scoring.examples import Dataset, split
from spatial_relations_ros.core.predicates import EXCLUSIVE, PREDICATES
from spatial_relations_ros.lab.datasets.readers import read_dataset
from spatial_relations_ros.lab.evaluation.vlm_questions import balanced_questions


def triplets(examples: list, count: int) -> list[dict]:
    rows = []
    for item in balanced_questions(Dataset(PREDICATES, PREDICATES, examples), EXCLUSIVE, count):
        example, (*ends, column) = item.example, item.cell
        row = {"rgb": str(item.image.resolve()), "width": example.width, "height": example.height}
        for role, index in zip(("subject", "object"), ends, strict=True):
            x0, y0, x1, y1 = example.boxes[index].tolist()
            row[role] = {
                "name": example.names[index],
                "bbox": {"left": x0, "top": y0, "width": x1 - x0, "height": y1 - y0},
            }
        rows.append(row | {"predicate": PREDICATES[column], "label": item.truth})
    return rows


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("training_data", type=Path)
parser.add_argument("test_data", type=Path)
parser.add_argument("output", type=Path)
parser.add_argument("--counts", nargs=3, type=int, default=[1200, 120, 540], metavar=("TRAIN", "VALID", "TEST"))
options = parser.parse_args()
parts = (*split(read_dataset(options.training_data).examples, 0.15), read_dataset(options.test_data).examples)
splits = dict(zip(("train", "valid", "test"), map(triplets, parts, options.counts), strict=True))
options.output.write_text(json.dumps({"predicates": EXCLUSIVE, **splits}))
