"""What picks, places and hiding do to the beliefs: a held object rests on nothing, and a hidden one stays put."""

from collections.abc import Collection

import numpy as np

from ..core.predicates import UNKNOWN
from ..core.scene import NEVER
from ..world.attachment import Attachment, Move
from ..world.objects import WorldObject
from ..world.settings import WorldSettings
from .consistency import IN, ON
from .model import FALSE, TRUE
from .working_set import WorkingSet

_INFERRED = 0.5  # the confidence of an `in` that no image showed


def follow_attachment(working: WorkingSet, attachment: Attachment, now: int, settings: WorldSettings) -> None:
    """Act on every object that has been picked up or let go since the last call."""
    evidence, slots = working.evidence, working.ledger.slots
    for move, thing in attachment.take_moves(working.members, now, settings):
        slot = slots[thing.name]
        if move is Move.PICKED:
            working.loosen(thing, now)
            evidence.settle((slot, slice(None), slice(IN + 1)), FALSE, now)
        elif move is Move.PUT_AWAY and thing.container and thing.container.name in slots:
            cell = slot, slots[thing.container.name], IN
            evidence.settle((slot, slice(None), ON), FALSE, now)
            evidence.restore(cell, _INFERRED, now)
            evidence.end_other_supports(cell)
        else:  # nobody saw where it went, unless the robot said so
            told = (evidence.belief[slot] == TRUE) & (evidence.edited_ns[slot] != NEVER)
            evidence.settle((slot, *np.nonzero(~told[:, : IN + 1])), UNKNOWN, now)
            working.forget_surroundings(thing)
    working.note_present([thing.name for thing in attachment.held if attachment.has_signal], now)


def keep_hidden(working: WorkingSet, seen: list[int], covered: Collection[WorldObject], now: int) -> None:
    """What is hidden in a container that is in view is still there, and so is what another thing covers."""
    evidence, members = working.evidence, working.members
    is_seen, is_covered = (
        np.isin(np.arange(len(members)), seen),
        np.array([thing in covered for thing in members], bool),
    )
    is_there = is_seen | is_covered
    unchanged = (is_covered[:, None] & is_there) | (is_there[:, None] & is_covered)
    evidence.supported_ns[..., : IN + 1][unchanged] = now
    inside, is_kept = evidence.belief[..., IN] == TRUE, evidence.keep_contents(is_there, now)
    for slot, thing in enumerate(members):
        containers = [members[other] for other in np.flatnonzero(inside[slot])]
        for container in containers:
            container.has_contained = True
        if not is_seen[slot] and (thing.container not in containers or is_kept[slot]):
            thing.go_with(thing.container if thing.container in containers else next(iter(containers), None))
    working.note_present([members[slot].name for slot in np.flatnonzero(is_kept)], now)
