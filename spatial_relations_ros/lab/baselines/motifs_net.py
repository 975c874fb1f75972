"""MotifsNet (Zellers et al., 2018): LSTMs give each object its context, and the union box gates the pair."""

import torch
from torch import Tensor, nn

from ...models.paper.pairwise import region_tokens, union_of
from ...models.spec import ModelSpec
from .named_pairs import Entities, NamedPairModel, dense


class MotifsNet(NamedPairModel):
    def __init__(self, spec: ModelSpec, hidden: int = 256, roi_size: int = 3, word_size: int = 0):
        super().__init__(spec, word_size)
        self._roi_size, self.entities = roi_size, Entities(self.width, word_size, hidden, roi_size)
        self.object_context = nn.LSTM(hidden, hidden // 2, batch_first=True, bidirectional=True)
        self.edge_context = nn.LSTM(hidden + word_size, hidden // 2, batch_first=True, bidirectional=True)
        self.roles, self.union = (
            nn.ModuleList(dense(hidden, hidden) for _ in range(2)),
            dense(self.width * roi_size**2, hidden),
        )
        self.scores = nn.Linear(hidden, len(spec.predicates))
        # Stands for the original's table of how often each predicate joins two classes.
        self.prior = nn.Linear(2 * word_size + 1, len(spec.predicates), bias=False)

    def relate_named(self, images: Tensor, context: Tensor, boxes: Tensor, words: Tensor) -> Tensor:
        objects = self.object_context(self.entities(images, context, boxes, words))[0]
        subject, other = self.edge_context(torch.cat([objects, words], -1))[0].unbind(1)
        union = self.union(region_tokens(context, union_of(*boxes.unbind(1)), images, self._roi_size).flatten(1))
        prior = self.prior(nn.functional.pad(words.flatten(1), (0, 1), value=1.0))
        return self.scores(self.roles[0](subject) * self.roles[1](other) * union) + prior
