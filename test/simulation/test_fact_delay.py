"""The delay that tracking, naming and gathering evidence add, apart from the model's own mistakes."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from helpers import predictor

from spatial_relations_ros.apps.scoring.examples import labels_of
from spatial_relations_ros.apps.scoring.matching import match_boxes
from spatial_relations_ros.apps.scoring.steadiness import Steadiness
from spatial_relations_ros.core.predicates import PREDICATES, UNKNOWN
from spatial_relations_ros.core.scene import SECOND, Prediction, boxes_of
from spatial_relations_ros.facts.model import FactSettings
from spatial_relations_ros.knowledge import Knowledge
from spatial_relations_ros.lab.simulation.workcell import clip
from spatial_relations_ros.seeing.pipeline import Pipeline, RelationSettings, Shot


def followed(seed, frames):
    """Each frame's decisions are its labels; where those are open, the last known ones."""
    pipeline = Pipeline(predictor("boxes"), RelationSettings(skip_unchanged=False))
    state, steadiness, names, last = Knowledge(FactSettings()), Steadiness(), {}, {}
    for number, shot in enumerate(clip(seed, frames)):
        ids, labels = [item.id for item in shot.truth.objects], labels_of(shot.truth, PREDICATES, PREDICATES)
        pairs = {(ids[s], ids[o]): labels[s, o] for s, o in permutations(range(len(ids)), 2)}
        last |= {pair: np.where(row == UNKNOWN, last.get(pair, 0), row) for pair, row in pairs.items()}
        stamp = number * SECOND // 10
        view = pipeline.relate(Shot(shot.rgb, shot.detections, stamp, "camera")).view
        seen, boxes = view.objects, boxes_of(view.objects)
        true_id = {found: ids[index] for index, found in match_boxes(boxes_of(shot.truth.objects), boxes).items()}
        holds = np.zeros((len(seen), len(seen), len(PREDICATES)), bool)
        for s, o in permutations(true_id, 2):
            holds[s, o] = last[true_id[s], true_id[o]]
        prediction = Prediction(PREDICATES, PREDICATES, np.full(len(PREDICATES), 0.5), 0.1 + 0.8 * holds, holds)
        state.take(replace(view, prediction=prediction))

        names |= {true_id[found]: name for found in true_id if (name := state.name_of(seen[found].id))}
        truths = state.board.outline.truths
        steadiness.keep_only(pairs)
        for pair, row in pairs.items():
            if names.keys() >= set(pair):
                s, o = (state.names.index(names[name]) for name in pair)
                steadiness.observe(pair, number / 10, truths[s, o, : len(PREDICATES)], row)
    return steadiness


def test_right_decisions_become_facts_within_a_second():
    steadiness = followed(2, 100)
    assert len(steadiness.delays) > 30
    assert max(steadiness.delays) <= 1
    assert len(steadiness.delays) + steadiness.cut_short(1) == steadiness.true_changes
