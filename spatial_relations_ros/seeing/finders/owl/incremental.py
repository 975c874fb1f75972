"""Running the image tower only on the patches that changed since a camera's last keyframe.

The others keep their answers, and the new patches attend to their stored keys and values (after Dutson et al., 2023,
Eventful Transformers). While an arm works before a fixed camera, about a quarter of the patches are new.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ....core.geometry.boxes import areas, shared_areas
from ....models.runtimes.onnx_session import Session
from ....models.views import Arrays
from ...change import changed_cells

CONTEXT, NEW_CONTEXT = "context", "new_context"  # the graph's input and output: (layers, keys or values, patches, D)
_CELLS = 4  # along a patch's side, in which its pixels are compared
_LEAST_CELLS = 2  # of those, as one alone may be noise
_STALE_BOX = 0.3  # share of a patch's box that may change before the patch is run again, wherever it lies itself
_MOST_CHANGED = 0.8  # share of the patches beyond which all are run


@dataclass
class PatchMemory:
    """One camera's. For each patch, what it looked like when it was last run, and what the tower said then."""

    small: np.ndarray | None = None
    outputs: Arrays | None = None


class IncrementalTower:
    def __init__(self, session: Session, patch: int, grid: int):
        self._session, self._patch, self._grid, self.device = session, patch, grid, session.device
        layers, parts, _, width = session.input_shapes[CONTEXT]
        self._no_context = np.zeros((layers, parts, 0, width), np.float32)

    def run(self, inputs: Arrays) -> Arrays:
        outputs = self._session.run(inputs | {CONTEXT: self._no_context})
        return {name: value for name, value in outputs.items() if name != NEW_CONTEXT}

    def update(self, inputs: Arrays, memory: PatchMemory) -> Arrays:
        image, cells, patch = inputs["image"], inputs["cells"], self._patch
        rows, columns = image.shape[0] // patch, image.shape[1] // patch
        small = cv2.resize(image, (columns * _CELLS, rows * _CELLS), interpolation=cv2.INTER_AREA)
        stale = self._stale(small, cells, memory)
        if memory.small is None or memory.outputs is None or stale.mean() > _MOST_CHANGED:
            memory.small, memory.outputs = small, self._session.run(inputs | {CONTEXT: self._no_context})
        elif stale.any():
            # The tower takes any picture made of whole patches, so the stale ones go in as one column.
            column = image.reshape(rows, patch, columns, patch, 3).swapaxes(1, 2)[stale].reshape(-1, patch, 3)
            new, context = stale.ravel(), memory.outputs[NEW_CONTEXT]
            outputs = self._session.run({"image": column, "cells": cells[new], CONTEXT: context.compress(~new, 2)})
            context[:, :, new] = outputs.pop(NEW_CONTEXT)
            for name, value in outputs.items():
                memory.outputs[name][new] = value
            np.copyto(memory.small, small, where=stale.repeat(_CELLS, 0).repeat(_CELLS, 1)[..., None])
        return {name: value.copy() for name, value in memory.outputs.items() if name != NEW_CONTEXT}

    def _stale(self, small: np.ndarray, cells: np.ndarray, memory: PatchMemory) -> np.ndarray:
        """(rows, columns): whether a patch has changed, or the thing that it has a box for."""
        shape = small.shape[0] // _CELLS, small.shape[1] // _CELLS
        if memory.small is None or memory.outputs is None or memory.small.shape != small.shape:
            return np.ones(shape, bool)
        counts = changed_cells(memory.small, small).reshape(shape[0], _CELLS, shape[1], _CELLS).sum((1, 3))
        changed = counts >= _LEAST_CELLS
        corners = np.column_stack(np.divmod(cells[changed.ravel()], self._grid)[::-1])
        centres, sizes = np.hsplit(memory.outputs["boxes"] * self._grid, 2)
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
        repainted = shared_areas(boxes, np.hstack([corners, corners + 1])).sum(1)
        return changed | (repainted > _STALE_BOX * areas(boxes)).reshape(shape)
