"""Keeping fact_node's memory in its file."""

import os
import time
from pathlib import Path

from rclpy.node import Node

from ....core.errors import InputError, explain
from ....core.names import safe_stem
from ....facts.memory import read_memory, write_memory
from ....facts.state import FactState

_SOON, _ANYWAY = 1.0, 20.0  # seconds from one save to the next, with and without a change of the facts
_RESTART_SECONDS = 600  # an older `auto` file is from another run, in which the frame may have meant another place


class MemoryKeeper:
    def __init__(self, node: Node, state: FactState):
        self._state, settings = state, state.settings
        self._path, self.problem = settings.own_memory_file, ""
        if not state.fixed_frame:
            self._path = None
        elif settings.memory_file == "auto":
            home = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros") / "spatial_relations_ros"
            parts = (
                f"domain {os.environ.get('ROS_DOMAIN_ID', '0')}",
                node.get_namespace(),
                node.get_name(),
                state.fixed_frame,
            )
            self._path = home / f"{'-'.join(safe_stem(part) for part in parts if part != '/')}.json"
        if self._path and self._path.exists():
            try:
                self._restore(node, self._path, is_own=settings.memory_file != "auto")
            except InputError as error:
                if settings.memory_file != "auto":
                    raise
                node.get_logger().warning(f"Starting with an empty memory: {error}.")
        self._saved, self._saved_at = state.outline(), time.monotonic()

    def save_if_due(self) -> None:
        waited = time.monotonic() - self._saved_at
        if self._path and waited >= _SOON and (waited >= _ANYWAY or self._state.outline() != self._saved):
            self.save()

    def save(self) -> None:
        self._saved, self._saved_at = self._state.outline(), time.monotonic()
        try:
            if self._path:
                write_memory(self._path, self._state.memory())
            self.problem = ""
        except OSError as error:
            self.problem = f"The memory cannot be saved ({explain(error)}); set memory_file to a writable place."

    def _restore(self, node: Node, path: Path, is_own: bool) -> None:
        if is_own or time.time() - path.stat().st_mtime < _RESTART_SECONDS:
            memory = read_memory(path)
            self._state.restore(memory)
            node.get_logger().info(f"Remembering {len(memory.objects)} objects from {path}.")
