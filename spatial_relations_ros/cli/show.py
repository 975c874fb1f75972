from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ..apps.judge.episodes import episodes_in
from ..apps.replay.sources import frame_at
from ..core.errors import InputError
from ..io.photo_folders import PHOTO_SUFFIXES
from ..io.photos import read_photo
from ..seeing.detector import checked_examples
from ..seeing.examples import Example, save_examples
from .options import frame_rate, seconds


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="a photo, a video, a bag or a LeRobot data set")
    parser.add_argument("--label", required=True)
    parser.add_argument("--box", type=float, nargs=4, required=True, metavar=("X0", "Y0", "X1", "Y1"))
    parser.add_argument("--examples", type=Path, required=True, metavar="FOLDER", help="gets the example")
    parser.add_argument("--at", type=seconds, default=0.0, help="seconds from the start of the recording")
    parser.add_argument("--episode", type=int, help="of a LeRobot data set")
    parser.add_argument("--camera", help="of a LeRobot data set, or the image topic of a bag")
    parser.add_argument("--fps", type=frame_rate, default=10.0, help="for a folder of images (default: %(default)s)")


def run(options: Namespace) -> None:
    rgb = _picture(options)
    examples = checked_examples(rgb, [Example(options.label, np.array(options.box))])
    (saved,) = save_examples(options.examples.expanduser(), rgb, examples)
    print(f"Kept as {saved.stored_at and saved.stored_at[0]}. To use it, give --examples {options.examples}.")


def _picture(options: Namespace) -> np.ndarray:
    if options.source.suffix.lower() in PHOTO_SUFFIXES:
        return read_photo(options.source)
    episodes = episodes_in(options.source, options.camera)
    chosen = [each for each in episodes if options.episode in (None, each.take and each.take.number)]
    if len(chosen) != 1:
        raise InputError(f"that names {len(chosen)} recordings; name one, or of a data set give --episode")
    with chosen[0].open(options.fps) as source:
        return frame_at(source, options.at, options.camera)
