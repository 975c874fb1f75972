"""Who is who: which named object each tracked detection is, across occlusions, picks and cameras."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.geometry.boxes import STILL, warped
from ..core.geometry.camera import moved
from ..core.names import safe_stem
from ..core.scene import NEVER, SECOND, Place, Scene, SceneObject
from ..seeing.appearance import unlikeness
from .frame_jumps import jump_in_view, jump_out_of_view
from .objects import Sight, WorldObject
from .places import Vacancies, match_by_place, separation
from .recognition import (
    SAME_COLOURS,
    contradicts,
    emerges,
    is_covered,
    is_elsewhere,
    is_mislabelled,
    left_in_place,
    recognise,
    relabelled,
)

MAX_REMEMBERED = 512
_MAX_STEMS = 4096
_UNBROKEN_NS, _LONGEST_STEP = 6 * SECOND // 10, 4.0  # a track this recent may move this far, in `separation`
_DRIFT_NS = 3 * SECOND  # beyond this, the errors of following the camera add up
_RIVAL_PATIENCE = 4  # naming times


@dataclass
class Sighted:
    """What one frame told the roster."""

    named: dict[int, WorldObject]  # by position in the frame
    moved: list[WorldObject] = field(default_factory=list)  # found again in another place
    gone: list[WorldObject] = field(default_factory=list)  # their places were seen empty
    covered: list[WorldObject] = field(default_factory=list)  # followed, but wholly behind something
    mistaken: list[WorldObject] = field(default_factory=list)  # they were never what they were called
    jump: float = 0.0  # metres by which the fixed frame jumped


@dataclass
class _Tracks:
    """Of one camera."""

    owners: dict[str, tuple[WorldObject, int]] = field(default_factory=dict)  # and since when the track is theirs
    newcomers: dict[str, tuple[int, int]] = field(default_factory=dict)  # when each was first and last seen
    pose: np.ndarray | None = None


class Roster:
    def __init__(self, prefix: str = ""):
        self.objects: dict[str, WorldObject] = {}
        self.numbers: Counter[str] = Counter()  # the last that each stem was given
        self._prefix = f"{safe_stem(prefix)}_" if prefix else ""
        self._tracks: dict[str, _Tracks] = {}
        self._vacancies = Vacancies()
        self._missed: dict[
            WorldObject, list[int]
        ] = {}  # those just found gone, and when to look for them among newcomers

    def observe(self, scene: Scene, naming_time: float) -> Sighted:
        tracks, objects, now = self._tracks.setdefault(scene.frame_id, _Tracks()), scene.objects, scene.stamp_ns
        self._drift_with_camera(scene)
        claimed = self.known(scene)
        result = Sighted({}, jump=self._follow_jump(scene, claimed, tracks))
        result.mistaken = [tracks.owners[track][0] for track in scene.cues.withdrawn if track in tracks.owners]
        result.mistaken += [thing for thing in claimed.values() if is_mislabelled(thing)]
        for thing in dict.fromkeys(result.mistaken):
            self.forget(thing.name)
        claimed = {position: thing for position, thing in claimed.items() if thing not in result.mistaken}
        for position, thing in claimed.items():
            if _bears_out(thing, objects[position], scene) and not self._has_leapt_to_twin(thing, objects[position]):
                result.named[position] = thing
                thing.see(objects[position], scene)
        nameless = [position for position in range(len(objects)) if position not in result.named]
        before = tracks.newcomers
        tracks.newcomers = {track: times for track, times in before.items() if now - times[1] <= SECOND}
        for position in nameless:
            tracks.newcomers[objects[position].id] = (before.get(objects[position].id, (now,))[0], now)
        if scene.viewpoint:
            self._name_by_place(scene, result)
        self._name_by_appearance(scene, result, naming_time)
        for position in result.named:
            tracks.newcomers.pop(objects[position].id, None)
        while len(self.objects) > MAX_REMEMBERED:
            self.forget(min(self.objects.values(), key=lambda i: (i.has_place, i.last_seen_ns)).name)
        return result

    def known(self, scene: Scene) -> dict[int, WorldObject]:
        """By position in the frame, going by the track ids alone."""
        owners = self._tracks.get(scene.frame_id, _Tracks()).owners
        found = {position: owners[item.id] for position, item in enumerate(scene.objects) if item.id in owners}
        return {position: thing for position, (thing, since) in found.items() if since <= scene.stamp_ns}

    def owner_of(self, track: str, camera: str) -> WorldObject | None:
        return self._tracks.get(camera, _Tracks()).owners.get(track, (None,))[0]

    def track_of(self, thing: WorldObject) -> list[tuple[str, str]]:
        """Its id in each camera that has one for it."""
        owners = ((camera, track, owner) for camera, own in self._tracks.items() for track, owner in own.owners.items())
        return [(camera, track) for camera, track, (owner, _) in owners if owner is thing]

    def name_of(self, track: str, camera: str) -> str | None:
        owner = self._tracks.get(camera, _Tracks()).owners.get(track)
        return owner[0].name if owner and track not in self._tracks[camera].newcomers else None

    def reunite(self, now: int) -> list[tuple[str, str]]:
        """An object may be seen in its new place before its old one is seen empty, and get a new name there.

        That newcomer now takes the old name. Returns each name that ends, with the one that replaces it.
        """
        self._missed = {
            i: times
            for i, times in self._missed.items()
            if times and i.sight is Sight.GONE and self.objects.get(i.name) is i
        }
        renamed, gone = [], list(self._missed)
        for thing in (thing for thing in gone if self._missed[thing][0] <= now):
            self._missed[thing].pop(0)
            twins = [other for other in self.objects.values() if other is not thing and _are_twins(other, thing)]
            newer = [i for i in twins if i.has_place and i.first_seen_ns > thing.last_seen_ns]
            brought = [i for i in newer if i.place and self._vacancies.was_empty(i.place, i.first_seen_ns)]
            if len(brought) == 1 and not any(twin in gone for twin in twins):
                renamed.append((brought[0].name, thing.name))
                self.objects[thing.name] = self.objects.pop(brought[0].name)
                brought[0].become(thing)
        return renamed

    def remember(self, name: str, sighting: SceneObject, last_seen_ns: int, camera: str, place: Place | None) -> None:
        """An object of an earlier run."""
        self.objects[name] = WorldObject(
            name, sighting, np.array(sighting.appearance), NEVER, last_seen_ns, camera, place
        )

    def forget_tracks(self, camera: str) -> None:
        """The camera's ids start anew."""
        self._tracks.pop(camera, None)

    def forget(self, name: str) -> None:
        self._release(self.objects.pop(name), self._tracks.values())

    def _release(self, thing: WorldObject, cameras: Iterable[_Tracks]) -> None:
        for tracks in cameras:
            tracks.owners = {track: owner for track, owner in tracks.owners.items() if owner[0] is not thing}

    def _give(self, thing: WorldObject, position: int, scene: Scene, result: Sighted) -> None:
        tracks, item = self._tracks[scene.frame_id], scene.objects[position]
        self._release(thing, [tracks])
        tracks.owners[item.id], result.named[position] = (thing, tracks.newcomers[item.id][0]), thing
        thing.see(item, scene)
        thing.in_transit = False

    def _drift_with_camera(self, scene: Scene) -> None:
        if scene.motion is not None and not np.array_equal(scene.motion, STILL):
            for thing in self.objects.values():
                if thing.camera == scene.frame_id and scene.stamp_ns - thing.last_seen_ns < _DRIFT_NS:
                    thing.drifted_box = warped(thing.box, scene.motion)

    def _has_leapt_to_twin(self, thing: WorldObject, item: SceneObject) -> bool:
        """When a camera turns quickly, a track in the picture can pass from one object to its twin."""
        last, place = thing.sighting.place, item.place
        if not (last and place and separation(last, place) > 1.5):
            return False
        twins = (i for i in self.objects.values() if i is not thing and i.label == item.label and i.is_settled)
        return any(twin.place and separation(twin.place, place) < 1 for twin in twins)

    def _follow_jump(self, scene: Scene, claimed: dict[int, WorldObject], tracks: _Tracks) -> float:
        before, tracks.pose = tracks.pose, scene.viewpoint.pose if scene.viewpoint else None
        if before is None or tracks.pose is None:
            return 0.0
        tracked = [(thing, scene.objects[position]) for position, thing in claimed.items()]
        return self._shift_places(jump_in_view(tracked, (before, tracks.pose), scene.stamp_ns))

    def _shift_places(self, jump: np.ndarray | None) -> float:
        if jump is None:
            return 0.0
        shifts = []
        for thing in self.objects.values():
            if place := thing.place:
                position = moved(jump, np.array(place.position))
                shifts.append(np.linalg.norm(position - place.position))
                thing.put_at(Place(tuple(position.tolist()), place.size))
        self._vacancies.forget_views()
        return float(np.median(shifts))

    def _name_by_place(self, scene: Scene, result: Sighted) -> None:
        assert scene.viewpoint
        nameless = [position for position in range(len(scene.objects)) if position not in result.named]
        if not any(thing.first_seen_ns < scene.stamp_ns - SECOND for thing in result.named.values()):
            strangers = [scene.objects[position] for position in nameless if scene.objects[position].place]
            missed = [thing for thing in self._vacancies.doubted(scene.frame_id) if thing.place]
            result.jump += self._shift_places(jump_out_of_view(strangers, missed))
        sighted = set(result.named.values())
        unseen = [thing for thing in self.objects.values() if thing.place and thing not in sighted]
        if nameless:
            # What stands in a place that was seen empty is the old object again, unless a twin was on its way.
            under_way = {thing.label for thing in self.objects.values() if thing.in_transit}
            expected = [thing for thing in unseen if not (thing.sight is Sight.GONE and thing.label in under_way)]
            for index, thing in match_by_place([scene.objects[i] for i in nameless], expected, scene.viewpoint).items():
                self._give(thing, nameless[index], scene, result)
                unseen.remove(thing)
        for thing in self._vacancies.observe(scene, [i for i in unseen if i.is_settled and not i.container]):
            thing.sight = Sight.GONE
            self._release(thing, self._tracks.values())
            result.gone.append(thing)
            # More than one try, as a newcomer's place is still rough in its first frames.
            self._missed[thing] = [scene.stamp_ns + step * SECOND // 2 for step in range(5)]

    def _name_by_appearance(self, scene: Scene, result: Sighted, naming_time: float) -> None:
        objects, now, newcomers = scene.objects, scene.stamp_ns, self._tracks[scene.frame_id].newcomers
        nameless = [position for position in range(len(objects)) if position not in result.named]
        covered = {position: is_covered(position, objects) for position in nameless}
        age = {position: (now - newcomers[objects[position].id][0]) / SECOND for position in nameless}
        # Covered ones first: they show their neighbour's colour, and would be its rivals until their place names them.
        for position in sorted(nameless, key=lambda position: not covered[position]):
            item, first_seen = objects[position], newcomers[objects[position].id][0]
            namesakes = [thing for thing in self.objects.values() if thing.label == item.label]
            missing = [i for i in namesakes if i.last_seen_ns < first_seen and not i.is_settled]
            missing = [i for i in missing if not is_elsewhere(i, scene)]
            rivals = [i for i in nameless if i != position and i not in result.named and objects[i].label == item.label]
            settled = age[position] >= naming_time
            match = relabelled(item, self.objects.values(), scene, first_seen)
            match = match or (left_in_place(item, missing, first_seen) if covered[position] else None)
            match = match or recognise(item, missing, [objects[i] for i in rivals], first_seen, settled)
            match = match or (emerges(item, missing, first_seen) if settled else None)
            # A rival that has only just appeared may be a false detection, and a place that looks empty may be its own.
            unclear = (
                missing and age[position] < _RIVAL_PATIENCE * naming_time and any(age[i] < naming_time for i in rivals)
            )
            unclear = unclear or any(_are_twins(i, item) for i in self._vacancies.doubted(scene.frame_id))
            # Without a pose it could be any of those that are remembered.
            unclear = unclear or (
                scene.viewpoint is None and any(i.has_place and i.last_seen_ns < now for i in namesakes)
            )
            if match or (settled and not unclear):
                if match and match.place and item.place and separation(match.place, item.place) > 1:
                    match.put_at(None)
                    result.moved.append(match)
                self._give(match or self._create(item, first_seen), position, scene, result)

    def _create(self, item: SceneObject, first_seen: int) -> WorldObject:
        stem = safe_stem(item.label)
        if stem not in self.numbers and len(self.numbers) >= _MAX_STEMS:
            stem = "object"
        self.numbers[stem] += 1
        name = f"{self._prefix}{stem}_{self.numbers[stem]}"
        thing = self.objects[name] = WorldObject(name, item, np.array(item.appearance), first_seen, first_seen)
        return thing


def _bears_out(thing: WorldObject, item: SceneObject, scene: Scene) -> bool:
    """Whether the evidence allows that a track still is the object that it was."""
    if thing.place and item.place:
        unbroken = scene.stamp_ns - thing.last_seen_ns <= _UNBROKEN_NS and thing.camera == scene.frame_id
        step = min(separation(place, item.place) for place in (thing.place, thing.sighting.place or thing.place))
        if step < 1 and item.label == thing.label:
            return True
        if not unbroken or step > _LONGEST_STEP:
            return False
    has_paused = scene.stamp_ns - thing.last_seen_ns > _UNBROKEN_NS
    return not (has_paused and is_elsewhere(thing, scene)) and not contradicts(thing, item, scene.stamp_ns)


def _are_twins(thing: WorldObject, other: WorldObject | SceneObject) -> bool:
    colours: Sequence[float] | np.ndarray = other.colours if isinstance(other, WorldObject) else other.appearance
    return thing.label == other.label and unlikeness(thing.colours, colours) < SAME_COLOURS
