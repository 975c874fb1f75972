"""A node that cannot start. It says why, and leaves the rest of the robot's launch running."""

import hashlib
import os
import sys
import threading
from pathlib import Path

from ....core.files import cache_folder

RESPAWNS = "SPATIAL_RELATIONS_RESPAWNS"  # our launch files set this, as they restart a node that ends
MAX_FAILED_STARTS = 3
_REMINDER_SECONDS = 30


def give_up(cause: str, stop: threading.Event) -> int:
    """Returns the exit status.

    Humble's launch restarts a node for ever, whatever its status. So after a few tries the node waits instead.
    """
    print(cause, file=sys.stderr, flush=True)
    if os.environ.get(RESPAWNS) and _count("failed-starts", MAX_FAILED_STARTS) >= MAX_FAILED_STARTS:
        advice = f"It stays idle. Mend that and launch again, or run `kill {os.getpid()}` to restart only this node."
        print(advice, file=sys.stderr, flush=True)
        while not stop.wait(_REMINDER_SECONDS):
            print(cause, advice, sep="\n", file=sys.stderr, flush=True)
    return 1


def if_inherited(argument: str) -> str:
    """The end of a message about a launch argument whose name other launch files use too."""
    advice = f". A launch file that includes ours passes on its own `{argument}`; include ours as docs/robot.md shows"
    return advice * bool(os.environ.get(RESPAWNS))


def has_restarted() -> bool:
    """Call this once, at the start. True if this launch has started the node before."""
    return bool(os.environ.get(RESPAWNS)) and _count("starts", 1) > 1


def _count(kind: str, if_unwritable: int) -> int:
    """Counts in a file, for this command line under this launch process."""
    key = hashlib.sha256(
        repr((os.getppid(), Path(f"/proc/{os.getppid()}").stat().st_ctime_ns, sys.argv)).encode()
    ).hexdigest()[:16]
    tally = cache_folder() / kind / key
    try:
        tally.parent.mkdir(parents=True, exist_ok=True)
        with tally.open("ab") as file:
            file.write(b".")
            return file.tell()
    except OSError:
        return if_unwritable
