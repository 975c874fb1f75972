from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from ..apps.review.folder import Folder
from ..apps.review.server import ReviewServer
from ..seeing.pipeline import ModelSettings
from .options import add_settings, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        help="what `replay --frames` wrote, or images with scene records, COCO, YOLO or labelme files",
    )
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    add_settings(parser, ModelSettings)


def run(options: Namespace) -> None:
    folder = Folder(options.folder, settings_from(options, ModelSettings).load)
    with ReviewServer(folder, options.port) as server, suppress(KeyboardInterrupt):
        print(
            f"Open {server.url} to review {len(folder.frames)} frames. Each change is saved at once; Ctrl-C ends it.",
            flush=True,
        )
        server.serve_forever()
    print(folder.advice())
