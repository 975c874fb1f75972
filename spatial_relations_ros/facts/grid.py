"""Arrays with a row and a column for each object of the state."""

from collections.abc import Sequence

import numpy as np

Cell = tuple[int, int, int]  # subject, object, predicate


def regrid(cells: np.ndarray, kept: Sequence[int], added: int, blank: float) -> np.ndarray:
    """Keep some objects of an (N, N, P) array, and add blank ones after them."""
    grid = np.full((len(kept) + added, len(kept) + added, cells.shape[2]), blank, cells.dtype)
    grid[: len(kept), : len(kept)] = cells[np.ix_(kept, kept)]
    return grid
