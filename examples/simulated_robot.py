"""A simulated arm and camera that feed the running nodes in real time, whatever the planner is doing."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future

import numpy as np

from spatial_relations_ros.core.geometry.boxes import overlaps
from spatial_relations_ros.core.scene import boxes_of
from spatial_relations_ros.lab.harness.probe import Probe
from spatial_relations_ros.lab.simulation.workcell import Workcell

PERIOD = 0.2
Motion = Callable[[Workcell], Iterator[None]]


class SimulatedRobot:
    """The renderer belongs to one thread, so motions are handed to that."""

    def __init__(self, probe: Probe, seed: int, slips: Sequence[bool] = ()):
        """`slips` says of each grasp in turn whether it slips."""
        self._probe, self._seed, self._slips = probe, seed, deque(slips)
        self._motions: queue.Queue[tuple[Motion, Future[None]]] = queue.Queue()
        self._thread, self._stop = threading.Thread(target=self._run), threading.Event()

    def __enter__(self) -> "SimulatedRobot":
        self._thread.start()
        self._move(lambda _: iter(()))
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def block_at(self, box: Sequence[float]) -> int:
        truth = self._truth
        return self.cell.ids.index(truth[overlaps(np.array([box]), boxes_of(truth)).argmax()].id)

    def pick(self, block: int) -> None:
        self._move(lambda cell: cell.lift(block, slips=bool(self._slips and self._slips.popleft())))

    def place(self, onto: int | None) -> None:
        self._move(lambda cell: cell.put(onto))

    def _move(self, motion: Motion) -> None:
        self._motions.put((motion, done := Future[None]()))
        done.result(timeout=60)

    def _run(self) -> None:
        self.cell = Workcell(self._seed, props=False, sees_carried=True)
        while not self._stop.is_set():
            self._send_frame()
            while not self._motions.empty():
                motion, done = self._motions.get()
                for _ in motion(self.cell):
                    self._send_frame()
                done.set_result(None)
        self.cell.close()

    def _send_frame(self) -> None:
        started, shot = time.monotonic(), self.cell.shoot(0)
        self._truth = shot.truth.objects
        self._probe.send_frame(shot.rgb, shot.detections)
        time.sleep(max(0.0, started + PERIOD - time.monotonic()))
