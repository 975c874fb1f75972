"""The images of a folder, in the order in which they were taken."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from .photos import is_sixteen_bit

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_NOT_COLOUR = re.compile(r"depth|disparity|mask|seg|confidence|normal|label|(?<![a-z])ir(?![a-z])|infra", re.I)
_DOTTED = re.compile(r"(\d+)\.(\d+)(?!.*\d)")


def natural_order(path: Path) -> list[int | str]:
    """frame2 comes before frame10."""
    return [int(part) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", path.name)]


def photos_in(folder: Path) -> list[Path]:
    found = (
        path for path in folder.iterdir() if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
    )
    return sorted(found, key=natural_order)


def frames_in(folder: Path) -> list[Path]:
    """One camera's colour frames. Depth images and masks that lie among them are left out."""
    photos, series = photos_in(folder), defaultdict(list)
    for path in photos:
        series[re.sub(r"\d+(\.\d+)?", "#", path.name.casefold())].append(path)
    long = {pattern: own for pattern, own in series.items() if len(own) > 1}
    if len(long) < 2:
        return _in_time_order(photos)
    others = {pattern for pattern, own in long.items() if _NOT_COLOUR.search(pattern) or is_sixteen_bit(own[0])}
    colour = {pattern: own for pattern, own in series.items() if pattern not in others} or series
    numbers = [tuple(re.findall(r"\d+", path.stem)) for own in colour.values() for path in own if len(own) > 1]
    if len(set(numbers)) <= len(numbers) / 2:
        raise InputError(f"{folder} holds several series of images ({', '.join(colour)}); give each its own folder")
    return _in_time_order(sorted((path for own in colour.values() for path in own), key=natural_order))


def _in_time_order(photos: Sequence[Path]) -> list[Path]:
    """`42.1` is a decimal number, or seconds and nanoseconds without leading zeros. The steadier reading is right."""
    found = [match for path in photos if (match := _DOTTED.search(path.stem))]
    if len(found) < max(len(photos), 3) or len({match.string[: match.start()] for match in found}) > 1:
        return list(photos)
    decimals = [Decimal(match[0]) for match in found]
    nanoseconds = [int(match[1]) + Decimal(match[2]) / 10**9 for match in found]
    if max(len(match[2]) for match in found) == 9 and _unevenness(nanoseconds) < _unevenness(decimals):
        return list(photos)
    # A counter after the dot never has leading zeros, and a printed decimal never has trailing ones.
    if any(re.fullmatch(r"[1-9]\d*0", match[2]) for match in found) and all(
        m[2][0] != "0" or m[2] == "0" for m in found
    ):
        return list(photos)
    return [path for _, path in sorted(zip(decimals, photos, strict=True))]


def _unevenness(times: Sequence[Decimal]) -> float:
    return float(np.std(np.diff(sorted(times)).astype(float)))
