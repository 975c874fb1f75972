from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from ..apps.live.notes import notes_file, read_notes
from ..apps.live.watch import WatchServer
from .live import add_source, open_session


def add_arguments(parser: ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument("--port", type=int, default=0, help="default: any free one")


def run(options: Namespace) -> None:
    notes = notes_file(options.examples, options.source or f"ros:{options.namespace}")
    if not (options.ros or options.classes or options.present or options.config or options.problem):
        options.classes = list(read_notes(notes).labels) or None
    with closing(open_session(options)) as session, WatchServer(session, options.port, notes) as server:
        print(f"Open {server.url} to watch. Ctrl-C ends it.", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
