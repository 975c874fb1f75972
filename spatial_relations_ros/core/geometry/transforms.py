"""A buffer of tf's transforms. It follows tf2's rules, and needs no ROS, so replay can use it too."""

import bisect
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..scene import SECOND

_JUMP_BACK_NS, _KEPT_PAST = SECOND // 10, 200
_MAX_FRAMES, _MAX_SAMPLES = 2000, 20_000


class TransformError(InputError):
    """`may_come` says that a message which is still on its way could mend it."""

    def __init__(self, text: str, may_come: bool = False):
        super().__init__(text)
        self.may_come = may_come


@dataclass
class _Link:
    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    values: list[tuple[float, ...]] = field(default_factory=list)  # x y z, then the quaternion's x y z w
    from_the_past: list[tuple[int, tuple[float, ...]]] = field(default_factory=list)  # the latest, if they went back


class TransformBuffer:
    def __init__(self, seconds: float = 10.0):
        self.seconds = seconds
        self._links: dict[str, _Link] = {}  # by child frame

    def add(self, parent: str, child: str, stamp_ns: int, values: tuple[float, ...], static: bool) -> None:
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if not parent or not child or parent == child:
            raise TransformError(f"a transform from {child!r} to {parent!r} needs two different frame names")
        if not (abs(sum(v * v for v in values[3:]) - 1) < 0.01 and abs(sum(values[:3])) < np.inf):
            raise TransformError(f"the transform of {child} has NaN, or a quaternion that is not normalised")
        link = self._links.get(child)
        if link is None and len(self._links) >= _MAX_FRAMES:
            raise TransformError(f"tf has more frames than the limit of {_MAX_FRAMES}")
        if link is None or static or (link.parent, link.static) != (parent, static):
            link = self._links[child] = _Link(parent, static)
        is_back = bool(link.stamps) and stamp_ns < link.stamps[-1] - _JUMP_BACK_NS
        link.from_the_past = [*link.from_the_past[-_KEPT_PAST:], (stamp_ns, values)] if is_back else []
        at = bisect.bisect_right(link.stamps, stamp_ns)
        link.stamps.insert(at, stamp_ns)
        link.values.insert(at, values)
        # Counted from this stamp, not the newest, so that one from the far future cannot empty the buffer for good.
        old = max(
            bisect.bisect_left(link.stamps, min(stamp_ns, link.stamps[-2:][0]) - self.seconds * SECOND),
            len(link.stamps) - _MAX_SAMPLES,
        )
        del link.stamps[:old], link.values[:old]

    def forget_before_jump(self, stamp_ns: int) -> None:
        """The images' time jumped back to here. As in tf2, nothing from before that stays but the static links."""
        for link in self._links.values():
            if not link.static and link.stamps and link.stamps[-1] > stamp_ns + 5 * _JUMP_BACK_NS:
                since_jump, link.from_the_past = sorted(link.from_the_past), []
                link.stamps, link.values = [at for at, _ in since_jump], [values for _, values in since_jump]

    def lookup(self, target: str, source: str, stamp_ns: int) -> np.ndarray:
        """The 4x4 matrix that takes points from `source` to `target`. Stamp 0 asks for the latest of each link."""
        up, down = self._ancestors(source.lstrip("/")), self._ancestors(target.lstrip("/"))
        if up[-1] != down[-1]:
            raise TransformError(
                f"tf has no link from {up[-1]} to {down[-1]}, which {up[0]} to {down[0]} needs"
                if self._links
                else "no transform has arrived on /tf or /tf_static",
                may_come=True,
            )
        shared = next(frame for frame in up if frame in down)
        from_source, from_target = (self._along(chain[: chain.index(shared)], stamp_ns) for chain in (up, down))
        return np.linalg.solve(from_target, from_source)

    def _ancestors(self, frame: str) -> list[str]:
        chain = [frame]
        while link := self._links.get(chain[-1]):
            if link.parent in chain:
                raise TransformError(f"tf has a loop through {link.parent}; each frame must have one parent")
            chain.append(link.parent)
        return chain

    def _along(self, children: list[str], stamp_ns: int) -> np.ndarray:
        matrix = np.eye(4)
        for child in children:
            matrix = self._at(child, stamp_ns) @ matrix
        return matrix

    def _at(self, child: str, stamp_ns: int) -> np.ndarray:
        link = self._links[child]
        stamps, after = link.stamps, bisect.bisect_left(link.stamps, stamp_ns)
        if link.static or (stamps and not stamp_ns):
            return _matrix(np.array(link.values[-1]))
        if after == len(stamps):
            lag = f"{(stamp_ns - stamps[-1]) / SECOND:.2f} s older than the image" if stamps else "missing"
            raise TransformError(f"the latest transform from {link.parent} to {child} is {lag}", may_come=True)
        if stamps[after] == stamp_ns:
            return _matrix(np.array(link.values[after]))
        if not after:
            lead = (stamps[0] - stamp_ns) / SECOND
            raise TransformError(
                f"the earliest transform from {link.parent} to {child} is {lead:.2f} s after the image"
            )
        first, second = np.array(link.values[after - 1 : after + 1])
        share = (stamp_ns - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
        start, end = Rotation.from_quat(first[3:]), Rotation.from_quat(second[3:])
        turn = start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
        return _matrix(np.concatenate([first[:3] + share * (second[:3] - first[:3]), turn.as_quat()]))


def _matrix(values: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(values[3:]).as_matrix(), values[:3]
    return matrix
