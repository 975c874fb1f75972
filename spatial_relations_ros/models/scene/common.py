"""What all heads read and none learns, worked out once: where the boxes lie, and which patches show which object."""

from functools import partial

import torch
from torch import Tensor, nn

from ..base import Batch
from ..branches import side_by_side
from ..spec import Preprocessing
from .pair_graph import box_features
from .regions import cell_weights, coverage, own_parts, ownership, within

_CELL_EDGES = (-0.3, 0.0, 1 / 3, 2 / 3, 1.0, 1.3)
CELLS = (len(_CELL_EDGES) - 1) ** 2


class CommonFeatures(nn.Module):
    edges: Tensor

    def __init__(self, setup: Preprocessing, patch: int):
        super().__init__()
        self.register_buffer("edges", torch.tensor(_CELL_EDGES), persistent=False)
        self.grid, self.zoom_side = (setup.size[1] // patch, setup.size[0] // patch), setup.zoom_size // patch
        self._has_zooms = bool(setup.zooms)

    def of_boxes(self, batch: Batch) -> Batch:
        """These need no pixels, so a GPU gets them ready while the backbone runs."""
        single, paired = box_features(batch["boxes"], batch["aspect"])
        boxes = within(batch["boxes"], batch["window"])
        down, across = cell_weights(boxes, self.edges, *self.grid)
        covered = coverage(boxes, *self.grid) * batch["valid"][..., None]
        features = {"single": single, "paired": paired, "down": down, "across": across}
        features |= {"covered": covered, "own": own_parts(boxes, covered)}
        if self._has_zooms:
            boxes = within(batch["boxes"][batch["zoom_scenes"]], batch["zoom_windows"])
            in_box = coverage(boxes, self.zoom_side, self.zoom_side)
            covered = in_box * batch["valid"][batch["zoom_scenes"]][..., None]
            features |= {"zoom_in_box": in_box, "zoom_covered": covered, "zoom_own": own_parts(boxes, covered)}
        return features

    def of_tokens(self, features: Batch) -> Batch:
        """`features` are the backbone's and those `of_boxes`."""
        last_block = features["tokens"][..., features["tokens"].shape[-1] // 2 :]
        views = [(last_block, features["covered"], features["own"])]
        if self._has_zooms:
            views.append((features["zoom_tokens"], features["zoom_covered"], features["zoom_own"]))
        (likeness, share), *zoomed = side_by_side([partial(ownership, *view) for view in views])
        maps = {"zoom_maps": 2 * torch.stack([features["zoom_in_box"], *zoomed[0]], -1)} if zoomed else {}
        return {"likeness": likeness, "share": share} | maps
