"""What each object moves with: a support, a container, or a gripper or a hand. This alone sets an object's `parent`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import areas, centre, extent, share_inside
from ..core.predicates import columns
from ..core.scene import NEVER, SECOND, Box
from ..core.settings import setting
from ..core.view import View
from .movement import Path
from .objects import Link, Parent, Sight, Source, WorldObject
from .settings import WorldSettings
from .signals import Signals
from .supports import container_under


@dataclass(frozen=True)
class AttachmentNumbers:
    """`tools/fit_world.py` tries each across its range."""

    min_lift_box_sizes: float = setting(0.5, "By which a carried thing has moved. More misses short picks.", (0.2, 1.0))
    min_slide_box_sizes: float = setting(1.5, "The same, while it seems to rest on something all the way.", (0.5, 3.0))
    gripper_box_sizes: float = setting(2.0, "Within which one gripper is at two things. More misses picks.", (0.0, 3.0))
    still_box_sizes: float = setting(0.1, "Within which a still thing stays. More ends slow carries.", (0.05, 0.2))
    place_delay_s: float = setting(1.0, "Of stillness that puts a thing down. More delays places.", (0.4, 2.0))
    place_delay_in_gripper_s: float = setting(1.2, "The same, with an arm at it and a support under it.", (0.4, 2.0))
    min_support_in_gripper: float = setting(0.85, "How probable that support must be. More delays places.", (0.5, 0.99))
    contact_timeout_s: float = setting(0.6, "With no arm at a thing, until they have parted.", (0.2, 1.5))
    support_delay_s: float = setting(0.3, "For which a new support must show. More misses a quick drop.", (0.1, 1.0))
    missing_s: float = setting(2.0, "Until a missing, followed thing has moved. More keeps stale facts.", (1.0, 10.0))
    vanished_s: float = setting(1.0, "Out of sight, until a carried thing may be put away.", (0.4, 2.0))
    vanished_in_gripper_s: float = setting(2.5, "The same, while the gripper stays there.", (1.0, 5.0))
    min_passing_box_sizes: float = setting(0.6, "Moved sideways, to pass behind a container.", (0.3, 2.0))
    max_drop_box_sizes: float = setting(1.0, "Above a rim, from which a thing falls in. More guesses.", (0.0, 3.0))


NUMBERS = AttachmentNumbers()
_IN_SIGHT_NS = 3 * SECOND // 10  # A thing that was seen this lately was seen being let go.
_JUST_CARRIED_NS = 2 * SECOND
_IN_GRIPPER = 0.5  # The share of a thing's box that lies in a gripper's.


class Attachment:
    def __init__(self, signals: Signals, numbers: AttachmentNumbers = NUMBERS):
        self.signals, self.numbers = signals, numbers
        self._gripper_ns = NEVER  # When a gripper was last seen, or seen to let go.
        self._is_told_empty = False

    def observe(
        self, view: View, seen: Sequence[WorldObject], unseen: Sequence[WorldObject], settings: WorldSettings
    ) -> None:
        """`seen` has the object of each of the view's tracks."""
        now, (on, inside, above) = view.stamp_ns, _holding(view, seen)
        support, is_related = _support_probabilities(view, on | inside), _is_related(view)
        raised = [thing for thing, is_raised in zip(seen, above.any(1) & (support == 0), strict=True) if is_raised]
        self._gripper_ns = now if view.grippers else self._gripper_ns
        for position, thing in enumerate(seen):
            assert thing.path
            if not thing.track.is_surface:
                self._judge_motion(thing, thing.path, support[position], thing in raised, seen)
            parent = thing.parent
            if (
                thing.is_held
                and parent.source is Source.EDIT
                and thing not in raised
                and now - parent.since_ns >= SECOND
            ):
                thing.parent = Parent(Link.HELD, since_ns=parent.since_ns)  # The images take over from the edit.
            elif not thing.is_held and now > parent.since_ns and (is_related[position] or thing.in_transit):
                self._note_support(thing, _support_among(seen, on[position], inside[position], now))
        if self.signals.closed:
            self._identify_grasps(seen, unseen, raised, now)
        for thing in () if view.blindness else unseen:
            if thing.camera == view.frame_id and thing not in self.signals.held:
                self._follow_unseen(thing, seen, view, settings)

    def update_held(self, things: Collection[WorldObject], now: int, settings: WorldSettings) -> None:
        """A gripper's signal wins. Without one, an edit or the images say what is held."""
        signalled, stale_ns = self.signals.held, now - round(settings.memory * SECOND)
        for thing in (thing for thing in things if thing.is_carried or thing.is_held or thing in signalled):
            is_told = thing.is_held and thing.parent.source is Source.EDIT and thing.parent.since_ns >= stale_ns
            thing.is_carried &= thing.last_seen_ns >= stale_ns or thing in signalled
            if thing in signalled or (not self.signals.are_complete and (is_told or thing.is_carried)):
                self._pick_up(thing, Source.SIGNAL if thing in signalled else Source.IMAGES, now)
                thing.present_ns = max(thing.present_ns, now) if thing in signalled else thing.present_ns
            elif thing.is_held:
                self._let_go(thing, now)

    def tell_held(self, thing: WorldObject, is_held: bool, now: int) -> bool:
        """The robot's own word. Returns False if it contradicts the grippers."""
        self._release(thing)
        if is_held and self.signals.are_complete:
            return self.signals.assign(thing)
        if is_held:
            thing.parent, thing.was_carried = Parent(Link.HELD, None, Source.EDIT, now), True
        elif thing.is_held:
            self._let_go(thing, now)
        return True

    def tell_empty(self, things: Collection[WorldObject], is_empty: bool, now: int) -> bool:
        """The robot's own word on all its grippers. Returns False if it contradicts their signals."""
        if self.signals.are_complete:
            return is_empty != bool(self.signals.closed)
        for thing in [thing for thing in things if is_empty and (thing.is_held or thing.is_carried)]:
            self.tell_held(thing, False, now)
        self._is_told_empty, self._gripper_ns = is_empty, NEVER
        return True

    def tell_support(self, thing: WorldObject, link: Link, other: WorldObject, holds: bool, now: int) -> None:
        """The robot says what it rests on or in, or does not. A gripper's signal still wins."""
        if holds and thing not in self.signals.held:
            self._release(thing)
            thing.parent = Parent(link, other, Source.EDIT, now)
        elif not holds and (thing.parent.link, thing.parent.other) == (link, other):
            thing.parent = Parent(Link.LOOSE, None, Source.EDIT, now)

    def lose(self, thing: WorldObject, now: int) -> None:
        """It has been moved, and nobody saw where to."""
        self._release(thing)
        thing.parent = Parent(Link.UNKNOWN, since_ns=now)

    def pass_on(self, newcomer: WorldObject, known: WorldObject) -> None:
        """A newcomer that has been watched for a while knows better how the object has moved, and where it rests."""
        known.paths |= newcomer.paths
        known.is_carried, known.was_carried = newcomer.is_carried, known.was_carried or newcomer.was_carried
        if not known.is_held and newcomer.parent.other is not known:
            known.parent = newcomer.parent

    def is_held(self, thing: WorldObject, is_known: bool, is_seen: bool) -> bool | None:
        """`is_known` says whether its whereabouts are."""
        if thing.is_held:
            return True
        if any(not grip.held for grip in self.signals.closed):  # It may be anything that is out of sight.
            return False if is_seen or thing.is_settled or thing.container else None
        if self.signals.are_complete:
            return False
        return False if is_known and not _may_be_in_gripper(thing) else None

    def is_doubtful(self, thing: WorldObject) -> bool:
        """It is still, and an arm is with it, so it may be held or put down."""
        is_still = thing.path is not None and thing.path.still_s > self.numbers.place_delay_s
        return thing.is_carried and is_still and not self.signals

    def is_hand_empty(
        self, things: Collection[WorldObject], grippers: Mapping[str, Sequence[Box]], watched_since_ns: int | None
    ) -> bool | None:
        """True takes a signal, the robot's word, or a gripper that was lately seen, with nothing that may be in it."""
        if self.signals.closed or any(thing.is_held and thing.is_sure for thing in things):
            return False
        if self.signals or self.signals.unheard:
            return None if self.signals.unheard else True
        if watched_since_ns is None or not (self._is_told_empty or self._gripper_ns >= watched_since_ns):
            return None
        for thing in things:
            is_unsupported = thing.sight is Sight.VISIBLE and thing.parent.other is None and not thing.track.is_surface
            is_within = is_unsupported and any(
                share_inside(thing.box, np.array(g)) > _IN_GRIPPER for g in grippers.get(thing.camera, ())
            )
            is_moving = is_unsupported and thing.path is not None and thing.path.is_under_way
            if thing.is_held or is_within or (thing.is_sure and (is_moving or _may_be_in_gripper(thing))):
                return None
        return True

    def _pick_up(self, thing: WorldObject, source: Source, now: int) -> None:
        if not thing.is_held:
            thing.parent, thing.was_carried, thing.is_ignored = Parent(Link.HELD, None, source, now), True, False

    def _let_go(self, thing: WorldObject, now: int) -> None:
        if now - thing.last_seen_ns < _IN_SIGHT_NS:
            thing.parent, self._gripper_ns = Parent(Link.LOOSE), now
        else:
            thing.parent = Parent(Link.UNKNOWN, since_ns=now)
            thing.put_at(None)

    def _release(self, thing: WorldObject) -> None:
        if thing.is_carried and thing.path:
            thing.path.come_to_rest(thing.track)
        thing.is_carried = False
        self.signals.release(thing)

    def _judge_motion(
        self, thing: WorldObject, path: Path, support: float, is_raised: bool, seen: Sequence[WorldObject]
    ) -> None:
        numbers, now, still, is_supported = self.numbers, path.seen_ns, path.still_s, support > 0
        path.touched_ns = now if thing.track.is_touched else path.touched_ns
        is_away = path.is_away(thing.track, numbers.min_lift_box_sizes)
        is_far = is_away and path.is_away(thing.track, numbers.min_slide_box_sizes)
        thing.moved_ns, path.away_ns = now if is_far else thing.moved_ns, now if is_away else path.away_ns
        if thing.is_carried and now - path.touched_ns < numbers.contact_timeout_s * SECOND:
            # A thing that hovers in a gripper looks much like one that rests, so a bare decision is too little.
            rests = support > numbers.min_support_in_gripper and still > numbers.place_delay_in_gripper_s
        else:
            rests = still > 0 and not is_raised and (is_supported or still >= numbers.place_delay_s)
        if rests:
            if thing.is_carried or still >= numbers.place_delay_s or is_away:
                path.come_to_rest(thing.track)
            if thing.is_carried or still >= numbers.place_delay_s:
                path.stood = path.home
            thing.is_carried = False
        elif is_away and (is_raised or (path.is_under_way and (is_far or not is_supported))):
            thing.is_carried = thing.is_carried or not self._may_be_the_arm(thing, path, seen)
        if thing.is_carried:
            path.carried_ns, path.origin = now, path.home

    def _note_support(self, thing: WorldObject, shown: Parent) -> None:
        """A new support must last, so that one wrong frame changes nothing."""
        parent, waiting = thing.parent, thing.next_parent
        if (shown.link, shown.other) == (parent.link, parent.other) and parent.source is Source.IMAGES:
            thing.next_parent = None
        elif waiting is None or (shown.link, shown.other) != (waiting.link, waiting.other):
            thing.parent, thing.next_parent = Parent(Link.LOOSE) if thing.in_transit else parent, shown
        elif shown.since_ns - waiting.since_ns >= self.numbers.support_delay_s * SECOND:
            thing.parent, thing.next_parent, thing.has_rested = waiting, None, thing.has_rested or bool(waiting.other)
            if container := thing.container:
                container.has_contained = True

    def _identify_grasps(
        self, seen: Sequence[WorldObject], unseen: Sequence[WorldObject], raised: Sequence[WorldObject], now: int
    ) -> None:
        """Among the named things. A closed gripper says by itself that something is held."""
        seen, unseen, raised = ([thing for thing in each if thing.name] for each in (seen, unseen, raised))
        unmoved = [t for t in seen if t.path and not t.path.is_away(t.track, self.numbers.min_lift_box_sizes)]
        vanished = [t for t in unseen if not (t.container or t.hidden_by) and t.sight is not Sight.GONE]
        carried = [thing for thing in (*seen, *unseen) if thing.is_carried]
        self.signals.find_objects(carried, raised, unmoved, vanished, now)

    def _follow_unseen(
        self, thing: WorldObject, seen: Sequence[WorldObject], view: View, settings: WorldSettings
    ) -> None:
        path, now, numbers = thing.path, view.stamp_ns, self.numbers
        if not path or now - thing.last_seen_ns < (_IN_SIGHT_NS if self.signals else numbers.vanished_s * SECOND):
            return
        is_at_gripper = any(share_inside(thing.box, np.array(gripper)) > 0 for gripper in view.grippers)
        if is_at_gripper and not self.signals and now - thing.last_seen_ns < numbers.vanished_in_gripper_s * SECOND:
            return
        carried_ns, path.carried_ns = path.carried_ns, NEVER  # It is put away only once.
        missing_s = (now - thing.sight_ns) / SECOND - numbers.vanished_s
        has_been_missing = missing_s >= numbers.missing_s and not thing.in_transit
        limits = numbers.min_passing_box_sizes, numbers.max_drop_box_sizes
        if thing.last_seen_ns - carried_ns <= _JUST_CARRIED_NS and (
            container := container_under(thing, path, seen, view, settings.containers, *limits)
        ):
            self._release(thing)
            thing.parent, container.has_contained = Parent(Link.IN, container, Source.INFERENCE, now), True
        elif view.is_followed and thing.sight is Sight.MISSING and has_been_missing:
            self.lose(thing, now)

    def _may_be_the_arm(self, thing: WorldObject, path: Path, seen: Sequence[WorldObject]) -> bool:
        """It was never seen to rest, is back in its place, or is at a gripper that carries something else."""
        if path.is_back(thing.box, self.numbers.min_lift_box_sizes):
            return True
        reach = self.numbers.gripper_box_sizes * extent(path.home)
        return not (thing.has_rested or thing.belief.label is not None) or any(
            other.is_carried
            and other.is_sure
            and other.paths[thing.camera].moves > path.moves
            and max(share_inside(thing.box, other.box), share_inside(other.box, thing.box)) < 0.5
            and np.linalg.norm(centre(other.box) - centre(path.home)) < reach
            for other in seen
        )


def _may_be_in_gripper(thing: WorldObject) -> bool:
    return thing.parent.link is Link.UNKNOWN or (thing.sight is Sight.HIDDEN and not thing.hidden_by)


def _holding(view: View, seen: Sequence[WorldObject]) -> list[np.ndarray]:
    """(N, N) for `on`, `in` and `above`. A scrap carries nothing."""
    column, holds = columns(view.prediction.meanings), view.prediction.holds
    is_sure = np.array([thing.is_sure for thing in seen], bool)
    return [
        holds[..., column[name]] & is_sure if name in column else np.zeros((len(seen),) * 2, bool)
        for name in ("on", "in", "above")
    ]


def _support_probabilities(view: View, rests_on: np.ndarray) -> np.ndarray:
    """For each thing, that of its likeliest support or container, and 0 if it has none."""
    column = columns(view.prediction.meanings)
    resting = view.prediction.probabilities[..., [column[name] for name in ("on", "in") if name in column]]
    return np.nan_to_num(resting).max((1, 2), where=rests_on[..., None], initial=0)


def _is_related(view: View) -> np.ndarray:
    return ~np.isnan(view.prediction.probabilities).all((1, 2))


def _support_among(seen: Sequence[WorldObject], on: np.ndarray, inside: np.ndarray, now: int) -> Parent:
    """A container goes before a support, a named one before an unnamed one, and a small one before a large one."""
    link, others = (Link.IN, inside) if inside.any() else (Link.ON, on)
    supports = [seen[position] for position in np.flatnonzero(others).tolist()]
    other = min(supports, key=lambda thing: (not thing.name, float(areas(thing.box))), default=None)
    return Parent(link if other else Link.LOOSE, other, Source.IMAGES, now)
