"""Fitting one small network, and scoring it on data that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from ...labels.weights import Network

FOLDS = 4


@dataclass(frozen=True)
class Fit:
    hidden: int
    steps: int
    decay: float
    dropout: float = 0.0
    members: int = 1  # networks whose logits are averaged, which is again one network
    batch: int = 512


def fit_network(features: np.ndarray, targets: np.ndarray, weights: np.ndarray, fit: Fit) -> Network:
    """Logistic loss. `targets` and `weights` are (rows, outputs)."""
    torch.manual_seed(0)
    mean, spread = features.mean(0), features.std(0) + 1e-4
    inputs, wanted, counts = (torch.tensor(each).float() for each in ((features - mean) / spread, targets, weights))
    hidden = nn.Linear(inputs.shape[1], fit.members * fit.hidden)
    output = nn.Parameter(0.1 * torch.randn(fit.members, fit.hidden, wanted.shape[1]))
    bias = nn.Parameter(torch.logit((wanted * counts).sum(0) / counts.sum(0), 1e-4))
    groups: list[dict[str, Any]] = [
        {"params": [hidden.weight, output]},
        {"params": [hidden.bias, bias], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=fit.decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, fit.steps)
    for rows in torch.randint(len(inputs), (fit.steps, fit.batch)):
        values = hidden(nn.functional.dropout(inputs[rows], fit.dropout)).relu().unflatten(1, (fit.members, -1))
        logits = values.transpose(0, 1) @ output + bias
        loss = nn.functional.binary_cross_entropy_with_logits(logits, wanted[rows].expand_as(logits), counts[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    first, first_bias, second, second_bias = (each.detach().numpy() for each in (*hidden.parameters(), output, bias))
    scaled = (first / spread).T
    return Network(scaled, first_bias - mean @ scaled, second.reshape(-1, len(second_bias)) / fit.members, second_bias)


def fit_with_folds(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray, fit: Fit
) -> tuple[Network, list[Network]]:
    """The network of all rows, and for each fold one that has not seen it."""
    others = [folds != fold for fold in range(FOLDS)]
    blind = [fit_network(features[rows], targets[rows], weights[rows], fit) for rows in others]
    return fit_network(features, targets, weights, fit), blind


def figures(logits: np.ndarray, true: np.ndarray, positives: int) -> dict[str, float]:
    """`positives` also counts what had no row, such as an object that no box was proposed for."""
    hits = np.cumsum(true[np.argsort(-logits)])
    precision, recall = hits / np.arange(1, len(hits) + 1), hits / positives
    return {
        "best_f1": round(100 * float((2 * hits / (np.arange(1, len(hits) + 1) + positives)).max()), 1),
        "recall_at_precision_85": round(100 * float(recall[precision >= 0.85].max(initial=0)), 1),
        "recall_at_most": round(100 * float(recall[-1]), 1),
    }
