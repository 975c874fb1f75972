"""A node as a child process, and what it costs."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import yaml


@contextmanager
def running_node(name: str, parameters: Mapping[str, object]) -> Iterator[int]:
    """Yields its process id."""
    values = {
        key: yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1]
        for key, value in parameters.items()
        if value != ""
    }
    settings = [word for key, value in values.items() for word in ("-p", f"{key}:={value}")]
    node = subprocess.Popen(
        [sys.executable, "-m", "spatial_relations_ros.ros.nodes", name, "--ros-args", "--log-level", "error", *settings]
    )
    try:
        yield node.pid
    finally:
        node.terminate()
        node.wait()


def processor_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
