"""What an episode's rows hold: its images, if they are in no video, and when its grippers held something."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import binary_closing, find_objects, label

from ...core.errors import InputError
from ...core.scene import SECOND
from ..photos import check_size, read_photo
from ..videos import Footage, TimedFrame
from .episodes import Take, read_table

_MIN_STALL = 0.15  # The share of its travel by which a gripper stops short of its command, when it holds something.
_MAX_SPEED = 0.3  # Shares of that travel in a second, under which it has stopped.
_MIN_GRASP_S = 0.4
Grasp = tuple[float, float | None]  # From when to when. None is for one that lasts to the end.


def _rows(take: Take, columns: list[str]) -> Any:
    if take.table is None:
        raise InputError(f"episode {take.number} of {take.root} has no table")
    return read_table(take.table, columns=columns, filters=[("episode_index", "=", take.number)])


class TableFootage(Footage):
    """An episode whose camera has the type `image`."""

    def __init__(self, take: Take):
        self._take, self._images = take, _rows(take, [take.camera])[take.camera]
        self.path, self.damage = take.root, []
        self.count, self.seconds = len(self._images), len(self._images) / take.fps

    def frames(self, start_ns: int = 0) -> Iterator[TimedFrame]:
        for number in range(int(start_ns * self._take.fps / SECOND), self.count):
            yield round(number * SECOND / self._take.fps), self._decode(self._images[number].as_py() or {})

    def _decode(self, cell: dict[str, Any]) -> np.ndarray | InputError:
        try:
            if not cell.get("bytes"):
                return read_photo(self._take.root / str(cell.get("path")))
            with Image.open(BytesIO(cell["bytes"])) as image:
                check_size(*image.size)
                return np.asarray(image.convert("RGB"))
        except (InputError, OSError, Image.DecompressionBombError) as error:
            self.damage[:] = [f"{self._take.table} has an image that cannot be read"]
            return InputError(str(error))


def grasps_of(take: Take) -> list[Grasp] | None:
    """None if no gripper's column tells."""
    if not (take.grippers and take.table and take.table.is_file()):
        return None
    has_state = any(state is not None for _, state in take.grippers)
    rows = _rows(take, ["action", *["observation.state"] * has_state])
    action, *state = (np.array(column.to_pylist(), float) for column in rows.columns)
    signals = [_holding(action[:, a], None if s is None else state[0][:, s], take.fps) for a, s in take.grippers]
    if not len(action) or any(signal is None for signal in signals):
        return None
    spans = [span for signal in signals for (span,) in find_objects(label(signal)[0])]
    lasting = (span for span in spans if span.stop - span.start >= _MIN_GRASP_S * take.fps)
    return sorted((s.start / take.fps, None if s.stop == len(action) else s.stop / take.fps) for s in lasting)


def _holding(command: np.ndarray, state: np.ndarray | None, fps: float) -> np.ndarray | None:
    """Units and signs differ from robot to robot, so neither is relied on."""
    if len(np.unique(command)) == 2:  # It is told to open or to close, and episodes begin open.
        return command != command[0]
    if state is None or len(command) < 2 or not (travel := np.ptp(command)) or np.ptp(state) < travel / 3:
        return None
    gap, reach = np.abs(command - state), max(round(fps / 5), 1)
    if np.median(gap) > travel / 2:  # The two are in different units.
        return None
    padded = np.pad(state, reach, "edge")
    has_stopped = np.abs(padded[2 * reach :] - padded[: -2 * reach]) * fps / (2 * reach) < _MAX_SPEED * travel
    stalls = has_stopped & (gap > _MIN_STALL * travel)
    # A gripper that never stalls may report its command as its state, so it says nothing.
    return stalls | binary_closing(stalls, np.ones(2 * reach)) if stalls.any() else None
