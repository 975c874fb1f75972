"""Whether a newcomer is an object that was lost, or that another camera sees: costs, a gate, and an assignment."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.geometry.boxes import areas, around, centre, iou, overlaps, shared_areas, sides
from ..core.scene import SECOND
from ..core.settings import setting
from ..core.view import Track, View
from .objects import Sight, WorldObject, colour_distance
from .places import separation, separations
from .visibility import Vacancies


@dataclass(frozen=True)
class ReidentifyNumbers:
    """A distance in looks runs from 0, for the same colours and embeddings, to 1."""

    max_distance: float = setting(0.5, "In looks, of one object. More joins strangers.", (0.2, 0.8))
    min_distance_other: float = setting(0.75, "In colours, from which an id has passed to another thing.", (0.5, 1))
    cosine_same: float = setting(0.8, "Of two embeddings with no distance. More splits a thing that turns.", (0.6, 1))
    cosine_other: float = setting(0.2, "Of two with the whole distance. More does the same.", (0, 0.5))
    elsewhere_cost: float = setting(0.3, "For turning up in another place. More trusts the old place.", (0, 1))
    glimpse_cost: float = setting(0.5, "For a thing seen too briefly for a name. Less lets it rival one.", (0, 1))
    min_margin: float = setting(0.2, "By which a match must be the best. More gives twins new names.", (0.05, 0.5))
    same_place_iou: float = setting(0.4, "From which a box is in its old place. More delays names.", (0.2, 0.7))
    same_box_iou: float = setting(0.8, "From which only the label has changed. More doubles objects.", (0.6, 0.95))
    min_nested: float = setting(0.7, "Share of one box in the other, where a track only broke.", (0.5, 0.9))
    max_break_s: float = setting(0.25, "Of such a track, whatever its colours. More joins strangers.", (0.1, 1))
    max_break_hidden_s: float = setting(2.0, "The same for a thing that had not been picked up.", (0.5, 5))
    max_overlap_s: float = setting(2.0, "For which a slipped track and its successor may coexist.", (0, 5))
    unbroken_s: float = setting(0.6, "Within which a track's id is trusted over its place.", (0.2, 2))
    max_step: float = setting(4.0, "In `separation`, of such a track. More follows a slipped id.", (1.5, 10))
    another_room_m: float = setting(4.0, "Of travel, after which the camera sees other things.", (1, 20))
    patience: float = setting(4.0, "Naming times for which a tie delays a name. More delays facts.", (1, 10))
    reunion_s: float = setting(2.5, "After a place is seen empty, for finding its object under a new name.", (0.5, 10))


NUMBERS = ReidentifyNumbers()
_NO_MATCH = 2.0  # The cost of leaving a newcomer unmatched, which is more than that of any match within the gate.


@dataclass(frozen=True)
class Decision:
    matches: dict[WorldObject, WorldObject]  # The known object that each newcomer is.
    undecided: set[WorldObject]  # The newcomers whose names must wait.


def reidentify(
    seen: Sequence[WorldObject], unseen: Sequence[WorldObject], view: View, vacancies: Vacancies, naming_time: float
) -> Decision:
    now = view.stamp_ns
    gone = [t for t in unseen if t.sight is Sight.GONE and now - t.sight_ns <= NUMBERS.reunion_s * SECOND]
    # A twin that is waiting for a name explains an empty place better than one that has had its own for long.
    waiting = [t for t in (*seen, *unseen) if gone and not t.name and t.label and t.sight is Sight.VISIBLE]
    gone = [thing for thing in gone if not any(_are_twins(other, thing) for other in waiting)]
    placed = [thing for thing in unseen if gone and thing.name and thing.has_place]
    newcomers = [thing for thing in (*seen, *placed) if _is_newcomer(thing, now, gone, vacancies)]
    if not (newcomers and unseen):
        return Decision({}, set())
    ages = np.array([now - _since(thing) for thing in newcomers]) / SECOND
    by_place = _costs_by_place(newcomers, unseen, view)
    by_looks, is_in_place = _costs_by_looks(newcomers, unseen, seen, view, ages >= naming_time)
    # Once all the things of a present label have names, one more can only be one of those.
    named = Counter(thing.label for thing in (*seen, *unseen) if thing.name)
    is_surplus = [not t.name and 0 < view.present.count(t.label) <= named[t.label] for t in newcomers]
    for row, column in np.argwhere(np.outer(is_surplus, [bool(t.name) and not t.is_settled for t in unseen])).tolist():
        if newcomers[row].label == unseen[column].label and ages[row] >= naming_time:
            cost = min(by_looks[row, column], 1 + _distance(newcomers[row], unseen[column]) / 2)
            by_place[row, column] = min(by_place[row, column], cost)
    costs, matches, undecided = np.minimum(np.minimum(by_place, by_looks), _NO_MATCH), {}, set()
    total, pairs = _assignment(costs)
    for row, column in pairs:
        if by_place[row, column] > by_looks[row, column]:
            # Looks decide only where they are clear, and a thing in a new place must first have lasted.
            others = costs.copy()
            others[row, column] = _NO_MATCH
            if _assignment(others)[0] - total <= NUMBERS.min_margin:
                continue
            if not (is_in_place[row, column] or ages[row] >= naming_time):
                continue
        matches[newcomers[row]] = unseen[column]
    for row, thing in enumerate(newcomers):
        is_possible = costs[row] < _NO_MATCH
        # A rival that has only just appeared may be a false detection, so a tie with it is worth waiting out.
        rivals = (costs[:, is_possible] < _NO_MATCH).any(1) & (ages < naming_time)
        is_tied = rivals.any() and ages[row] < NUMBERS.patience * naming_time
        may_be_moved = any(_are_twins(thing, other) for other in vacancies.doubted(view.frame_id))
        if is_tied or may_be_moved or is_surplus[row] or lacks_pose(thing, unseen, view):
            undecided.add(thing)
    return Decision(matches, undecided)


def lacks_pose(thing: WorldObject, unseen: Collection[WorldObject], view: View) -> bool:
    """Without a pose it could be any of the remembered objects that have its label."""
    return view.viewpoint is None and any(t.has_place and t.name and t.label == thing.label for t in unseen)


def is_still_itself(thing: WorldObject, track: Track, view: View, known: Collection[WorldObject]) -> bool:
    """The gate on a track that has an object already. Detectors reuse their ids, and a quick turn swaps twins."""
    is_unbroken = view.stamp_ns - thing.last_seen_ns <= NUMBERS.unbroken_s * SECOND
    if thing.place and track.place:
        last = thing.track.place or thing.place
        step = min(separation(place, track.place) for place in (thing.place, last))
        if step < 1 and (view.is_followed or track.label == thing.label):
            return True
        if not (is_unbroken and thing.camera == view.frame_id) or step > NUMBERS.max_step:
            return False
        twins = (other for other in known if other is not thing and other.label == track.label and other.is_settled)
        if separation(last, track.place) > 1.5 and any(t.place and separation(t.place, track.place) < 1 for t in twins):
            return False
    if not is_unbroken and _is_in_another_room(thing, view):
        return False
    is_relabelled = track.label not in (thing.label, thing.track.label)
    has_stayed = iou(thing.box, np.array(track.box)) > 0.1
    if view.is_followed or (has_stayed and not is_relabelled):
        return True
    distance = min(colour_distance(own, track.appearance) for own in (thing.colours, thing.track.appearance))
    is_another = is_relabelled and (not has_stayed or view.stamp_ns - thing.last_seen_ns > SECOND)
    return not (is_another or distance > NUMBERS.min_distance_other)


def _is_newcomer(thing: WorldObject, now: int, gone: Sequence[WorldObject], vacancies: Vacancies) -> bool:
    """A named object is one again if it was brought to its place, and a twin's place has just been seen empty."""
    if not thing.name:
        is_awaiting_name = thing.belief.label is not None and not thing.is_ignored
        return is_awaiting_name or now - thing.first_seen_ns <= SECOND
    is_possible = any(other.last_seen_ns < thing.first_seen_ns and _are_twins(thing, other) for other in gone)
    return bool(is_possible and thing.place and vacancies.was_empty(thing.place, thing.first_seen_ns))


def _since(thing: WorldObject) -> int:
    return max(thing.first_seen_ns, thing.labelled_ns)


def _assignment(costs: np.ndarray) -> tuple[float, list[tuple[int, int]]]:
    rows, columns = linear_sum_assignment(costs)
    pairs = [(row, column) for row, column in zip(rows, columns, strict=True) if costs[row, column] < _NO_MATCH]
    return float(costs[rows, columns].sum()), pairs


def _share_a_label(newcomers: Sequence[WorldObject], known: Sequence[WorldObject]) -> np.ndarray:
    """Or both have none. What the cameras call a thing counts even where the user has rejected it."""

    def labels(thing: WorldObject) -> set[str | None]:
        own = {thing.belief.label, thing.track.label if thing.track.is_labelled else None}
        return own - {None} or own

    theirs = list(map(labels, known))
    return np.array([[not own.isdisjoint(other) for other in theirs] for own in map(labels, newcomers)])


def _were_seen_together(newcomers: Sequence[WorldObject], known: Sequence[WorldObject]) -> np.ndarray:
    """A track may slip off its thing, and go on for a moment beside the new one that takes its place."""
    began = [min(_since(thing), thing.first_seen_ns + round(NUMBERS.max_overlap_s * SECOND)) for thing in newcomers]
    return np.array(began)[:, None] <= np.array([thing.last_seen_ns for thing in known])


def _costs_by_place(newcomers: Sequence[WorldObject], known: Sequence[WorldObject], view: View) -> np.ndarray:
    costs = np.full((len(newcomers), len(known)), np.inf)
    # What stands in a place that was seen empty is the old object again, unless a twin was on its way.
    under_way = {thing.label for thing in known if thing.in_transit}
    columns = [n for n, t in enumerate(known) if t.place and not (t.sight is Sight.GONE and t.label in under_way)]
    if view.viewpoint is None or not columns:
        return costs
    placed = [known[column] for column in columns]
    apart = separations([t.track for t in newcomers], [t.place for t in placed if t.place], view.viewpoint)
    for row, index in np.argwhere(apart < 1).tolist():
        new, old = newcomers[row], placed[index]
        distance, is_new = _distance(new, old), old.camera != new.camera or not _were_seen_together([new], [old]).item()
        # One camera may have a label for a thing for which another has none yet.
        is_one_unlabelled = not (new.track.is_labelled and old.track.is_labelled)
        fits = is_one_unlabelled and distance < NUMBERS.max_distance and _have_one_size(new, old)
        if is_new and not new.name and (_share_a_label([new], [old]).item() or fits):
            # The square keeps a shift that a whole row of twins shares from pairing each with its neighbour.
            costs[row, columns[index]] = (apart[row, index] ** 2 + 0.7 * distance) / 2 + 0.5 * is_one_unlabelled
    return costs


def _costs_by_looks(
    newcomers: Sequence[WorldObject],
    known: Sequence[WorldObject],
    seen: Sequence[WorldObject],
    view: View,
    has_lasted: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For the objects with no known place. Also returns whether each newcomer is where each was last seen."""
    new_boxes, old_boxes = (np.array([thing.box for thing in each]) for each in (newcomers, known))
    is_here = np.array([thing.camera == view.frame_id for thing in known])
    fit, in_transit = overlaps(new_boxes, old_boxes) * is_here, np.array([thing.in_transit for thing in known])
    nested = shared_areas(new_boxes, old_boxes) / np.minimum.outer(areas(new_boxes), areas(old_boxes)).clip(1e-9)
    gap = (np.array([t.first_seen_ns for t in newcomers])[:, None] - [t.last_seen_ns for t in known]) / SECOND
    # A half-hidden thing's box jumps in size and takes the colours of what hides it, but stays where it was.
    is_covered = np.array([_is_covered(thing, seen) for thing in newcomers])[:, None]
    longest = np.where(
        is_covered | (has_lasted[:, None] & ~in_transit), NUMBERS.max_break_hidden_s, NUMBERS.max_break_s
    )
    only_broke = ((nested > NUMBERS.min_nested) & is_here & (gap <= longest)) | (is_covered & (fit > 0.7))
    is_relabelled = (fit > NUMBERS.same_box_iou) & (gap <= NUMBERS.max_break_s) & (not view.is_followed)
    is_in_place, shares_label = only_broke | (fit > NUMBERS.same_place_iou), _share_a_label(newcomers, known)
    is_free = np.array([not (thing.is_settled or _is_in_another_room(thing, view)) for thing in known])
    # Only a name is worth looking for everywhere. Other things are too many, and too alike.
    is_near_enough = np.array([bool(thing.name) for thing in known]) | (fit > NUMBERS.same_place_iou)
    gate = ((shares_label & is_free & is_near_enough) | (is_relabelled & ~shares_label)) & ~_were_seen_together(
        newcomers, known
    )
    costs = np.full(gate.shape, np.inf)
    for row, column in np.argwhere(gate).tolist():
        new, old = newcomers[row], known[column]
        distance = _distance(new, old)
        if only_broke[row, column] and shares_label[row, column]:
            distance = 0.0 if is_covered[row, 0] else min(distance, NUMBERS.max_distance - 0.01)
        if distance < NUMBERS.max_distance and (not new.name or old.sight is Sight.GONE):
            is_elsewhere, is_glimpse = not (is_in_place[row, column] or old.in_transit), old.label and not old.name
            costs[row, column] = (
                distance + NUMBERS.elsewhere_cost * is_elsewhere + NUMBERS.glimpse_cost * bool(is_glimpse)
            )
    # Two names that were never in use at the same time may well be one object, and are no reason for a third.
    for row, column in np.argwhere(np.isfinite(costs)).tolist():
        successors = (known[n] for n in np.flatnonzero(costs[row] <= costs[row, column] + NUMBERS.min_margin).tolist())
        if any(other.name and other.first_seen_ns > known[column].last_seen_ns for other in successors):
            costs[row, column] = np.inf
    return costs, is_in_place


def _distance(new: WorldObject, old: WorldObject) -> float:
    distance = colour_distance(old.colours, new.track.appearance)
    if not (new.gallery and old.gallery and len(new.gallery[0]) == len(old.gallery[0])):
        return distance
    cosine = (np.array(new.gallery) @ np.array(old.gallery).T).max()
    return (distance + float(np.interp(cosine, (NUMBERS.cosine_other, NUMBERS.cosine_same), (1, 0)))) / 2


def _have_one_size(first: WorldObject, second: WorldObject) -> bool:
    return bool(first.place and second.place and 0.5 < max(first.place.size) / max(second.place.size) < 2)


def _are_twins(thing: WorldObject, other: WorldObject) -> bool:
    return bool(other.name) and thing.label == other.label and _distance(thing, other) < NUMBERS.max_distance


def _is_in_another_room(thing: WorldObject, view: View) -> bool:
    if thing.seen_from is None or view.viewpoint is None or thing.in_transit or thing.place:
        return False
    return bool(np.linalg.norm(thing.seen_from - view.viewpoint.pose[:3, 3]) > NUMBERS.another_room_m)


def _is_covered(thing: WorldObject, seen: Sequence[WorldObject]) -> bool:
    """Whether another labelled box of a similar size lies over its middle, which is where its colours are read."""
    boxes = np.array([other.box for other in seen if other is not thing and other.track.is_labelled]).reshape(-1, 4)
    middle = around(centre(thing.box), sides(thing.box) / 2)
    is_over = shared_areas(middle[None], boxes)[0] > 0.6 * areas(middle)
    return bool((is_over & (areas(boxes) < 8 * areas(thing.box))).any())  # A far larger one is its table.
