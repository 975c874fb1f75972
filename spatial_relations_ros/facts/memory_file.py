"""The file that keeps the memory. One process has it at a time."""

import fcntl
import os
import time
import weakref
from pathlib import Path

from ..core.errors import InputError, explain
from ..core.names import safe_stem
from .memory import Memory, read_memory, write_memory

_RESTART_SECONDS = 600  # an older `auto` file is from another run, in which the frame may have meant another place


class _Lock:
    """The system's locks belong to a process, so all that open one file in this process share one."""

    def __init__(self, path: Path):
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path.with_name(f".{path.name}.lock"), os.O_RDWR | os.O_CREAT, 0o666)
        weakref.finalize(self, os.close, descriptor)
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self.openings = 0


_LOCKS: "weakref.WeakValueDictionary[Path, _Lock]" = weakref.WeakValueDictionary()


class MemoryFile:
    def __init__(self, path: Path, is_auto: bool = False):
        self.path, self.is_auto = path.resolve(), is_auto
        try:
            self._lock = _LOCKS[self.path] = _LOCKS.get(self.path) or _Lock(self.path)
        except BlockingIOError as error:
            raise InputError(f"another process is using the memory file {path}; give each its own") from error
        except OSError as error:
            raise self._unwritable(error) from error
        self._opening = self._lock.openings = self._lock.openings + 1

    @classmethod
    def for_restarts(cls, *owner: str) -> "MemoryFile":
        """The file of `memory_file: auto`. The words of `owner` tell one node's from another's."""
        home = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros") / "spatial_relations_ros"
        return cls(home / f"{'-'.join(map(safe_stem, owner))}.json", is_auto=True)

    def read(self) -> Memory | None:
        if not self.path.exists():
            return None
        # Frames such as odom start anew with the computer.
        oldest = min(_RESTART_SECONDS, time.clock_gettime(time.CLOCK_BOOTTIME))
        return None if self.is_auto and time.time() - self.path.stat().st_mtime > oldest else read_memory(self.path)

    def write(self, memory: Memory) -> None:
        if self._opening != self._lock.openings:
            raise InputError(f"the memory file {self.path} has been opened again since; give each user of it its own")
        try:
            write_memory(self.path, memory)
        except OSError as error:
            raise self._unwritable(error) from error

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(f"the memory cannot be saved in {self.path} ({explain(error)}); set memory_file elsewhere")
