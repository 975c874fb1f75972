"""The pair stage: box geometry, messages between pairs that share an object, and logits."""

import torch
from torch import Tensor, nn

from ...core.predicates import CONVERSE, OVER, columns
from ..spec import ModelSpec

_MIN_SIDE = 0.004


def _squash(values: Tensor) -> Tensor:
    return torch.sign(values) * torch.log(1 + 2 * values.abs())


def box_features(boxes: Tensor, aspect: Tensor) -> tuple[Tensor, Tensor]:
    """(B, N, 12) for objects and (B, N, N, 32) for pairs."""
    at_edge = (1 - torch.cat([boxes[..., :2], 1 - boxes[..., 2:]], -1) * 50).clamp(min=0)
    ones = torch.ones_like(aspect)
    boxes = (boxes - 0.5) * torch.stack([aspect, ones, aspect, ones], -1)[:, None]
    size = (boxes[..., 2:] - boxes[..., :2]).clamp(min=_MIN_SIDE)
    log_size = size.log()
    single = [2 * boxes, log_size / 2 + 1, log_size[..., :1] - log_size[..., 1:], size.sum(-1, keepdim=True), at_edge]

    s, o, s_size, o_size = boxes[:, :, None], boxes[:, None], size[:, :, None], size[:, None]
    edges = torch.cat([s - o, s - torch.cat([o[..., 2:], o[..., :2]], -1)], -1)
    offset = (edges[..., :2] + edges[..., 2:4]) / 2
    shared = (torch.minimum(s[..., 2:], o[..., 2:]) - torch.maximum(s[..., :2], o[..., :2])).clamp(min=0)
    of_subject, of_object = shared / s_size, shared / o_size
    paired = [
        _squash(edges / s_size.repeat(1, 1, 1, 4)),
        _squash(edges / o_size.repeat(1, 1, 1, 4)),
        _squash(4 * offset / (s_size + o_size)),
        _squash(5 * edges[..., :4]),
        2 * offset,
        log_size[:, :, None] - log_size[:, None],
        of_subject,
        of_object,
        of_subject[..., :1] * of_subject[..., 1:],
        of_object[..., :1] * of_object[..., 1:],
    ]
    return torch.cat(single, -1), torch.cat(paired, -1)


class _Round(nn.Module):
    """Each pair hears its reverse, and the strongest claims among the pairs of its subject and of its object."""

    def __init__(self, width: int):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.own = nn.Linear(width, width)
        self.reverse = nn.Linear(width, width, bias=False)
        self.message = nn.Linear(width, width // 2)
        self.nodes = nn.Linear(width + width // 2, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, pairs: Tensor, real: Tensor) -> Tensor:
        normed = self.norm(pairs)
        messages = self.message(normed).relu() * real
        as_subject, as_object = messages.max(2).values, messages.max(1).values
        scene = as_subject.max(1, keepdim=True).values.expand_as(as_subject)
        heard = self.nodes(torch.cat([as_subject, as_object, scene], -1))
        width = self.out.in_features
        mixed = self.own(normed) + self.reverse(normed).transpose(1, 2)
        return pairs + self.out((mixed + heard[:, :, None, :width] + heard[:, None, :, width:]).relu())


class PairGraph(nn.Module):
    def __init__(self, spec: ModelSpec, width: int, rounds: int):
        super().__init__()
        self.objects = nn.Sequential(nn.Linear(12, width), nn.ReLU())
        self.words = nn.Embedding(len(spec.vocabulary) + 1, width, padding_idx=0) if spec.vocabulary else None
        if self.words is not None:
            nn.init.zeros_(self.words.weight)  # so that a word that training never shows changes nothing
        self.as_subject, self.as_object = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.geometry = nn.Linear(32, width)
        self.mix = nn.Linear(width, width)
        self.rounds = nn.ModuleList(_Round(width) for _ in range(rounds))
        self.logits = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(spec.predicates)))
        self._meanings = spec.meanings

    def forward(
        self,
        batch: dict[str, Tensor],
        asked: Tensor,
        geometry: tuple[Tensor, Tensor],
        seen_objects: Tensor | float = 0.0,
        seen_pairs: Tensor | float = 0.0,
    ) -> Tensor:
        """To the `box_features`, `seen_objects` (B, N, width) and `seen_pairs` (B, N, N, width) add the pixels'."""
        valid, (single, paired) = batch["valid"], geometry
        objects = self.objects(single) + seen_objects + (0.0 if self.words is None else self.words(batch["words"]))
        ends = self.as_subject(objects)[:, :, None] + self.as_object(objects)[:, None]
        pairs = self.mix((self.geometry(paired) + ends + seen_pairs).relu())
        index = torch.arange(valid.shape[1], device=valid.device)
        real = (valid[:, :, None] * valid[:, None] * (index[:, None] != index).to(valid.dtype))[..., None]
        for exchange in self.rounds:
            pairs = exchange(pairs, real)
        return self._tied(self.logits(pairs).float())[asked[:, 0], asked[:, 1], asked[:, 2]]

    def _tied(self, logits: Tensor) -> Tensor:
        """Make converses agree by construction."""
        column, reverse = columns(self._meanings), logits.transpose(1, 2)
        planes = []
        for index, meaning in enumerate(self._meanings):
            plane = logits[..., index]
            if CONVERSE.get(meaning) in column:
                plane = (plane + reverse[..., column[CONVERSE[meaning]]]) / 2
            elif meaning == "under" and all(name in column for name in OVER):
                # Detached: labels for `under` only repeat those for `on` and `above`.
                plane = torch.maximum(*(reverse[..., column[name]].detach() for name in OVER))
            planes.append(plane)
        return torch.stack(planes, -1)
