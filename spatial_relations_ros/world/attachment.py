"""What each object moves with: a gripper or a hand, a container, or nothing."""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto

import numpy as np

from ..core.predicates import columns
from ..core.scene import NEVER, SECOND, Scene
from .containers import is_surface
from .movement import Path, Paths
from .numbers import FITTED, Numbers
from .objects import Sight, WorldObject
from .putting_away import container_under
from .settings import WorldSettings
from .signals import Signals

_IN_SIGHT_NS = 3 * SECOND // 10  # a thing that was seen this lately was seen being let go
_JUST_CARRIED_NS = 2 * SECOND


class Move(Enum):
    PICKED = auto()
    PUT_AWAY = auto()  # into its `container`
    MOVED_UNSEEN = auto()


class Attachment:
    def __init__(self, signals: Signals | None = None, numbers: Numbers = FITTED):
        self.signals, self.numbers = Signals() if signals is None else signals, numbers
        self.put_away: set[WorldObject] = set()  # in a container by inference, and not seen since
        self._paths = Paths()
        self._carried: set[WorldObject] = set()  # by the images alone
        self._doubtful: set[WorldObject] = set()  # still, and with an arm: it may be held or put down
        self._told: dict[WorldObject, int] = {}  # held by an edit, on a robot with no signal, and since when
        self._untraced: set[WorldObject] = set()  # last seen being carried, long ago
        self._reported: set[WorldObject] = set()  # as held, by `take_moves`
        self._newly_put_away: list[WorldObject] = []
        self._missing_ns: dict[WorldObject, int] = {}  # since when each has been missing from plain view
        self._taken: list[WorldObject] = []  # by nobody knows whom, since `take_moves`

    def emptied(self) -> "Attachment":
        return Attachment(self.signals.emptied(), self.numbers)

    @property
    def has_signal(self) -> bool:
        return bool(self.signals)

    @property
    def held(self) -> set[WorldObject]:
        return self.signals.held if self.signals and not self.signals.unheard else self._held_by_any_account()

    def is_held(self, thing: WorldObject, is_known: bool, is_seen: bool) -> bool | None:
        """`is_known` says whether its whereabouts are."""
        if thing in self.held:
            return True
        if any(not grip.held for grip in self.signals.closed):  # it may be anything that is out of sight
            return False if is_seen or thing.is_settled or thing.container else None
        if self.signals and not self.signals.unheard:
            return False
        is_under_arm = thing.sight is Sight.HIDDEN and not thing.hidden_by
        return False if is_known and not is_under_arm and thing not in self._untraced else None

    def is_hand_empty(self, is_watched: bool) -> bool | None:
        if self.held or self.signals.closed:
            return False
        if self.signals.unheard:
            return None
        return True if self.signals or (is_watched and not self._untraced) else None

    def is_doubtful(self, thing: WorldObject) -> bool:
        return thing in self._doubtful and not self.signals

    def tell(self, thing: WorldObject, held: bool, now: int) -> bool:
        """The robot's own word. Returns False if it contradicts the grippers."""
        self._release(thing)
        if held and self.signals and not self.signals.unheard:
            return self.signals.assign(thing)
        if held:
            self._told[thing] = now
        return True

    def put_down(self, thing: WorldObject) -> None:
        """The robot says what it rests on. A gripper's signal still wins."""
        if not self.signals:
            self._release(thing)

    def observe(
        self, scene: Scene, named: dict[int, WorldObject], unseen: Sequence[WorldObject], settings: WorldSettings
    ) -> None:
        now, seen = scene.stamp_ns, set(named.values())
        self._paths.observe(scene, named, self.numbers)
        supported, above = (_holds_of(scene, names) for names in (("on", "in"), ("above",)))
        raised = {thing for position, thing in named.items() if above[position] and not supported[position]}
        for position, thing in named.items():
            if (path := self._paths.of(thing)) and not is_surface(thing.label):
                path.touched_ns = now if scene.objects[position].id in scene.cues.touched else path.touched_ns
                self._judge(thing, path, supported[position], thing in raised, now)
        self.put_away, self._untraced = self.put_away - seen, self._untraced - seen
        self._missing_ns = {thing: at for thing, at in self._missing_ns.items() if thing.sight is Sight.MISSING}
        # Once it has been in view for a moment, the images take over from an edit.
        self._told = {t: at for t, at in self._told.items() if t not in seen or t in raised or now - at < SECOND}
        if self.signals.closed:
            unmoved = {
                t for t in seen if (path := self._paths.of(t)) and not path.is_away(t.sighting, self.numbers.picked_up)
            }
            vanished = [t for t in unseen if not (t.container or t.hidden_by) and t.sight is not Sight.GONE]
            self.signals.find_objects(self._carried, raised, unmoved, vanished, now)
        for thing in () if scene.cues.blind else unseen:
            if thing.camera == scene.frame_id and thing not in self.signals.held:
                self._follow_unseen(thing, seen, scene, settings)

    def take_moves(
        self, members: Collection[WorldObject], now: int, settings: WorldSettings
    ) -> list[tuple[Move, WorldObject]]:
        """What has been picked up or let go out of sight since the last call. `members` are those in the facts."""
        for thing in self.held | self._carried:
            is_stale = thing not in self.signals.held and now - thing.last_seen_ns > settings.memory * SECOND
            if thing not in members or (is_stale and now - self._told.get(thing, NEVER) > settings.memory * SECOND):
                self._release(thing)
                self._untraced.add(thing)
        self._untraced.intersection_update(members)
        before, self._reported = self._reported, self.held
        moves = [(Move.PICKED, thing) for thing in self._reported - before]
        for thing in self._reported:
            thing.in_transit, thing.was_carried, thing.container = True, True, None
            self.put_away.discard(thing)
        for thing in before - self._reported - self.put_away:
            if now - thing.last_seen_ns < _IN_SIGHT_NS:
                thing.in_transit = False
            else:
                thing.put_at(None)
                moves.append((Move.MOVED_UNSEEN, thing))
        moves += [(Move.PUT_AWAY, thing) for thing in self._newly_put_away]
        moves += [(Move.MOVED_UNSEEN, thing) for thing in self._taken]
        self._newly_put_away, self._taken = [], []
        return sorted((move for move in moves if move[1] in members), key=lambda move: move[1].name)

    def _held_by_any_account(self) -> set[WorldObject]:
        return self._carried | self._told.keys() | self.signals.held

    def _release(self, thing: WorldObject) -> None:
        if thing in self._carried and (path := self._paths.of(thing)):
            path.come_to_rest(thing.sighting)
        for group in (self._carried, self._doubtful, self._untraced):
            group.discard(thing)
        self._told.pop(thing, None)
        self.signals.release(thing)

    def _judge(self, thing: WorldObject, path: Path, is_supported: bool, is_raised: bool, now: int) -> None:
        numbers, is_away = self.numbers, path.is_away(thing.sighting, self.numbers.picked_up)
        still, is_touched = (now - path.moved_ns) / SECOND, now - path.touched_ns < numbers.parting * SECOND
        needed = numbers.pushed if is_supported else numbers.picked_up
        if is_touched and thing in self._carried:
            rests = is_supported and still > numbers.lingering
        else:
            rests = still > 0 and not is_raised and (is_supported or still >= numbers.put_down)
        if rests:
            if thing in self._carried or still >= numbers.put_down or is_away:
                path.come_to_rest(thing.sighting)
                thing.in_transit = thing.in_transit and thing in self.held
            self._carried.discard(thing)
        elif (is_raised and is_away) or (path.moves >= 2 and path.is_away(thing.sighting, needed)):
            self._carried.add(thing)
        if thing in self._carried:
            path.carried_ns, path.origin = now, path.home
        is_doubtful = thing in self._carried and still > numbers.put_down
        self._doubtful.add(thing) if is_doubtful else self._doubtful.discard(thing)

    def _follow_unseen(
        self, thing: WorldObject, seen: Iterable[WorldObject], scene: Scene, settings: WorldSettings
    ) -> None:
        path, patience = self._paths.of(thing), _IN_SIGHT_NS if self.signals else self.numbers.vanished * SECOND
        if not path or scene.stamp_ns - thing.last_seen_ns < patience:
            return
        carried_ns, path.carried_ns = path.carried_ns, NEVER  # so that it is put away only once
        if thing.last_seen_ns - carried_ns <= _JUST_CARRIED_NS and (
            container := container_under(thing, path, seen, scene, settings.containers, self.numbers)
        ):
            self._release(thing)
            thing.go_with(container)
            self.put_away.add(thing)
            self._newly_put_away.append(thing)
        elif scene.cues.followed and thing.sight is Sight.MISSING and not thing.in_transit:
            since = self._missing_ns.setdefault(thing, scene.stamp_ns)
            if scene.stamp_ns - since >= self.numbers.missing * SECOND:
                self._taken.append(thing)
                thing.in_transit = True


def _holds_of(scene: Scene, names: tuple[str, ...]) -> list[bool]:
    """For each object, whether it is the subject of any of these relations."""
    column = columns(scene.prediction.meanings)
    return np.ravel(scene.prediction.holds[..., [column[n] for n in names if n in column]].any((1, 2))).tolist()
