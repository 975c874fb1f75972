"""Fit the naming networks, into WORK/naming.safetensors. It takes half an hour on one core, and resumes.

It renders some scenes, and so needs sweethome3d-furniture.
"""

import argparse
import json
import subprocess
from pathlib import Path

from spatial_relations_ros.lab.naming.recipe import NamingRecipe

ROOT = Path(__file__).resolve().parents[1]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="the images that data/real-train/scenes.jsonl names")
    parser.add_argument("work", type=Path)
    parser.add_argument("--threads", type=int, default=0)
    options = parser.parse_args()
    commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=ROOT, text=True).strip()
    recipe = NamingRecipe(ROOT / "data", options.images, options.work, options.threads)
    recipe.run()
    recipe.save(options.work / "naming.safetensors", commit)
    print(json.dumps(recipe.scores))
