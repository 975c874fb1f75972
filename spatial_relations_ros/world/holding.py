"""What is held: by the grippers' own signals where there are any, and otherwise by what the images show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..core.scene import SECOND
from .identity import Identity
from .movement import Movement

_HIDDEN_NS = 3 * SECOND // 10  # longer than a detector's usual miss
_BEFORE_GRASP_NS = 3 * SECOND  # a gripper hides its object for a while before it closes
_CLEARLY_NEARER_NS = SECOND // 2


@dataclass
class _Grip:
    since_ns: int
    held: Identity | None = None
    is_guess: bool = False  # it was chosen only because it went out of sight


class Holding:
    def __init__(self) -> None:
        self.movement = Movement()
        self._grips: dict[str, _Grip | None] = {}  # by gripper, once it has reported; None while it is empty
        self._told: dict[Identity, int] = {}  # by an edit, on a robot with no signal, and when

    @property
    def has_signal(self) -> bool:
        return bool(self._grips)

    @property
    def held(self) -> set[Identity]:
        if self._grips:
            return {grip.held for grip in self._grips.values() if grip and grip.held}
        return self.movement.carried | self._told.keys()

    @property
    def hand_empty(self) -> bool:
        return not any(self._grips.values()) if self._grips else not self.held

    def signal(self, gripper: str, holds: bool, now: int) -> None:
        grip = self._grips.get(gripper)
        self._grips[gripper] = (grip or _Grip(now)) if holds else None

    def tell(self, identity: Identity, held: bool, now: int) -> bool:
        """The robot's own word. Returns False if it contradicts the grippers."""
        self.release(identity)
        if held and self._grips:
            grips = sorted(filter(None, self._grips.values()), key=lambda grip: (bool(grip.held), -grip.since_ns))
            if not grips:
                return False
            grips[0].held, grips[0].is_guess = identity, False
        elif held:
            self._told[identity] = now
        return True

    def release(self, identity: Identity) -> None:
        self.movement.carried.discard(identity)
        self._told.pop(identity, None)
        for grip in filter(None, self._grips.values()):
            grip.held = None if grip.held is identity else grip.held

    def find_objects(self, seen: Collection[Identity], vanished: Sequence[Identity], now: int) -> None:
        """A signal does not say what is held. It is what moves, or else what went out of sight at the grasp."""
        # Once it has been in view for a moment, the images take over from an edit.
        self._told = {
            i: at for i, at in self._told.items() if i not in seen or i in self.movement.raised or now - at < SECOND
        }
        for grip in filter(None, self._grips.values()):
            carried = {
                identity for identity in self.movement.carried if identity.last_seen_ns > grip.since_ns - SECOND // 2
            }
            moving = (carried or self.movement.raised) - self.held
            if grip.held in self.movement.carried:
                grip.is_guess = False
            elif grip.is_guess and grip.held in seen and grip.held and not self.movement.has_left_its_place(grip.held):
                grip.held = None
            if moving and (grip.held is None or (grip.is_guess and carried)):
                grip.held = max(moving, key=lambda identity: (identity.last_seen_ns, identity.name))
                grip.is_guess = grip.held not in self.movement.carried
            elif grip.held is None:
                grip.held, grip.is_guess = self._hidden_by(grip, vanished, now), True

    def _hidden_by(self, grip: _Grip, vanished: Sequence[Identity], now: int) -> Identity | None:
        def gap(identity: Identity) -> int:
            return abs(identity.last_seen_ns - grip.since_ns)

        near = sorted((i for i in vanished if gap(i) <= _BEFORE_GRASP_NS and i not in self.held), key=gap)
        if not near or now - near[0].last_seen_ns < _HIDDEN_NS:
            return None
        return near[0] if len(near) == 1 or gap(near[1]) - gap(near[0]) > _CLEARLY_NEARER_NS else None
