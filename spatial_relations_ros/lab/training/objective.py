"""The masked loss, and the optimiser that minimises it."""

import copy
import re
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.errors import InputError
from ...core.geometry.boxes import looks_stacked
from ...core.predicates import UNKNOWN, columns
from ...core.scene import MAX_OBJECTS
from ...core.settings import suggestion
from ...models.base import Batch, RelationModel
from .recipe import Recipe
from .setup import Feed


class Objective:
    def __init__(self, recipe: Recipe, model: RelationModel, feeds: Sequence[Feed], device: torch.device):
        predicates = model.spec.predicates
        for name in recipe.predicate_weights.keys() - set(predicates):
            raise InputError(f"predicate_weights names {name!r}{suggestion(name, predicates)}")
        weights = np.array([recipe.predicate_weights.get(name, 1.0) for name in predicates])
        if recipe.balance_predicates:
            counts = np.sum(
                [(e.labels != UNKNOWN).sum((0, 1)) for feed in feeds for e in feed.training.examples], axis=0
            )
            weights *= counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=device)
        self._keep, self._lifted_weight = recipe.keep, recipe.lifted_weight
        self._lined_up_weight = recipe.lined_up_weight
        self._columns = columns(model.spec.meanings)
        self._teacher = copy.deepcopy(model).eval() if recipe.keep else None

    def __call__(self, logits: Tensor, labels: Tensor, batch: Batch, pairs: Tensor) -> Tensor:
        known = labels != UNKNOWN
        targets, weights = labels.float().clamp(min=0), known.float()
        if self._teacher is not None:
            with torch.no_grad():
                targets = torch.where(known, targets, self._teacher(batch, pairs).float().sigmoid())
            weights = torch.where(known, 1.0, self._keep)
        if self._lifted_weight != 1:
            weights = weights * torch.where(self._is_lifted(labels, pairs), self._lifted_weight, 1.0)[:, None]
        if self._lined_up_weight != 1 and {"on", "behind"} <= self._columns.keys():
            on, behind = (labels[:, self._columns[name]] for name in ("on", "behind"))
            subjects, others = (batch["boxes"][pairs[:, 0], pairs[:, end]] for end in (1, 2))
            is_lined_up = (on == 0) & (behind == 1) & looks_stacked(subjects, others)
            weights = weights * torch.where(is_lined_up, self._lined_up_weight, 1.0)[:, None]
        losses = functional.binary_cross_entropy_with_logits(logits.float(), targets, reduction="none")
        return (losses * weights * self._weights).sum() / weights.sum().clamp(min=1)

    def _is_lifted(self, labels: Tensor, pairs: Tensor) -> Tensor:
        """For each pair, whether its subject is above something and rests on nothing."""
        subjects = pairs[:, 0] * MAX_OBJECTS + pairs[:, 1]

        def has(*names: str) -> Tensor:
            planes = [self._columns[name] for name in names if name in self._columns]
            return torch.isin(subjects, subjects[(labels[:, planes] == 1).any(1)])

        return has("above") & ~has("on", "in")


def make_optimiser(recipe: Recipe, model: RelationModel) -> torch.optim.AdamW:
    """Each group carries `lr_scale`, which timm's schedules apply."""
    depth = len(getattr(getattr(model, "backbone", None), "blocks", ()))
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            block = re.match(r"backbone\.blocks\.(\d+)\.", name)
            embedding = re.match(r"backbone\.(patch_embed|pos_embed|cls_token)", name)
            below_top = depth - int(block[1]) if block else depth + 1 if embedding else 0
            decay = recipe.weight_decay if parameter.ndim > 1 and not name.endswith(("_token", "_embed")) else 0.0
            groups.setdefault((recipe.layer_decay**below_top, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": params, "lr_scale": scale, "weight_decay": decay} for (scale, decay), params in groups.items()],
        lr=recipe.learning_rate,
        foreach=True,
    )
