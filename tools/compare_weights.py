"""Compare new weights with old ones on real labelled sets, pooled. It fails if the bootstrap shows a loss."""

import argparse
import sys
from pathlib import Path

from spatial_relations_ros import Predictor
from spatial_relations_ros.apps.scoring.matching import score_model
from spatial_relations_ros.lab.datasets.readers import read_dataset
from spatial_relations_ros.lab.evaluation.bootstrap import paired_bootstrap

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("old")
parser.add_argument("new")
parser.add_argument("data", type=Path, nargs="+", help="sets in which every `on` is labelled")
options = parser.parse_args()
sets = [read_dataset(path, None, ["on"]) for path in options.data]
models = [Predictor.load(name) for name in (options.old, options.new)]
result = paired_bootstrap(*([score_model("scoring", model, each) for each in sets] for model in models))
print(f"Mean F1 {result.old:.1f} before, {result.new:.1f} now. The gain is {result.low:.1f} to {result.high:.1f}.")
sys.exit(result.high < 0)
