"""Fit the weights of the judge's cues to labelled rollouts, and print how well they do on rigs that were left out.

Each folder is one rig's. Its set.json has a `goal`, and `episodes`, each with a video's `file` and its `outcome`.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

from tqdm import tqdm

from spatial_relations_ros.apps.judge.episodes import Episode
from spatial_relations_ros.apps.judge.jobs import Job, jobs_for
from spatial_relations_ros.apps.judge.judging import first_pass
from spatial_relations_ros.apps.replay.player import Selection
from spatial_relations_ros.config import read_config
from spatial_relations_ros.core.files import read_json, shipped
from spatial_relations_ros.hindsight.weighing import WEIGHTS_FILE
from spatial_relations_ros.lab.judge_fit import Rollout, figures, fit, left_out_chances

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("store", type=Path, help="a folder for the models' answers")
parser.add_argument("rigs", type=Path, nargs="+")
parser.add_argument("--output", type=Path, default=shipped(WEIGHTS_FILE))
options = parser.parse_args()

config, rollouts = replace(read_config(None), store=options.store), []
for rig in tqdm(options.rigs, "judging", unit="rig", disable=None):
    about = read_json(rig / "set.json")
    for labelled in (each for each in about["episodes"] if each["outcome"] in ("success", "failure")):
        episode, goal = Episode.at(rig / labelled["file"]), labelled.get("goal", about["goal"])
        (job,), _ = jobs_for([episode], [goal], {}, Job(episode, (), config, Selection(), 10.0))
        hindsight = first_pass(job)[0]
        hindsight.verdict(goal)
        cues = [placing.cues for placing in hindsight.placings if placing.cues]
        rollouts += [Rollout(rig.name, each, labelled["outcome"] == "success") for each in cues]
scores = figures(rollouts, left_out_chances(rollouts))
about = {"version": 1, "rollouts": len(rollouts), "rigs": len(options.rigs), "with_the_rig_left_out": scores}
options.output.write_text(json.dumps(about | asdict(fit(rollouts)), indent=1) + "\n")
print(json.dumps(scores))
