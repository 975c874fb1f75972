"""What a node has seen lately, on /diagnostics and, when something is wrong, in the log."""

import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ....core.errors import SpatialRelationsError, explain
from .timers import steady_timer

_WINDOW_SECONDS = 5
_REPEAT_SECONDS = 30
_MAX_PROBLEMS = 8


@dataclass
class Window:
    """The last few seconds."""

    seconds: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)
    problems: Counter[str] = field(default_factory=Counter)
    times: dict[str, list[float]] = field(default_factory=dict)

    @property
    def full(self) -> bool:
        return self.seconds >= _WINDOW_SECONDS


# A node's own view: what stops it from working, what else is amiss, and values to show.
Assessment = tuple[str, str, Mapping[str, object]]


class Diagnostics:
    """Counting is safe from any thread."""

    def __init__(self, node: Node, assess: Callable[[Window], Assessment], counters: tuple[str, ...]):
        self._node, self._assess = node, assess
        self._lock = threading.Lock()
        self._seconds = deque([Window()], maxlen=_WINDOW_SECONDS)
        self._totals = Counter(dict.fromkeys(counters, 0))
        self._logged: dict[str, float] = {}
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady_timer(node, 1.0, self._report)

    def count(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self._seconds[-1].counts[name] += amount
            self._totals[name] += amount

    def time(self, name: str, seconds: float) -> None:
        with self._lock:
            self._seconds[-1].times.setdefault(name, []).append(seconds)

    def problem(self, text: str, amount: int = 1) -> None:
        with self._lock:
            problems = self._seconds[-1].problems
            if text not in problems and len(problems) >= _MAX_PROBLEMS:
                return
            problems[text] += amount
        self._log(text, text)

    def skipped(self, error: Exception) -> None:
        cause = (
            explain(error) if isinstance(error, SpatialRelationsError) else f"{type(error).__name__}: {explain(error)}"
        )
        self.count("skipped")
        self.problem(f"Skipped: {cause}.")

    def restart_window(self) -> None:
        with self._lock:
            self._seconds = deque([Window()], maxlen=_WINDOW_SECONDS)

    def _log(self, kind: str, text: str) -> None:
        kind, now = "".join(letter for letter in kind if not letter.isdigit()), time.monotonic()
        with self._lock:
            self._logged = {known: at for known, at in self._logged.items() if now - at < _REPEAT_SECONDS}
            if kind in self._logged or len(self._logged) > 4 * _MAX_PROBLEMS:
                return
            self._logged[kind] = now
        self._node.get_logger().warning(text)

    def _report(self) -> None:
        with self._lock:
            window = Window(len(self._seconds))
            for second in self._seconds:
                window.counts += second.counts
                window.problems += second.problems
                for name, times in second.times.items():
                    window.times.setdefault(name, []).extend(times)
            self._seconds.append(Window())
            totals = dict(self._totals)
        fault, warning, shown = self._assess(window)
        for text in filter(None, (fault, warning)):
            self._log(text, text)
        problems = [f"{text} ({count} in {window.seconds} s)" for text, count in window.problems.most_common(3)]
        message = " ".join(filter(None, (fault, warning, *problems)))
        values = dict(shown) | totals
        values |= {f"{name} per second": f"{window.counts[name] / window.seconds:.1f}" for name in totals}
        values |= {f"{name} (ms)": f"{1000 * statistics.median(times):.1f}" for name, times in window.times.items()}
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if fault else DiagnosticStatus.WARN if message else DiagnosticStatus.OK,
            name=f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}".lstrip("/"),
            message=message or "OK",
            hardware_id=str(shown.get("device", "none")),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
