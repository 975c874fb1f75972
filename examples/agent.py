"""Calls the tools of `spatial-relations mcp` through the official client, as an agent's host does."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters, stdio_client

IN_ENV = Path(__file__).resolve().parents[1] / "tools/in-env"


@contextmanager
def tools_of(*arguments: object) -> Iterator[Callable[..., str]]:
    """Gives a function that calls a tool by its name, and returns the text of its answer or the type of its picture."""
    # A host passes on almost none of its environment. So a script sets ROS up, and its domain is named.
    command = ["spatial-relations", "mcp", *map(str, arguments)]
    domain = {name: value for name, value in os.environ.items() if name.startswith("ROS_")}
    server = StdioServerParameters(command=str(IN_ENV), args=command, env=domain)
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
