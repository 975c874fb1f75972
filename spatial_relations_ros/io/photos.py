"""Image files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..core.errors import InputError, one_line
from ..core.files import replacing
from ..core.scene import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE

_SENT = ("JPEG", "PNG", "TIFF")  # by image_transport
_ORIENTATION = 0x0112  # the EXIF tag


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise InputError(f"the image is empty ({width}x{height})")
    if max(width, height) > MAX_IMAGE_SIDE or width * height > MAX_IMAGE_PIXELS:
        limit = f"{MAX_IMAGE_SIDE} pixels a side and {MAX_IMAGE_PIXELS // 10**6} megapixels"
        raise InputError(f"the image is {width}x{height}, over the limit of {limit}; scale it down")


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Sensors use 10, 12 or all 16 bits. The brightest pixels tell which, once a few stuck ones are left out."""
    hot = values.size // 1000
    full = next((limit for limit in (255, 1023, 4095) if np.count_nonzero(values > limit) <= hot), 65535)
    return np.clip(np.rint(values * np.float32(255 / full)), 0, 255).astype(np.uint8)


@contextmanager
def _opened(source: Path | bytes) -> Iterator[Image.Image]:
    """The image with its size checked, and its pixels not yet decoded."""
    name = source if isinstance(source, Path) else "the compressed image"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower
            image = Image.open(source) if isinstance(source, Path) else Image.open(io.BytesIO(source), formats=_SENT)
        with image:
            check_size(*image.size)
            yield image
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not an image that can be read; use JPEG or PNG") from error
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or one_line(error)}") from error


def read_photo(source: Path | bytes) -> np.ndarray:
    """Upright RGB."""
    with _opened(source) as stored:
        image = ImageOps.exif_transpose(stored) or stored
        if image.mode.startswith("I"):
            return np.repeat(to_eight_bits(np.asarray(image))[..., None], 3, -1)
        return np.array(image.convert("RGB"))


def photo_size(path: Path | bytes) -> tuple[int, int]:
    """The upright width and height."""
    with _opened(path) as image:
        sideways = image.getexif().get(_ORIENTATION, 1) > 4
        return (image.height, image.width) if sideways else image.size


def is_sixteen_bit(path: Path) -> bool:
    """With one channel, as a depth image is."""
    with _opened(path) as image:
        return image.mode.startswith(("I", "F"))


def write_photo(path: Path, rgb: np.ndarray) -> None:
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise InputError(f"cannot write {path}: end the name with .png or .jpg")
    with replacing(path) as scratch:
        Image.fromarray(rgb).save(scratch, quality=92)
