from argparse import ArgumentParser, Namespace
from contextlib import closing

from ..apps.live.tools import server_for
from .live import add_source, open_session


def add_arguments(parser: ArgumentParser) -> None:
    add_source(parser)


def run(options: Namespace) -> None:
    with closing(open_session(options)) as session:
        server_for(session).run("stdio")
