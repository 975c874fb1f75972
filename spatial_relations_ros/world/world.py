"""The objects of all cameras: who each track is, why the others are not seen, and what moves with what."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.errors import FactError
from ..core.geometry.boxes import STILL, iou, warped
from ..core.geometry.camera import moved
from ..core.scene import NEVER, SECOND, Place, SceneObject
from ..core.view import Track, View
from ..labels.belief import LabelBelief
from ..labels.names import Names, own_name
from .attachment import Attachment
from .cameras import Cameras
from .frame_jumps import jump_in_view, jump_out_of_view
from .movement import Path
from .objects import Link, Parent, Sight, WorldObject
from .places import separation
from .reidentify import is_still_itself, lacks_pose, reidentify
from .settings import WorldSettings
from .signals import Signals
from .supports import with_likely_supports
from .visibility import Vacancies, note_unseen

MAX_REMEMBERED = 512  # Named objects. There may be as many unnamed ones.
_DRIFT_NS = 3 * SECOND  # Beyond this, the errors of following the camera add up.
_PATH_NS = 10 * SECOND  # An unseen object's path is kept for this long.
_SCRAP_NS = SECOND  # A scrap is dropped when it has been unseen for this long.
_SAME_BOX = 0.5


@dataclass(frozen=True)
class Observation:
    """What one view tells the facts."""

    view: View  # With only the tracks that count as evidence.
    seen: list[WorldObject]  # The object of each of those.
    covered: list[WorldObject]  # Followed, but wholly behind something.
    elapsed: float  # The seconds since that camera's frame before.


class World:
    def __init__(self, settings: WorldSettings, grippers: Sequence[str] = ()):
        self.settings, self.fixed_frame = settings, settings.fixed_frame.lstrip("/")
        self.objects: dict[int, WorldObject] = {}  # By id. A lost object stays, so that it can be recognised.
        self.cameras, self.attachment, self._ids = Cameras(), Attachment(Signals(grippers)), itertools.count(1)
        self.notices: list[str] = []  # For the log. Whoever reads them clears them.
        self.own_names: Mapping[str, str] = {}  # The label of each name that the user's problem has.
        self.empty({})

    def empty(self, numbers: Mapping[str, int]) -> None:
        """Only what the user rejected, and what the grippers last said, outlast this. Names go on from `numbers`."""
        rejected = [thing for thing in self.objects.values() if thing.belief.rejected and not thing.name]
        for thing in rejected:
            thing.first_seen_ns = thing.last_seen_ns = thing.present_ns = NEVER
            thing.parent, thing.paths, thing.names, thing.is_carried = Parent(Link.LOOSE), {}, {}, False
        self.objects, self.names = {thing.id: thing for thing in rejected}, Names(self.settings.name_prefix, numbers)
        self.attachment = Attachment(self.attachment.signals.emptied(), self.attachment.numbers)
        self._owners: dict[str, dict[str, WorldObject]] = {}  # By camera and track id.
        self._vacancies = Vacancies()

    def remember(self, name: str, sighting: SceneObject, seen_ns: int, camera: str, place: Place | None) -> WorldObject:
        """An object of an earlier run."""
        thing = self._create(Track.of(sighting), camera, seen_ns)
        thing.belief, thing.names = LabelBelief.remembered(sighting.label, sighting.score), {sighting.label: name}
        thing.first_seen_ns, thing.place, thing.is_sure = NEVER, place, True
        return thing

    def break_before(self, view: View, arrival_ns: int | None) -> str:
        """Why this frame cannot continue the world; empty if it can. Raises FactError for a frame to leave out."""
        viewpoint, known = view.viewpoint, self.cameras.cameras.get(view.frame_id)
        if viewpoint and self.fixed_frame not in ("", viewpoint.fixed_frame):
            raise FactError(
                f"camera {view.frame_id!r} gives places in {viewpoint.fixed_frame}, not {self.fixed_frame}; "
                "give all nodes one fixed_frame"
            )
        has_restarted = known is not None and known.epoch != view.epoch
        cause = self.cameras.break_before(view, arrival_ns, self.settings, bool(viewpoint or self.fixed_frame))
        self.fixed_frame = viewpoint.fixed_frame if viewpoint else self.fixed_frame
        if has_restarted:  # Its track ids start anew.
            self._owners.pop(view.frame_id, None)
        return cause

    def observe(self, whole: View) -> Observation:
        camera, now = self.cameras.cameras[whole.frame_id], whole.stamp_ns
        before, whole = camera.view, camera.take(whole)
        view = whole.only([position for position, track in enumerate(whole.objects) if track.is_measured])
        # 1. Whatever is known by its box moves with the camera.
        self._follow_camera(view, has_cut=view.cuts > before.cuts and before.epoch == view.epoch)
        # 2. Each track has an object: its own so far, or a new one.
        seen = self._objects_of(view, before)
        # 3. A new one may turn out to be one that was lost, or that another camera sees. Otherwise it may get a name.
        owners = self._owners[view.frame_id]
        predicted = [(owners[t.id], t) for t in whole.objects if not t.is_measured and t.id in owners]
        seen = self._recognise(seen, view)
        # 4. The others are hidden, out of view, missing or gone.
        is_seen = set(seen)
        covered = [thing for thing, _ in predicted if thing not in is_seen and thing.id in self.objects]
        unseen = [thing for thing in self.objects.values() if thing not in is_seen]
        for thing, track in predicted:
            thing.hear_label(track, view, 0.0)
            thing.present_ns = max(thing.present_ns, now)
        self._note_gone(unseen, view)
        note_unseen(unseen, seen, covered, view)
        # 5. Each moves with its parent.
        view = with_likely_supports(view, seen, self.settings.containers)
        for thing in seen:
            path = thing.paths.get(view.frame_id) or thing.paths.setdefault(view.frame_id, Path.at(thing.track))
            path.extend(
                thing.box, STILL if view.motion is None else view.motion, now, self.attachment.numbers.still_box_sizes
            )
        self.attachment.observe(view, seen, unseen, self.settings)
        for thing in sorted((thing for thing in unseen if thing.container), key=lambda thing: len(thing.ancestors())):
            thing.stay_in(thing.container)  # type: ignore[arg-type]
        self._drop_doubles(unseen, seen, view)
        counted = [position for position, thing in enumerate(seen) if not thing.is_ignored]
        return Observation(view.only(counted), [seen[position] for position in counted], covered, camera.elapsed)

    def pass_time(self, now: int) -> None:
        """Call this after each frame, signal or edit too."""
        self.attachment.update_held(self.objects.values(), now, self.settings)
        stale_ns = now - round(self.settings.memory * SECOND)
        named, unnamed = [t for t in self.objects.values() if t.name], [t for t in self.objects.values() if not t.name]
        for thing in unnamed:
            if thing.present_ns < (stale_ns if thing.is_sure else now - _SCRAP_NS) and not _is_worth_keeping(thing):
                self._drop(thing)
        for group in (named, [thing for thing in unnamed if thing.id in self.objects]):
            for thing in sorted(group, key=lambda thing: (thing.has_place, thing.last_seen_ns))[:-MAX_REMEMBERED]:
                self._drop(thing)

    def named(self, name: str) -> WorldObject | None:
        return next((thing for thing in self.objects.values() if thing.name == name), None) if name else None

    def owner_of(self, track_id: str, camera: str) -> WorldObject | None:
        return self._owners.get(camera, {}).get(track_id)

    def tracks_of(self, thing: WorldObject) -> list[tuple[str, str]]:
        """Each camera that has a track of it, with that track's id."""
        return [(camera, key) for camera, own in self._owners.items() for key, owner in own.items() if owner is thing]

    def sight_of(self, thing: WorldObject, now: int) -> Sight:
        """Once its camera stops sending, nothing is known of it but that it is not seen."""
        camera = self.cameras.cameras.get(thing.camera)
        return thing.sight if camera and camera.is_live(now, self.settings) else Sight.OUT_OF_VIEW

    def notice(self, text: str) -> None:
        self.notices = [*self.notices[-9:], text]

    def _create(self, track: Track, camera: str, now: int) -> WorldObject:
        thing = WorldObject(next(self._ids), track, camera, now, now, now, np.array(track.appearance))
        self.objects[thing.id] = thing
        return thing

    def _drop(self, thing: WorldObject, successor: WorldObject | None = None) -> None:
        del self.objects[thing.id]
        self._unlink(thing, list(self._owners))
        self.attachment.signals.release(thing)
        for other in self.objects.values():
            other.hidden_by = successor if other.hidden_by is thing else other.hidden_by
            if (parent := other.parent).other is thing:
                is_kept = successor is not None and successor is not other
                other.parent = (
                    Parent(parent.link, successor, parent.source, parent.since_ns) if is_kept else Parent(Link.LOOSE)
                )
            other.next_parent = None if other.next_parent and other.next_parent.other is thing else other.next_parent

    def _unlink(self, thing: WorldObject, cameras: Sequence[str]) -> None:
        for camera, key in self.tracks_of(thing):
            if camera in cameras:
                del self._owners[camera][key]

    def _follow_camera(self, view: View, has_cut: bool) -> None:
        now, motion = view.stamp_ns, STILL if view.motion is None else view.motion
        for thing in list(self.objects.values()):
            if has_cut and thing.camera == view.frame_id and not thing.place:
                self.attachment.lose(thing, now)
                thing.paths.clear()
                if not (thing.name or thing.belief.rejected):
                    self._drop(thing)
            if (path := thing.paths.get(view.frame_id)) and now - path.seen_ns > _PATH_NS and not thing.in_transit:
                del thing.paths[view.frame_id]
            elif path and motion is not STILL:
                path.follow_camera(motion)
            if motion is not STILL and thing.camera == view.frame_id and now - thing.last_seen_ns < _DRIFT_NS:
                thing.drifted_box = warped(thing.box, motion)

    def _objects_of(self, view: View, before: View) -> list[WorldObject]:
        owners, known = self._owners.setdefault(view.frame_id, {}), self.objects.values()
        if view.viewpoint and before.viewpoint:
            tracked = [(owners[track.id], track) for track in view.objects if track.id in owners]
            self._shift_places(
                jump_in_view(tracked, (before.viewpoint.pose, view.viewpoint.pose), view.stamp_ns), known
            )
        for track in view.objects:
            if track.id not in owners or not is_still_itself(owners[track.id], track, view, known):
                owners[track.id] = self._create(track, view.frame_id, view.stamp_ns)
            owners[track.id].see(track, view)
        return [owners[track.id] for track in view.objects]

    def _recognise(self, seen: list[WorldObject], view: View) -> list[WorldObject]:
        now, is_seen, naming_time = view.stamp_ns, set(seen), self.settings.naming_time
        unseen = [thing for thing in self.objects.values() if thing not in is_seen]
        if view.viewpoint and not any(thing.name and thing.first_seen_ns < now - SECOND for thing in seen):
            strangers = [t.track for t in seen if t.track.place and t.track.is_labelled and not t.name]
            missed = [thing for thing in self._vacancies.doubted(view.frame_id) if thing.place and thing.name]
            self._shift_places(jump_out_of_view(strangers, missed), unseen)
        decision = reidentify(seen, unseen, view, self._vacancies, naming_time)
        for newcomer, known in decision.matches.items():
            self._merge(newcomer, known, view)
        seen = [decision.matches.get(thing, thing) for thing in seen]
        for thing in sorted(seen, key=_left_to_right) if self.own_names else seen:
            if thing.name or thing.belief.label is None or now - thing.labelled_ns < naming_time * SECOND:
                continue
            if thing not in decision.undecided and not thing.is_ignored:
                thing.names[thing.label] = self._new_name(thing.label)
            elif lacks_pose(thing, unseen, view):
                self.notice(
                    f"A {thing.label} is in view, and gets no name: the frame has no pose in {self.fixed_frame}, so it "
                    "cannot be told from the remembered ones. Give it tf and depth, or use another memory_file."
                )
        return seen

    def _new_name(self, label: str) -> str:
        """A name of the user's goes to the thing that has its label now, even if another had it before."""
        taken = {thing.name for thing in self.objects.values()}
        name = own_name(self.own_names, label, taken) or self.names.new(label, self.own_names)
        for thing in self.objects.values() if name in self.own_names else ():
            thing.names = {key: own for key, own in thing.names.items() if own != name}
        return name

    def _merge(self, newcomer: WorldObject, known: WorldObject, view: View) -> None:
        """The known object goes on, with the newcomer's tracks and what has been seen of it since."""
        if known.place and newcomer.place and separation(known.place, newcomer.place) > 1:
            known.put_at(None)
            known.moved_ns = view.stamp_ns
            if not known.in_transit:
                self.attachment.lose(known, newcomer.first_seen_ns - 1)
        if view.stamp_ns - newcomer.first_seen_ns > SECOND:
            self.attachment.pass_on(newcomer, known)
        tracks = self.tracks_of(newcomer)
        self._unlink(known, [camera for camera, _ in tracks])
        self._drop(newcomer, known)
        for camera, key in tracks:
            self._owners[camera][key] = known
        known.absorb(newcomer, view)

    def _note_gone(self, unseen: list[WorldObject], view: View) -> None:
        for thing in self._vacancies.observe(view, [t for t in unseen if t.is_settled and not t.container]):
            thing.set_sight(Sight.GONE, view.stamp_ns)
            self._unlink(thing, list(self._owners))

    def _drop_doubles(self, unseen: list[WorldObject], seen: list[WorldObject], view: View) -> None:
        """An unnamed thing whose box another has taken over was a second track of that one."""
        for thing in unseen:
            is_recent = thing.camera == view.frame_id and view.stamp_ns - thing.last_seen_ns <= SECOND
            is_unlabelled = not (thing.track.is_labelled or thing.name or thing.belief.rejected)
            others = (other for other in seen if other.track.is_surface == thing.track.is_surface)
            if is_recent and is_unlabelled and any(iou(thing.box, other.box) > _SAME_BOX for other in others):
                self._drop(thing)

    def _shift_places(self, jump: np.ndarray | None, things: Collection[WorldObject]) -> None:
        if jump is None:
            return
        shifts = []
        for thing in things:
            if place := thing.place:
                position = moved(jump, np.array(place.position))
                shifts.append(np.linalg.norm(position - place.position))
                thing.put_at(Place(tuple(position.tolist()), place.size))
        self._vacancies.forget_views()
        advice = "Remembered places were moved with it; odom does not jump."
        self.notice(f"The frame {self.fixed_frame} jumped by {np.median(shifts):.2f} m. {advice}")


def _left_to_right(thing: WorldObject) -> tuple[float, float]:
    """A stack counts as standing where its lowest thing does, and goes from the bottom up."""
    below = [other for other in thing.ancestors() if other.label == thing.label]
    return float([thing, *below][-1].box[::2].sum()), -float(thing.box[3])


def _is_worth_keeping(thing: WorldObject) -> bool:
    """Of an unnamed thing that is no longer seen: it stands in a known place, was rejected, or may have a label."""
    has_lasted = thing.is_sure and thing.last_seen_ns - thing.first_seen_ns >= SECOND
    may_be_member = bool(thing.belief.candidates) or (thing.belief.label is not None and not thing.is_ignored)
    return bool(thing.belief.rejected) or (has_lasted and (may_be_member or (thing.has_place and not thing.is_ignored)))
