"""Whether adapting a model did more good than harm."""

from collections.abc import Mapping
from pathlib import Path

from ...apps.scoring.matching import score_model
from ...apps.scoring.metrics import Scores, mean_of, scores_by_predicate
from ...core.files import shipped
from ...core.predicates import EXCLUSIVE
from ...models.locate import locate_model
from ...models.predictor import Predictor
from ...models.runtimes.torch_runtime import TorchRuntime, choose_device
from ...models.weights import load_model
from ..datasets.readers import read_dataset

_NOISE = 1.5  # points of F1, on sets this small
_ENOUGH_LABELS = 30  # with fewer, one changed answer moves F1 by more than that
Table = Mapping[str, Scores]  # by predicate


def general_scores(model: str | Path, device: str) -> Table:
    """On the bundled simulated scenes, which show whether a model has forgotten what lies outside the user's rig."""
    predictor = Predictor(TorchRuntime(load_model(locate_model(model)), choose_device(device), "float32", 0))
    if not set(EXCLUSIVE) & set(predictor.runtime.spec.meanings):
        return {}
    return scores_by_predicate(
        score_model("general scenes", predictor, read_dataset(shipped("resource/general"))).judged
    )


def verdict(frames: str, start: str, before: Table, after: Table) -> str:
    """By the mean F1 of on, in and above, or of whichever predicates have true labels if those have none."""
    labelled = [name for name, row in after.items() if row["true"]]
    names = [name for name in labelled if name in EXCLUSIVE] or labelled
    old, new = (mean_of(table[name]["f1"] for name in names) for table in (before, after))
    if old is None or new is None:
        return f"On {frames}, nothing is labelled true, so it is not known whether the new model is better."
    word = "BETTER than" if new > old + _NOISE else "WORSE than" if new < old - _NOISE else "about the same as"
    said = f"On {frames}, the new model is {word} {start}: F1 {old:.1f} before, {new:.1f} now ({', '.join(names)})."
    true_labels = sum(after[name]["true"] or 0 for name in names)
    if true_labels < _ENOUGH_LABELS:
        return f"{said} That rests on few true labels ({true_labels:.0f}), so `evaluate` both on a second recording."
    return said
