"""What `watch` and `mcp` share: the source, and the session that runs it."""

from argparse import ArgumentParser, Namespace

from ..apps.live.local import LocalSession
from ..apps.live.session import Session
from ..core.errors import InputError
from .chain_options import chain_from
from .options import add_chain, add_reading, chain_overrides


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
    return LocalSession(options.source, *chain_from(options), options.fps)
