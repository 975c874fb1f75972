"""A model's outputs on the held-out examples."""

from collections.abc import Sequence

import numpy as np
import torch

from ...apps.scoring.metrics import Judged
from ...models.base import RelationModel
from ...models.spec import ModelSpec
from .samples import collate
from .setup import Feed

Outputs = tuple[np.ndarray, np.ndarray]  # logits and labels, each (pairs, P)


@torch.no_grad()
def validation_outputs(model: RelationModel, feed: Feed, device: torch.device, batch_size: int) -> Outputs:
    model.eval()
    rng, count = np.random.default_rng(0), len(feed.validation.examples)
    parts: list[Outputs] = [(np.zeros((0, len(model.spec.predicates))),) * 2]
    for start in range(0, count, batch_size):
        batch, pairs, labels = collate(
            [feed.validation.draw(i, rng) for i in range(start, min(start + batch_size, count))]
        )
        logits = model({name: tensor.to(device) for name, tensor in batch.items()}, pairs.to(device))
        parts.append((logits.float().cpu().numpy(), labels.numpy()))
    return joined(parts)


def joined(parts: Sequence[Outputs]) -> Outputs:
    return np.concatenate([logits for logits, _ in parts]), np.concatenate([labels for _, labels in parts])


def judged(spec: ModelSpec, outputs: Outputs) -> Judged:
    probabilities = spec.probabilities(outputs[0])
    return Judged(spec.predicates, probabilities, probabilities >= spec.threshold_array(), outputs[1])


def calibration_evidence(spec: ModelSpec, feeds: Sequence[Feed], outputs: Sequence[Outputs]) -> list[Outputs]:
    evidence = []
    for column, name in enumerate(spec.predicates):
        chosen = [part for feed, part in zip(feeds, outputs, strict=True) if name in feed.source.calibrates]
        logits, labels = joined(chosen or outputs)
        evidence.append((logits[:, column], labels[:, column]))
    return evidence
