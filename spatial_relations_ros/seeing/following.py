"""Following tracks from one frame to the next by their pixels, which takes no model."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.geometry.boxes import STILL, areas, centre, extent, iou, share_inside, sides, size_ratio
from ..core.scene import SECOND, fast_replace
from ..core.settings import setting
from .picture import Picture, alike
from .track import UNCHANGED, TrackState, is_large


@dataclass(frozen=True)
class FollowNumbers:
    """A match is the share of a template's pixels that look the same."""

    min_match_intact: float = setting(0.8, "Of a thing that rests. More sends it searching in a shadow.", (0.6, 0.95))
    min_match_visible: float = setting(0.25, "Of a thing that still shows. More loses half-hidden ones.", (0.1, 0.5))
    min_fit_moving: float = setting(0.35, "To follow a moving thing. More loses it as it turns.", (0.2, 0.6))
    min_fit_found: float = setting(0.5, "To leave home, or to be found again. More finds it later.", (0.3, 0.8))
    min_lead_found: float = setting(0.12, "By which that must beat staying. More misses slow starts.", (0.02, 0.3))
    pixel_weight: float = setting(0.6, "Of pixels in a fit, against colours. More suffers from turns.", (0, 1))
    search_cells: int = setting(12, "Template cells searched to each side. More costs their square.", (4, 24))
    parallax_cells: int = setting(3, "The same round an anchor, under a moving camera.", (1, 6))


NUMBERS = FollowNumbers()
_GRID = np.stack(np.meshgrid(*[np.linspace(0.15, 0.85, 6)] * 2), -1).reshape(-1, 2)
_MOVING_PIXELS, _MOVING_SHARE = 0.35, 0.25  # A gripper fills only part of its box, and the rest is background.


def follow(tracks: list[TrackState], picture: Picture, chosen: Sequence[int]) -> list[TrackState]:
    """Looks for the chosen tracks. Those at rest go first, so that no other takes their place."""
    tracks = list(tracks)
    chosen = [n for n in chosen if not tracks[n].is_resting or _may_differ(tracks[n], picture, tracks[n].box)]
    for index in chosen:
        tracks[index] = _at_anchor(tracks[index], picture, tracks) or fast_replace(tracks[index], is_resting=False)
    if moved := [index for index in chosen if not tracks[index].is_resting]:
        before, movers = list(tracks), [track for track in tracks if track.is_sure and _has_been_moved(track, picture)]
        for index in moved:
            tracks[index] = _moved_on(before[index], picture, before, movers)
            if _is_being_unloaded(tracks[index], before, picture.stamp_ns):
                tracks[index] = fast_replace(tracks[index], is_covered=True)
    for index in chosen:
        if tracks[index].is_current != (is_current := tracks[index].is_sure):  # A scrap misses the frames to come.
            tracks[index] = fast_replace(tracks[index], is_current=is_current)
    return tracks


def follow_grippers(boxes: np.ndarray, before: Picture, after: Picture) -> np.ndarray:
    """Grippers and hands change shape too much for a template, so they go by optical flow."""
    if not len(boxes) or before.size != after.size:
        return boxes[:0]
    scale = before.grey.shape[1] / before.size[0]
    points = ((boxes[:, None, :2] + _GRID * sides(boxes)[:, None]) * scale).astype(np.float32).reshape(-1, 1, 2)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, points, None, winSize=(8, 8), maxLevel=3)
    flows = ((moved - points) * found[..., None]).reshape(len(boxes), -1, 2)
    shifts = np.zeros((len(boxes), 2))
    for row, flow in enumerate(flows):
        if (moving := np.linalg.norm(flow, axis=1) > _MOVING_PIXELS).mean() > _MOVING_SHARE:
            shifts[row] = np.median(flow[moving], axis=0) / scale
    return boxes + np.tile(shifts, 2)


def _may_differ(track: TrackState, picture: Picture, box: np.ndarray) -> bool:
    """False if a look for this track in this box can only give what it gave in the picture before."""
    return not track.is_current or picture.is_new_in(box)


def _rivals(track: TrackState, tracks: list[TrackState]) -> list[TrackState]:
    """A labelled track gives way only to another."""
    return [other for other in tracks if other.id != track.id and (other.label or not track.label)]


def _at_anchor(track: TrackState, picture: Picture, tracks: list[TrackState]) -> TrackState | None:
    """A thing that the arm hid, or that following lost, is recognised as soon as its old place looks as it did."""
    for index, anchor in reversed(list(enumerate(track.anchors))):
        box, template, is_here = anchor.box, anchor.template, iou(anchor.box, track.box) > 0.5
        if not (picture.shows(box) and (box is track.box or _may_differ(track, picture, box))):
            continue
        if not is_here and any(other.is_visible and iou(box, other.box) > 0.5 for other in _rivals(track, tracks)):
            continue
        match = template.match(picture, box)
        if anchor.warp is not STILL and match < 0.95 and not is_large(track.box, picture.size):
            # Things at different distances do not move alike, so the camera's motion places them only roughly.
            matches = template.matches(picture.cut(box, template.shape, NUMBERS.parallax_cells))
            if matches.max() > max(match + 0.03, NUMBERS.min_match_intact):
                shifted = template.shifted_boxes(box, NUMBERS.parallax_cells).reshape(-1, 4)
                match, box = matches.max(), shifted[matches.argmax()]
        if match > (NUMBERS.min_match_intact if is_here else UNCHANGED):
            anchors = (*track.anchors[:index], fast_replace(anchor, box=box), *track.anchors[index + 1 :])
            at_rest = {"is_visible": True, "is_measured": True, "is_resting": True, "is_covered": False, "misses": 0}
            return fast_replace(
                track,
                box=box,
                template=template,
                anchors=anchors,
                seen_ns=picture.stamp_ns,
                velocity=np.zeros(2),
                **at_rest,
            )
    return None


def _has_been_moved(track: TrackState, picture: Picture) -> bool:
    return track.is_visible and iou(track.box, track.anchors[0].box) < 0.3 and not is_large(track.box, picture.size)


def _is_covered(track: TrackState, movers: list[TrackState]) -> bool:
    """It stays where it rested while a thing that came later overlaps it, as that explains why it looks different."""
    home = track.anchors[-1]
    return iou(track.box, home.box) > 0.7 and any(
        share_inside(home.box, other.box) > 0.1
        and (iou(other.box, other.anchors[-1].box) < 0.3 or other.anchors[-1].picture.stamp_ns > home.picture.stamp_ns)
        for other in _rivals(track, movers)
    )


def _is_being_unloaded(track: TrackState, tracks: list[TrackState], now_ns: int) -> bool:
    """It is out of sight in its place, and a thing that lay on it is on the move. The arm has come for that one."""
    if not track.label or track.is_visible or iou(track.box, home := track.anchors[0].box) < 0.6:
        return False
    astir = (t.anchors[0].box for t in tracks if t.label and not t.is_resting and now_ns - t.seen_ns < SECOND)
    return any(share_inside(load, home) > 0.8 and size_ratio(load, home) < 1 for load in astir)


def _moved_on(track: TrackState, picture: Picture, tracks: list[TrackState], movers: list[TrackState]) -> TrackState:
    track = fast_replace(track, is_covered=_is_covered(track, movers))
    assert track.template
    if not picture.shows(track.box):
        return fast_replace(track, is_visible=False)
    # The search is the costly part. Scraps do without it, and a lost thing with no label waits for the finder.
    is_worth_searching = track.label or (track.is_sure and track.is_visible and not track.is_surface)
    if is_worth_searching and not (track.is_covered or is_large(track.box, picture.size)):
        if not (
            track.velocity.any() or _may_differ(track, picture, track.template.reach(track.box, NUMBERS.search_cells))
        ):
            return track
        taken = np.array([other.box for other in _rivals(track, tracks) if other.is_resting]).reshape(-1, 4)
        # A template that has lost its thing goes on with the gripper, so it counts only while the finder agrees.
        return fast_replace(_searched(track, picture, taken), is_measured=not track.misses)
    # It is taken to stay where it is. That is a measurement only if some of it shows, or the finder saw it.
    match = track.template.match(picture, track.box)
    is_measured = match > NUMBERS.min_match_visible / (1 if track.detected_box is None else 2)
    is_visible = track.is_visible and (is_measured or track.is_covered)
    seen_ns = picture.stamp_ns if is_visible else track.seen_ns
    return fast_replace(track, is_visible=is_visible, is_measured=is_measured, seen_ns=seen_ns)


def _searched(track: TrackState, picture: Picture, taken: np.ndarray) -> TrackState:
    template, reach = track.template, NUMBERS.search_cells
    assert template
    window, boxes = picture.cut(track.box, template.shape, reach), template.shifted_boxes(track.box, reach)
    fit = NUMBERS.pixel_weight * template.matches(window) + (1 - NUMBERS.pixel_weight) * template.colour_matches(window)
    expected = track.box[:2] + track.velocity
    surprise = np.hypot(boxes[:1, :, 0] - expected[0], boxes[:, :1, 1] - expected[1]) / extent(track.box)
    score = fit - 0.1 * surprise - 0.3 * _already_there(track, picture, window, boxes)
    for other in taken[np.abs(np.log(areas(taken) / areas(track.box))) < np.log(2)]:  # No others can overlap so much.
        score[_overlaps_at_shifts(boxes, other) > 0.5] = -1
    best, here = np.unravel_index(score.argmax(), score.shape), (reach, reach)
    is_moving = track.is_visible and iou(track.box, track.anchors[-1].box) <= 0.9
    least, lead = (NUMBERS.min_fit_moving, 0.02) if is_moving else (NUMBERS.min_fit_found, NUMBERS.min_lead_found)
    if score[best] > least and score[best] > score[here] + lead:
        velocity = 0.7 * (centre(boxes[best]) - centre(track.box))
        return fast_replace(track, box=boxes[best], velocity=velocity, is_visible=True, seen_ns=picture.stamp_ns)
    is_visible = bool(score[here] > (NUMBERS.min_match_visible if track.is_visible else NUMBERS.min_fit_found))
    seen_ns = picture.stamp_ns if is_visible else track.seen_ns
    return fast_replace(track, velocity=np.zeros(2), is_visible=is_visible, seen_ns=seen_ns)


def _already_there(track: TrackState, picture: Picture, window: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`Anchor.shows_the_same` at every shift, from 0 to 1."""
    anchor, template = track.anchors[-1], track.template
    assert template
    same = alike(anchor.picture.cut(track.box, template.shape, NUMBERS.search_cells, anchor.warp), window)
    share = cv2.matchTemplate(same, template.weights.astype(np.float32), cv2.TM_CCORR)
    elsewhere = _overlaps_at_shifts(boxes, anchor.box) < 0.3
    return elsewhere * np.clip((share - 0.6) / 0.3, 0, 1)


def _overlaps_at_shifts(boxes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`boxes` are `Template.shifted_boxes`, whose rows share their tops and whose columns share their left sides."""
    x0, y0, x1, y1 = other.tolist()
    across = np.maximum(np.minimum(boxes[0, :, 2], x1) - np.maximum(boxes[0, :, 0], x0), 0)
    shared = np.maximum(np.minimum(boxes[:, :1, 3], y1) - np.maximum(boxes[:, :1, 1], y0), 0) * across
    return shared / (areas(boxes[0, 0]) + areas(other) - shared)
