"""What `watch` and `mcp` share: the source, and the session that runs it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..apps.live.local import LocalSession
from ..apps.live.session import Session
from ..apps.replay.player import Selection
from ..apps.replay.shown import Shown
from ..config import read_config
from ..core.errors import InputError
from .options import add_chain, add_reading, chain_overrides, given_settings


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="?", metavar="SOURCE", help="a camera's number, a stream's address, a video, a bag or images"
    )
    parser.add_argument("--ros", action="store_true", help="talk to running nodes instead")
    parser.add_argument("--namespace", default="/", help="of those nodes")
    add_chain(parser)
    add_reading(parser)


def open_session(options: Namespace) -> Session:
    overrides = chain_overrides(options)
    if options.ros == bool(options.source):
        raise InputError("give a source, such as 0 for the first webcam, or else --ros")
    if options.ros:
        if overrides or options.config or options.objects or options.store:
            raise InputError("with --ros the nodes keep their own settings; give those to the launch file")
        from ..apps.live.remote import RemoteSession

        return RemoteSession(f"/{options.namespace.strip('/')}", options.image_topic)
    selection = Selection(**given_settings(options, Selection), shown=Shown.read(options.objects))
    selection = replace(selection, detect=selection.detect or "classes" in overrides)
    config = replace(read_config(options.config, overrides), store=options.store)
    return LocalSession(options.source, config, selection, options.fps)
