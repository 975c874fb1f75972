"""From photos or a recording to the user's own problem, with the likeliest state in it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ..chain import Chain, Models
from ..config import Config
from ..core.names import plain_label
from ..core.predicates import UNKNOWN
from ..facts.model import CLEAR, TRUE
from ..hindsight.photos import likeliest_states, sightings_in
from ..io.photos import read_photo
from ..io.rotation import upright_objects
from ..models.runtimes.hardware import usable_cores
from ..planning.mapping import Atom
from ..planning.task import Task
from ..seeing.detector import Detector
from ..seeing.examples import shown_labels
from .replay.player import Player, Selection
from .replay.sources import open_source

_MIN_CONFIDENCE = 0.4  # Of a thing in one photo. It is weighed by its confidence, so a doubtful one does little harm.


@dataclass(frozen=True)
class Grounding:
    truths: dict[Atom, bool]
    doubtful: list[Atom]
    unseen: list[str]  # The problem's objects that were not found.


def ground_photos(photos: Sequence[Path], task: Task, config: Config) -> Grounding:
    shown = {plain_label(label): label for label in shown_labels(config.detector.examples)}
    labels = {name: shown.get(plain_label(name), label) for name, label in task.labels.items()}
    settings = replace(config.detector, classes=(), present=tuple(labels.values()), min_confidence=_MIN_CONFIDENCE)
    # A core for each photo does more than all cores for one after the other.
    cores = settings.threads or usable_cores()
    workers = min(cores, len(photos))
    models = Models(replace(config, detector=replace(settings, threads=cores // workers)))
    detector, pictures = Detector(settings, models=models.detector), list(map(read_photo, photos))
    with ThreadPoolExecutor(workers if detector.device == "cpu" else 1) as pool:
        things = list(pool.map(detector.detect_once, pictures))
    found = [upright_objects(rgb, own, settings.rotation) for rgb, own in zip(pictures, things, strict=True)]
    views = sightings_in(found, labels, models.predictor)
    best, *others = map(task.atoms, likeliest_states(views, labels, _builds_towers(task)))
    unseen = [name for row, name in enumerate(labels) if not any(view.things[row] for view in views)]
    doubtful = [
        atom
        for atom, truth in best.items()
        if truth == UNKNOWN or any(other[atom] != truth for other in others) or (truth == TRUE and {*atom} & {*unseen})
    ]
    return Grounding({atom: truth == TRUE for atom, truth in best.items() if truth != UNKNOWN}, doubtful, unseen)


def ground_recording(path: Path, fps: float, task: Task, config: Config, selection: Selection) -> Grounding:
    """The state at its end. What is unknown by then is as it last was."""
    chain, truths = Chain(config), dict[Atom, bool]()
    with open_source(path, fps) as source:
        player = Player(source, config, selection, chain=chain)
        for step in player.steps_with_hindsight():
            if step.changes or step.events:
                atoms = task.atoms(chain.knowledge.board.outline)
                truths |= {atom: truth == TRUE for atom, truth in atoms.items() if truth != UNKNOWN}
    atoms = task.atoms(chain.knowledge.board.outline)
    truths |= {atom: truth == TRUE for atom, truth in atoms.items() if truth != UNKNOWN}
    unseen = [name for name in task.labels if name not in chain.knowledge.names]
    return Grounding(truths, [atom for atom, truth in atoms.items() if truth == UNKNOWN], unseen)


def _builds_towers(task: Task) -> bool:
    """Whether the domain puts a thing only on one that is clear."""
    ours = {meaning.ours: name for name, meaning in task.meanings.items()}
    for action in task.pddl.actions.values():
        for effect in (effect for effect in action.effects if effect[0] == ours.get("on")):
            support = effect[1 + task.meanings[ours["on"]].things[1]]
            if ("not", (ours.get(CLEAR), support)) in action.effects and repr((ours[CLEAR], support)) in repr(
                action.precondition
            ):
                return True
    return False
