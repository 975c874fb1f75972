"""Spending a fixed number of tokens where the objects are.

The image is cut into cells of 2x2 patches. A cell that matters keeps its four tokens. Any other gets one, from the
image at half the resolution.
"""

import numpy as np

from .spec import Preprocessing

_SURROUNDINGS = 0.3  # of a box's size, on each side: as far as the heads look


def token_plan(boxes: np.ndarray, window: np.ndarray, setup: Preprocessing) -> dict[str, np.ndarray]:
    """`token_sources` indexes the patches followed by the cells; `patch_tokens` gives each patch's token."""
    columns, rows = (side // (2 * setup.patch) for side in setup.size)
    shares = (boxes - np.tile(window[:2], 2)) / np.tile(window[2:] - window[:2], 2)
    cells = rows * columns
    coarse = np.argsort(_need_for_detail(shares, rows, columns), kind="stable")[: round(setup.coarse * cells)]
    cell_of_patch = np.arange(cells).reshape(rows, columns).repeat(2, 0).repeat(2, 1).ravel()
    source_of_patch = np.where(np.isin(cell_of_patch, coarse), 4 * cells + cell_of_patch, np.arange(4 * cells))
    sources, tokens = np.unique(source_of_patch, return_inverse=True)
    return {"token_sources": sources.astype(np.int64), "patch_tokens": tokens.astype(np.int64)}


def _need_for_detail(boxes: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Each object shares one vote among the cells around it, so a cup outbids the table that it stands on."""
    margin = _SURROUNDINGS * (boxes[:, 2:] - boxes[:, :2]) + 0.01
    low, high = boxes[:, :2] - margin, boxes[:, 2:] + margin
    spans, offsets = [], []
    for axis, count in enumerate((columns, rows)):
        edges = np.linspace(0, 1, count + 1)
        spans.append((np.minimum(high[:, [axis]], edges[1:]) - np.maximum(low[:, [axis]], edges[:-1])).clip(0))
        offsets.append((edges[1:] + edges[:-1] - low[:, [axis]] - high[:, [axis]]) / 2)
    across, down = (span / span.sum(1, keepdims=True).clip(1e-6) for span in spans)
    nearest = np.hypot(offsets[0][:, None], offsets[1][..., None]).min(0)
    return (down.T @ across - 1e-3 * nearest).ravel()
