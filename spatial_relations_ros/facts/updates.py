"""What a view, and what the world makes of it, do to the evidence. These functions only read the world."""

from collections.abc import Sequence

import numpy as np

from ..core.geometry.boxes import areas, shared_areas
from ..core.predicates import UNKNOWN
from ..core.scene import NEVER, boxes_of
from ..core.view import View
from ..world.objects import Link, Parent, Source, WorldObject
from ..world.world import Observation
from .consistency import BASE, IN, ON, ruled_out
from .evidence import IS_VIEW, NUMBERS, SUPPORTS, Evidence, frame_evidence
from .model import FALSE, TRUE

_INFERRED = 0.5  # The confidence of an `in` that no image showed.
_OVER = 0.3  # The share of a box that must lie in another for its thing to be possibly on that one.


def count_view(evidence: Evidence, observation: Observation, is_main: bool, settle_time: float) -> np.ndarray:
    """Returns its votes. Left, right, front and behind count only from the main camera."""
    view, seen = observation.view, observation.seen
    slots, (votes, chances) = [evidence.slots[thing.id] for thing in seen], frame_evidence(view.prediction)
    if not is_main:
        votes[..., IS_VIEW] = np.nan
    # A reused answer says that nothing changed. It is no second opinion on a doubtful relation.
    is_void = (np.abs(votes) <= NUMBERS.doubtful_vote) & (not view.is_fresh)
    # A fact about things that have places is kept for good, so a doubtful view of them makes no `on` or `in` true.
    is_unmoved = np.array([thing.is_settled and not thing.was_carried for thing in seen], bool)
    is_lasting = (is_unmoved[:, None] & is_unmoved)[..., None] & (np.arange(len(BASE)) <= IN)
    is_void |= is_lasting & (votes > 0) & (votes <= NUMBERS.doubtful_vote)
    # A score of zero is that of a detector which gives none.
    worth = np.array(
        [min((track.score or 1) / NUMBERS.full_score, 1) if track.is_labelled else 1 for track in view.objects]
    )
    things, counted = dict(zip(slots, seen, strict=True)), np.where(is_void, 0, votes)
    for cell in evidence.gather(
        slots, counted, chances, worth.clip(0), view.stamp_ns, observation.elapsed, settle_time
    ):
        if things[cell[1]].is_sure and not things[cell[0]].is_settled:
            evidence.end_other_supports(cell)
    evidence.note_thresholds(view.prediction)
    if "on" in view.prediction.meanings:
        is_related = ~np.isnan(view.prediction.probabilities).all((1, 2))
        evidence.sides[slots, 0] = np.where(is_related & ~_may_carry_others(view, is_related), TRUE, UNKNOWN)
        evidence.sides[slots, 1] = np.where(is_related, TRUE, UNKNOWN)
    return votes


def _may_carry_others(view: View, is_related: np.ndarray) -> np.ndarray:
    """Whether a thing that was left out, or that the model was not asked about, lies over each track's box."""
    boxes, others = boxes_of(view.objects), np.reshape(view.left_out, (-1, 4))
    unrelated = boxes[~is_related]
    over_unrelated = (shared_areas(boxes, unrelated) > _OVER * areas(unrelated)) & (
        areas(unrelated) < areas(boxes)[:, None]
    )
    over_left_out = shared_areas(boxes, others) > _OVER * np.minimum.outer(areas(boxes), areas(others))
    return over_unrelated.any(1) | over_left_out.any(1)


def follow_parent(evidence: Evidence, thing: WorldObject, before: Parent, now: int) -> None:
    """A held object rests on nothing, and nothing is known of one that was moved unseen."""
    slot, parent = evidence.slots[thing.id], thing.parent
    if parent.link is Link.HELD and before.link is not Link.HELD:
        evidence.void(slot, now)
        evidence.settle((slot, slice(None), SUPPORTS), FALSE, now)
    elif parent.link is Link.UNKNOWN:
        evidence.void(slot, parent.since_ns + 1)
        evidence.sides[slot] = UNKNOWN if thing.last_seen_ns <= parent.since_ns else evidence.sides[slot]
    elif parent.source is Source.INFERENCE and parent.other and parent.other.id in evidence.slots:
        cell = slot, evidence.slots[parent.other.id], IN
        evidence.settle((slot, slice(None), ON), FALSE, now)
        evidence.infer(cell, _INFERRED, now)
        evidence.end_other_supports(cell)


def keep_hidden(evidence: Evidence, observation: Observation, active: Sequence[WorldObject]) -> None:
    """What another thing covers stays as it was. What is hidden in a container is in it, and on nothing else."""
    now, seen, covered = observation.view.stamp_ns, set(observation.seen), set(observation.covered)
    there = [evidence.slots[thing.id] for thing in active if thing in seen or thing in covered]
    for thing in (thing for thing in active if thing not in seen and thing.present_ns >= now):
        slot = evidence.slots[thing.id]
        if thing in covered:
            for cells in ((slot, there, SUPPORTS), (there, slot, SUPPORTS)):
                evidence.supported_ns[cells] = np.where(evidence.level[cells] != 0, now, NEVER)
        elif thing.container:
            around = [evidence.slots[other.id] for other in thing.ancestors() if other.id in evidence.slots]
            evidence.supported_ns[slot, [*around, *there], IN] = now
            for line in ((slot, slice(None), ON), (slice(None), slot, ON)):
                others = evidence.active[evidence.belief[line][evidence.active] != TRUE]
                evidence.settle((slot, others, ON) if line[0] == slot else (others, slot, ON), FALSE, now)


def rule_out_distant(evidence: Evidence, active: Sequence[WorldObject], now: int) -> None:
    """Things that were never in one picture, and stand well apart, are not on, in or next to each other."""
    is_lasting = np.array([thing.is_settled for thing in active], bool)
    if is_lasting.sum() < 2:
        return
    is_open = (evidence.level[evidence.block] == 0) & ~IS_VIEW
    is_open &= (is_lasting[:, None] & is_lasting & ~np.eye(len(active), dtype=bool))[..., None]
    if is_open.any():
        s, o, planes = np.nonzero(is_open & ruled_out([thing.place for thing in active], BASE))
        evidence.settle((evidence.active[s], evidence.active[o], planes), FALSE, now)
