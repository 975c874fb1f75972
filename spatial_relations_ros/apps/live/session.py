"""What the page and the agent's tools need of a running chain, whether it runs in this process or as nodes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...core.scene import Triple
from ...core.view import View
from ...facts.events import Event
from ...facts.model import Fact, Snapshot
from ...planning.pddl import Problem
from ...seeing.examples import Correction, Example

Location = tuple[str, tuple[float, ...], tuple[float, ...]]  # a name, a position and a size


@dataclass(frozen=True)
class Moment:
    """The latest frame, with what was known then. It never changes."""

    number: int = 0  # counts the frames; 0 before the first
    rgb: np.ndarray | None = None
    snapshot: Snapshot | None = None
    views: Sequence[View] = ()  # each camera's latest
    events: Sequence[Event] = ()
    labels: Sequence[str] = ()
    notice: str = ""  # what is wrong with the camera, or is being waited for
    rotation: int = 0
    seconds: float = 0.0
    duration: float = 0.0  # of a recording
    is_paused: bool = False


class Session(Protocol):
    """Methods raise SpatialRelationsError with words for the user."""

    keeps_examples: str  # where corrections are kept, in words

    def moment(self) -> Moment: ...

    def describe(self) -> str: ...

    def query(self, pattern: Triple, everything: bool) -> list[Fact]: ...

    def wait(self, triple: Triple, holds: bool, timeout: float, stop: threading.Event) -> str:
        """Empty once a frame after the call has shown it, and otherwise why none did. `stop` ends it early."""

    def locate(self, subject: str) -> tuple[str, list[Location]]:
        """With the fixed frame."""

    def problem(self, goal: str) -> Problem: ...

    def look_for(self, labels: Sequence[str]) -> None: ...

    def show(self, rgb: np.ndarray, example: Example) -> None: ...

    def corrections(self) -> Sequence[Correction]: ...

    def undo(self, key: str) -> None: ...

    def reject(self, name: str) -> None: ...

    def play(self, paused: bool | None, seconds: float | None) -> None: ...

    def close(self) -> None: ...
