"""Where a pair model looks."""

import cv2
import numpy as np

from .overlay import contact_sheet

_SIDE, _TITLE = 280, 20


def draw_attention(rgb: np.ndarray, boxes: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """A row for the subject and one for the object: its box, then its (3, rows, columns) attention maps."""
    picture, tiles = cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), []
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)  # so that all colour is heat
    for role, box, own_maps in zip(
        ("subject", "object"), boxes * _SIDE / np.tile(rgb.shape[1::-1], 2), maps, strict=True
    ):
        x0, y0, x1, y1 = box.round().astype(int).tolist()
        tiles.append(_titled(cv2.rectangle(picture.copy(), (x0, y0), (x1, y1), (255, 40, 40), 2), role))
        for target, weights in zip(("image", "subject", "object"), own_maps, strict=True):
            levels = cv2.resize((255 * weights / max(weights.max(), 1e-12)).astype(np.uint8), (_SIDE, _SIDE))
            heat = cv2.addWeighted(grey, 0.4, cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1].copy(), 0.6, 0)
            tiles.append(_titled(heat, f"to the {target}: {weights.sum():.0%}"))
    return contact_sheet(tiles, 4, (_SIDE, _SIDE + _TITLE))


def _titled(tile: np.ndarray, title: str) -> np.ndarray:
    tile = np.pad(tile, ((_TITLE, 0), (0, 0), (0, 0)))
    return cv2.putText(tile, title, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
