"""Calls the tools of `spatial-relations mcp` through the official client, as an agent's host does."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters, stdio_client


@contextmanager
def tools_of(*arguments: object) -> Iterator[Callable[..., str]]:
    """Gives a function that calls a tool by its name, and returns the text of its answer or the type of its picture."""
    command = ["-m", "spatial_relations_ros.cli", "mcp", *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(stdio_client(server, sys.__stderr__)) as streams,
        portal.wrap_async_context_manager(portal.call(ClientSession, *streams)) as session,
    ):
        portal.call(session.initialize)

        def call(tool: str, **fields: object) -> str:
            answer = portal.call(session.call_tool, tool, fields)
            return "\n".join(getattr(part, "text", None) or part.mime_type for part in answer.content)

        yield call


if __name__ == "__main__":
    with tools_of(*sys.argv[1:]) as call:
        print(call("wait_for", subject="*", predicate="clear", timeout=50), call("describe"), sep="\n")
