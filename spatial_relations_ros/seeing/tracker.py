"""One camera's tracker. It follows every whole thing, labelled or not, in our boxes or in a user's detector's."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import STILL, centre, extent, iou, overlaps
from ..core.scene import SECOND, fast_replace
from ..core.settings import setting
from ..core.view import SURE_THING
from ..labels.evidence import LabelEvidence
from .association import associate, similarities
from .detect import Detections
from .ego_motion import EgoMotion, reconciled
from .following import follow, follow_grippers
from .picture import Picture
from .template import Template
from .track import Anchor, TrackState, is_large


@dataclass(frozen=True)
class TrackerNumbers:
    max_unlabelled: int = setting(40, "Tracks with no label. More cost time in each frame.", (8, 128))
    same_box_iou: float = setting(0.6, "From which a box is a track that exists. More gives doubles.", (0.4, 0.8))
    max_start_iou: float = setting(0.5, "The same for a box that no label may fit.", (0.3, 0.7))
    arm_iou: float = setting(0.45, "From which a box is the gripper itself. More tracks arms as things.", (0.2, 0.8))
    min_score_learned: float = setting(1.0, "Of a match whose look is kept. Less lets a track drift.", (0.75, 1.5))
    objectness_rate: float = setting(0.3, "Weight of a keyframe in the objectness. More flickers.", (0.1, 1))
    gallery: int = setting(6, "Embeddings of a track. More recall older views.", (3, 16))
    anchors: int = setting(3, "Resting places, and backdrops, of a track. More cost time in each frame.", (2, 6))
    misses_at_home: int = setting(3, "Keyframes for which a changed thing stays visible. More keeps ghosts.", (1, 6))
    max_age_labelled_s: float = setting(60.0, "For which a lost track is looked for. More costs time.", (5, 600))
    max_age_unlabelled_s: float = setting(10.0, "The same for a sure thing with no label.", (1, 60))
    max_age_given_s: float = setting(1.0, "The same for a user's detection. More joins strangers.", (0.2, 5))
    min_misses_given: int = setting(3, "Frames that such a track outlasts, however slow they come.", (1, 10))


NUMBERS = TrackerNumbers()
_SAME_DETECTION = 0.7  # The overlap from which the finder's boxes are copies of one.
_MAX_MISSES = 100  # This ends a track even if the stamps stand still.


class Tracker:
    """Call `predict` for each frame, and `correct` for each frame that has detections."""

    def __init__(self, id_prefix: str):
        self._ids = (f"{id_prefix}-{number}" for number in itertools.count(1))
        self.restart()

    def restart(self) -> None:
        self.tracks: list[TrackState] = []
        self.picture: Picture | None = None
        self.grippers = self.left_out = np.zeros((0, 4))
        self.motion: np.ndarray | None = None  # The camera's, into the latest frame. None if nothing tells.
        self._ego_motion, self._is_first = EgoMotion(), True

    def fork(self) -> "Tracker":
        """A copy that another thread can correct, while this one goes on."""
        return copy.copy(self)

    def join(self, fork: "Tracker", later: Sequence[Picture]) -> None:
        """Take over the fork's tracks, and follow them through the pictures that have come since."""
        self.tracks, self.grippers, self.left_out = fork.tracks, fork.grippers, fork.left_out
        self.picture, self._is_first = fork.picture, False
        for picture in later:
            self._follow(picture)

    def lose_sight(self) -> None:
        """Anything may have moved, as after darkness or a cut."""
        self.tracks = [track.lost() for track in self.tracks if track.label and track.anchors]
        self.grippers, self._is_first = np.zeros((0, 4)), True

    def new_id(self) -> str:
        return next(self._ids)

    def predict(self, picture: Picture) -> None:
        moving = [track.box for track in self.tracks if track.is_visible and track.velocity.any()]
        self.motion = self._ego_motion.measure(picture, np.array([*self.grippers, *moving]).reshape(-1, 4))
        picture.warp, stamp_ns = STILL if self.motion is None else self.motion, picture.stamp_ns
        # A caller may skip frames in which nothing changes, and what was visible then has been visible since.
        tracks = [fast_replace(t, seen_ns=stamp_ns) if t.is_visible else t for t in self.tracks]
        self.tracks = [track for track in tracks if not _has_ended(track, stamp_ns)]
        self._follow(picture)

    def correct(self, detections: Detections, wanted: Sequence[int] = ()) -> None:
        """`wanted` are boxes that a label may fit. They get a track even if they seem to be no whole thing."""
        picture = self.picture
        assert picture
        # 1. Where the picture did not tell how the camera moved, a user's boxes may.
        if self.motion is None and detections.given and self.tracks:
            before, is_alike = np.array([t.box for t in self.tracks]), similarities(self.tracks, detections) > 0.7
            warp = reconciled(None, before, detections.boxes, is_alike)
            self.tracks = [track.warped(warp) for track in self.tracks]
        # 2. Each track is updated with its detection, or has missed one. Scraps are looked for only now, to save time.
        scraps = [row for row, track in enumerate(self.tracks) if track.anchors and not track.is_sure]
        self.tracks = follow(self.tracks, picture, scraps)
        matches = associate(self.tracks, detections, picture)
        self.tracks = [
            _updated(track, *matches[row], detections, picture) if row in matches else _missed(track, picture)
            for row, track in enumerate(self.tracks)
        ]
        self.grippers = detections.boxes[detections.grippers].astype(float)
        # 3. The other detections start tracks.
        if detections.given:
            matched = {index for index, _ in matches.values()}
            self._start_given(detections, [index for index in detections.starts if index not in matched], picture)
        else:
            self.tracks = _without_scraps(self.tracks, detections)
            self._start(detections, wanted, picture)
            self.tracks = [fast_replace(track, is_current=False) for track in self.tracks]
        self._is_first = False

    def is_arm(self, box: np.ndarray) -> bool:
        return any(iou(box, gripper) > NUMBERS.arm_iou for gripper in self.grippers)

    def _follow(self, picture: Picture) -> None:
        before, self.picture = self.picture or picture, picture
        self.grippers = follow_grippers(self.grippers, before, picture)
        tracks = [track.warped(picture.warp) for track in self.tracks]
        due = [row for row, track in enumerate(tracks) if track.anchors and track.is_sure]
        self.tracks = follow(tracks, picture, due)

    def _start_given(self, detections: Detections, indices: list[int], picture: Picture) -> None:
        taken = {item.id for item in detections.given}
        self.tracks = [track for track in self.tracks if track.has_given_id or track.id not in taken]
        for index in indices:
            given = detections.given[index].id
            track_id = given or next(own for own in self._ids if own not in taken)
            track = TrackState(track_id, detections.boxes[index], picture.stamp_ns, has_given_id=bool(given))
            self.tracks.append(_updated(track, index, np.inf, detections, picture))

    def _start(self, detections: Detections, wanted: Sequence[int], picture: Picture) -> None:
        taken = [track for track in self.tracks if track.is_visible or (track.label and picture.shows(track.box))]
        boxes, new = [track.box for track in taken], list[int]()
        surfaces = [] if any(track.is_surface for track in taken) else detections.surfaces
        for index in dict.fromkeys([*wanted, *detections.starts]):
            # The wanted boxes are distinct already, though a table's may be much like that of a large thing on it.
            box, rivals = detections.boxes[index].astype(float), boxes[: len(taken)] if index in wanted else boxes
            most = NUMBERS.same_box_iou if index in wanted else NUMBERS.max_start_iou
            if overlaps(box[None], np.reshape(rivals, (-1, 4))).max(initial=0) <= most and not self.is_arm(box):
                boxes.append(box)
                new.append(index)
        room = max(NUMBERS.max_unlabelled - sum(not track.label for track in self.tracks), 0)
        if len(new) > room:
            new.sort(key=lambda index: (index not in wanted, self._distance_to_action(detections.boxes[index])))
        is_sure = detections.objectness[new[room:]] >= SURE_THING
        self.left_out = detections.boxes[new[room:]][is_sure]
        for index in new[:room]:
            box = detections.boxes[index].astype(float)
            track = TrackState(
                self.new_id(),
                box,
                picture.stamp_ns,
                (detections.embeddings[index],) if detections.embeddings.size else (),
                detected_objectness=float(detections.objectness[index]),
                is_surface=any(iou(box, detections.boxes[surface]) > 0.7 for surface in surfaces),
                is_confirmed=self._is_first,
                detection=index,
                detected_box=box,
            )
            self.tracks.append(track.anchored(picture, box))

    def _distance_to_action(self, box: np.ndarray) -> float:
        """To the nearest gripper or labelled thing, in that one's own sizes."""
        action = np.array([*self.grippers, *(t.box for t in self.tracks if t.label and t.is_visible)]).reshape(-1, 4)
        return float((np.linalg.norm(centre(action) - centre(box), axis=1) / extent(action)).min(initial=np.inf))


def _has_ended(track: TrackState, now_ns: int) -> bool:
    age = (now_ns - track.seen_ns) / SECOND
    if not track.anchors:
        return track.misses >= _MAX_MISSES or (
            track.misses >= NUMBERS.min_misses_given and age > NUMBERS.max_age_given_s
        )
    max_age = NUMBERS.max_age_labelled_s if track.label else NUMBERS.max_age_unlabelled_s
    return age >= max_age and not track.evidence.is_shown


def _updated(track: TrackState, index: int, score: float, detections: Detections, picture: Picture) -> TrackState:
    box, gallery = detections.boxes[index].astype(float), track.embeddings
    is_still = track.detected_box is not None and iou(box, track.detected_box) > 0.75
    found = fast_replace(
        track, detection=index, detected_box=box, misses=0, seen_ns=picture.stamp_ns, is_visible=True, is_measured=True
    )
    if detections.given:
        mean = 0.7 * gallery[0] + 0.3 * detections.embeddings[index] if gallery else detections.embeddings[index]
        evidence = LabelEvidence(detections.given[index].label)
        return fast_replace(found, box=box, embeddings=(mean,), evidence=evidence)
    is_good, embedding = score > NUMBERS.min_score_learned, detections.embeddings[index]
    if is_good and embedding.size and max((embedding @ other for other in gallery), default=0) < 0.95:
        gallery = (*gallery[:2], *gallery[2:][3 - NUMBERS.gallery :], embedding)
    found = fast_replace(found, embeddings=gallery, is_confirmed=track.is_confirmed or is_still or track.is_resting)
    is_steady = iou(box, track.box) > (0.5 if track.is_resting else 0.7)
    if is_steady and track.is_resting and is_good and track.template and track.label:
        backdrops = (*track.backdrops[1 - NUMBERS.anchors :], Anchor(track.box, track.template, picture))
        found = fast_replace(found, backdrops=backdrops)
    if is_steady and (track.is_resting or is_large(track.box, picture.size)) and track.anchors[-1].warp is STILL:
        return found  # Its box is as good as ever, and steadier than a new one.
    if track.is_covered and not (is_good or track.is_visible):
        return found  # This box shows mostly what hides it, and a template of that would leave with the arm.
    template, anchors = Template.of(picture, box), track.anchors
    if is_still and is_good:
        elsewhere = [anchor for anchor in anchors[1:] if iou(anchor.box, box) < 0.7]
        anchors = (anchors[0], *elsewhere[2 - NUMBERS.anchors :], Anchor(box, template, picture))
    return fast_replace(found, box=box, template=template, anchors=anchors)


def _missed(track: TrackState, picture: Picture) -> TrackState:
    """Away from its anchors, a thing that the finder cannot see either has most likely been mistaken for the arm."""
    missed = fast_replace(track, detection=None, detected_box=None)
    if not track.anchors:
        return fast_replace(missed, is_visible=False, misses=track.misses + 1)
    if track.is_resting or track.is_covered or is_large(track.box, picture.size) or not track.embeddings:
        return missed
    at_home = any(iou(anchor.box, track.box) > 0.7 for anchor in track.anchors)
    is_visible = track.is_visible and track.misses < (NUMBERS.misses_at_home if at_home else 1)
    return fast_replace(missed, is_visible=is_visible, is_measured=False, misses=track.misses + 1)


def _without_scraps(tracks: list[TrackState], detections: Detections) -> list[TrackState]:
    """Updates the objectness of the unlabelled tracks, and ends the doubles and the scraps that the finder lost."""
    kept = [track for track in tracks if track.label]
    for track in (track for track in tracks if not track.label):
        # The finder sees less of a thing that is being carried, which says nothing against the thing.
        if not track.is_sure or (
            track.is_visible and not track.is_surface and iou(track.box, track.anchors[-1].box) > 0.5
        ):
            is_same = overlaps(detections.boxes, track.box[None])[:, 0] > _SAME_DETECTION
            step = float(detections.objectness[is_same].max(initial=0)) - track.objectness
            track = fast_replace(track, detected_objectness=track.objectness + NUMBERS.objectness_rate * step)
        is_double = track.is_visible and any(
            other.is_visible
            and other.is_surface == track.is_surface
            and iou(other.box, track.box) > NUMBERS.same_box_iou
            for other in kept
        )
        is_known = track.is_confirmed and (track.is_resting or track.is_sure)
        if not is_double and (is_known or track.detection is not None):
            kept.append(track)
    order = {track.id: number for number, track in enumerate(tracks)}
    return sorted(kept, key=lambda track: order[track.id])
