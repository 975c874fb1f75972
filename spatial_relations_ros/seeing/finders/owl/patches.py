"""A frame as the image tower's input."""

import cv2
import numpy as np


def fitted(rgb: np.ndarray, side: int, patch: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The tower's inputs, and the size in the frame's pixels of the square that its boxes are shares of.

    The model was trained on pictures in the corner of a padded square. The padding is left out here, which saves a
    quarter of the work on a 4:3 frame.
    """
    grid, size = side // patch, np.array(rgb.shape[1::-1])
    columns, rows = np.maximum(np.rint(grid * size / size.max()), 1).astype(int).tolist()
    shrinks = size.max() > side
    image = cv2.resize(
        rgb, (columns * patch, rows * patch), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    )
    cells = (grid * np.arange(rows, dtype=np.int64)[:, None] + np.arange(columns)).ravel()
    return {"image": image, "cells": cells}, size * grid / [columns, rows]
