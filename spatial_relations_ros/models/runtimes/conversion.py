"""Converting a model in a child process, so that torch never stays in a robot's memory."""

import os
import subprocess
import sys
import threading
from importlib import import_module

from ...core.errors import ModelError, SpatialRelationsError, explain


def convert_in_child(module: str, *arguments: object) -> None:
    """Call `convert` of the named module with these arguments, as text."""
    command = [sys.executable, "-m", __name__, module, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    lifeline, our_end = os.pipe()
    try:
        finished = subprocess.run(command, stdin=lifeline, env=environment, capture_output=True, text=True, check=False)
    finally:
        os.close(lifeline)
        os.close(our_end)
    if finished.returncode:
        last_line = finished.stderr.strip().rpartition("\n")[2]
        raise ModelError(last_line or f"converting {arguments[0]} ended with status {finished.returncode}")


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes, however the parent ended
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        import_module(sys.argv[1]).convert(*sys.argv[2:])
    except (SpatialRelationsError, ModuleNotFoundError) as error:
        sys.exit(explain(error))
    except OSError as error:
        sys.exit(f"cannot write the converted model ({explain(error)}); set XDG_CACHE_HOME to a writable folder")
