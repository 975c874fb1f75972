"""A frame as the image tower's input."""

import numpy as np

from ...towers.windows import Windows


def fitted(rgb: np.ndarray, side: int, patch: int) -> tuple[Windows, np.ndarray, np.ndarray]:
    """The tower's image and cells, and the size in the frame's pixels of the square that its boxes are shares of.

    The model was trained on pictures in the corner of a padded square. The padding is left out here, which saves a
    quarter of the work on a 4:3 frame.
    """
    grid, size = side // patch, np.array(rgb.shape[1::-1])
    columns, rows = np.maximum(np.rint(grid * size / size.max()), 1).astype(int).tolist()
    image = Windows("image", rgb, np.array([0, 0, *size]), (columns * patch, rows * patch))
    cells = (grid * np.arange(rows, dtype=np.int64)[:, None] + np.arange(columns)).ravel()
    return image, cells, size * grid / [columns, rows]
