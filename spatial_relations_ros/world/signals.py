"""The grippers' own word. A signal says that something is held, and the images must tell what."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ..core.scene import NEVER, SECOND
from .objects import WorldObject

_HIDDEN_NS = 3 * SECOND // 10  # longer than a detector's usual miss
_BEFORE_GRASP_NS = 3 * SECOND  # a gripper hides its object for a while before it closes
_CLEARLY_NEARER_NS = SECOND // 2


@dataclass
class _Grip:
    since_ns: int
    held: WorldObject | None = None
    is_guess: bool = False  # it was chosen only because it went out of sight


class Signals:
    def __init__(self, expected: Iterable[str] = ()):
        self.expected = set(expected)
        self._grips: dict[str, _Grip | None] = {}  # by gripper, once it has reported; None while it is empty

    def __bool__(self) -> bool:
        return bool(self._grips)

    def emptied(self) -> "Signals":
        signals = Signals(self.expected)
        signals._grips = {gripper: grip and _Grip(NEVER) for gripper, grip in self._grips.items()}
        return signals

    @property
    def unheard(self) -> set[str]:
        return self.expected - self._grips.keys()

    @property
    def are_complete(self) -> bool:
        """Whether there are signals, and every gripper has been heard."""
        return bool(self._grips) and not self.unheard

    @property
    def closed(self) -> list[_Grip]:
        return list(filter(None, self._grips.values()))

    @property
    def held(self) -> set[WorldObject]:
        return {grip.held for grip in self.closed if grip.held}

    def hear(self, gripper: str, holds: bool, now: int) -> bool:
        """Returns whether that is news."""
        is_news = gripper not in self._grips or bool(self._grips[gripper]) != holds
        self._grips[gripper] = (self._grips.get(gripper) or _Grip(now)) if holds else None
        return is_news

    def assign(self, thing: WorldObject) -> bool:
        """The robot says that this is what it holds. Returns False if every gripper is empty."""
        for grip in sorted(self.closed, key=lambda grip: (bool(grip.held), -grip.since_ns))[:1]:
            grip.held, grip.is_guess = thing, False
        return bool(self.closed)

    def release(self, thing: WorldObject) -> None:
        for grip in self.closed:
            grip.held = None if grip.held is thing else grip.held

    def find_objects(
        self,
        carried: Collection[WorldObject],
        raised: Collection[WorldObject],
        unmoved: Collection[WorldObject],
        vanished: Sequence[WorldObject],
        now: int,
    ) -> None:
        """What is held is what moves, or else what went out of sight at the grasp."""
        for grip in self.closed:
            since_grasp = {thing for thing in carried if thing.last_seen_ns > grip.since_ns - SECOND // 2}
            moving = (since_grasp or set(raised)) - self.held
            if grip.held in carried:
                grip.is_guess = False
            elif grip.is_guess and grip.held in unmoved:
                grip.held = None
            if moving and (grip.held is None or (grip.is_guess and since_grasp)):
                grip.held = max(moving, key=lambda thing: (thing.last_seen_ns, thing.name))
                grip.is_guess = grip.held not in carried
            elif grip.held is None:
                grip.held, grip.is_guess = self._hidden_by(grip, vanished, now), True

    def _hidden_by(self, grip: _Grip, vanished: Sequence[WorldObject], now: int) -> WorldObject | None:
        def gap(thing: WorldObject) -> int:
            return abs(thing.last_seen_ns - grip.since_ns)

        near = sorted(
            (thing for thing in vanished if gap(thing) <= _BEFORE_GRASP_NS and thing not in self.held), key=gap
        )
        if not near or now - near[0].last_seen_ns < _HIDDEN_NS:
            return None
        return near[0] if len(near) == 1 or gap(near[1]) - gap(near[0]) > _CLEARLY_NEARER_NS else None
