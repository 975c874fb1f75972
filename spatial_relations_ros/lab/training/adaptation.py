"""Whether adapting a model did more good than harm."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ...apps.scoring.metrics import Scores, mean_of, scores_by_predicate
from ...core.files import shipped
from ...core.predicates import EXCLUSIVE, UNKNOWN
from ...models.base import RelationModel
from ...models.weights import learned_state
from .recipe import Recipe, Source
from .samples import UNCHANGED
from .setup import make_feeds, read_sources
from .validate import judged, validation_outputs

_SHARES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.25, 0.1, 0.0)  # of what training changed
_SPARE = 2  # times the share that just mends the taught frames, so that frames like them are mended too
_NOISE = 1.5  # points of F1, on sets this small
_ENOUGH_LABELS = 30  # with fewer, one changed answer moves F1 by more than that
Table = Mapping[str, Scores]  # by predicate


class Start:
    """The weights before training. A model part of the way back to them forgets less (WiSE-FT, Wortsman et al.)."""

    def __init__(self, model: RelationModel):
        self._model, self._weights = model, self._copy_of(model)

    def blender(self) -> Callable[[float], None]:
        """Gives a function that keeps a share of the change from the start to the weights as they are now."""
        trained = self._copy_of(self._model)

        def keep(share: float) -> None:
            blend = {name: self._weights[name].lerp(value, share) for name, value in trained.items()}
            self._model.load_state_dict(blend, strict=False)

        return keep

    @staticmethod
    def _copy_of(model: RelationModel) -> dict[str, torch.Tensor]:
        return {name: value.clone() for name, value in learned_state(model).items() if value.is_floating_point()}


class GeneralScenes:
    """The bundled simulated scenes, which show whether a model has forgotten what lies outside the user's rig."""

    def __init__(self, recipe: Recipe, model: RelationModel, device: torch.device, cache: Path):
        """`model` is as it was before training."""
        self._model, self._device, self._allowed = model, device, recipe.most_forgotten
        only = replace(recipe, data=(Source(str(shipped("resource/general")), held_out=0.99),), epochs=0, keep=0)
        (self._feed,) = make_feeds(only, read_sources(only), model, device, cache)
        plain = replace(recipe, data=tuple(replace(each, views=1) for each in recipe.data), augmentation=UNCHANGED)
        taught = make_feeds(plain, read_sources(plain), model, device, cache) if self._allowed < 100 else []
        self._taught = [replace(feed, validation=feed.training) for feed in taught]
        self._before = self._scores()

    def limit_forgetting(self, keep: Callable[[float], None]) -> dict[str, Any]:
        """Move the weights back towards their start until little enough is lost."""
        # The general scenes miss some of the loss on real ones. So what mends none of the user's labels is not kept.
        needed, least_errors = 1.0, self._errors()
        for share in reversed(_SHARES[1:]) if self._taught else ():
            keep(share)
            if self._errors() <= least_errors:
                needed = _SPARE * share
                break
        for share in (share for share in _SHARES if share <= needed):
            keep(share)
            if _mean_f1(after := self._scores()) >= _mean_f1(self._before) - self._allowed:
                break
        return {"before": self._before, "after": after, "share": share}

    def _errors(self) -> int:
        """On the frames that were taught."""
        outputs = (validation_outputs(self._model, feed, self._device, batch_size=8) for feed in self._taught)
        pairs = (judged(self._model.spec, each) for each in outputs)
        return sum(int(((each.labels != UNKNOWN) & (each.said != each.labels)).sum()) for each in pairs)

    def _scores(self) -> Table:
        outputs = validation_outputs(self._model, self._feed, self._device, batch_size=8)
        return scores_by_predicate(judged(self._model.spec, outputs))


def _mean_f1(table: Table) -> float:
    return mean_of(table[name]["f1"] for name in EXCLUSIVE if name in table) or 0.0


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
