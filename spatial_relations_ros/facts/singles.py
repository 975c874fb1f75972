"""What is known of each object alone: whether its top and its underside are free, and whether it is held."""

import numpy as np

from ..core.predicates import UNKNOWN
from ..core.scene import SECOND
from ..world.objects import Sight
from ..world.world import World
from .consistency import ON
from .derived import Singles
from .evidence import SUPPORTS, Evidence
from .members import Members
from .model import FALSE, TRUE

_TRUTHS = {True: TRUE, False: FALSE, None: UNKNOWN}
_FIRM = 0.5  # The level from which a thing on top blocks `clear`, before the relation itself is decided.


class SingleTruths:
    def __init__(self) -> None:
        self._supports: set[tuple[int, int, int]] = set()  # The true ones at the last call, as two ids and a plane.

    def singles(
        self, evidence: Evidence, beliefs: np.ndarray, members: Members, world: World, now: int
    ) -> tuple[Singles, list[bool]]:
        """For the active objects, whose beliefs are given. Also returns whether each one's whereabouts are known."""
        active, attachment, cameras = members.active, world.attachment, world.cameras
        stale_ns = now - round(world.settings.memory * SECOND)
        is_known = [thing.is_settled or thing.is_held or thing.present_ns >= stale_ns for thing in active]
        is_seen = [world.sight_of(thing, now) is Sight.VISIBLE for thing in active]
        held = np.array([_TRUTHS[attachment.is_held(*each)] for each in zip(active, is_known, is_seen, strict=True)])
        self._note_ended_supports(evidence, beliefs, [thing.id for thing in active], is_seen)
        top, underside = np.where(np.array(is_known, bool), evidence.sides[evidence.active].T, UNKNOWN)
        flags = [(thing.is_sure, bool(thing.name), thing.belief.label is not None) for thing in active]
        is_sure, is_named, is_labelled = np.array(flags, bool).reshape(-1, 3).T

        # A support that two frames in a row have shown counts here, though it is not yet a fact.
        leans = (beliefs[..., SUPPORTS] == UNKNOWN) & (evidence.streak[evidence.block][..., SUPPORTS] > 1)
        leans &= (held != TRUE)[:, None, None]
        top[leans[..., ON].any(0) & (top == TRUE)] = UNKNOWN
        top[(leans[..., ON] & is_sure[:, None] & (evidence.level[evidence.block][..., ON] > _FIRM)).any(0)] = FALSE
        may_rest = (leans | (beliefs[..., SUPPORTS] == TRUE)).any(2)
        underside[(may_rest & is_labelled).any(1) & (underside == TRUE)] = UNKNOWN
        if others := [evidence.slots[thing.id] for thing in (*members.remembered, *members.dormant)]:
            remembered = np.array(others[: len(members.remembered)], int)
            top[(evidence.belief[..., ON][np.ix_(np.array(others), evidence.active)] == TRUE).any(0)] = FALSE
            underside[(evidence.belief[np.ix_(evidence.active, remembered)][..., SUPPORTS] == TRUE).any((1, 2))] = FALSE

        grippers = {name: camera.view.grippers for name, camera in cameras.cameras.items()}
        hand_empty = attachment.is_hand_empty(active, grippers, stale_ns if cameras.showed_ns >= stale_ns else None)
        return Singles(top, underside, held, _TRUTHS[hand_empty], is_named, is_sure), is_known

    def _note_ended_supports(
        self, evidence: Evidence, beliefs: np.ndarray, ids: list[int], is_seen: list[bool]
    ) -> None:
        """Once it is not known whether what lay on an unseen thing is still there, nor is whether that is clear."""
        before, slots = self._supports, evidence.slots
        self._supports = {(ids[s], ids[o], p) for s, o, p in np.argwhere(beliefs[..., SUPPORTS] == TRUE).tolist()}
        unseen = {key for key, seen in zip(ids, is_seen, strict=True) if not seen}
        for s, o, plane in before - self._supports:
            if s not in slots or o not in slots or evidence.belief[slots[s], slots[o], plane] == UNKNOWN:
                if s in unseen:
                    evidence.sides[slots[s], 1] = UNKNOWN
                if o in unseen and plane == ON:
                    evidence.sides[slots[o], 0] = UNKNOWN
