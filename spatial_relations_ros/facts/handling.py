"""What a pick and a place do to the facts: a held object rests on nothing, and may vanish into a container."""

from collections.abc import Collection

import numpy as np

from ..core.predicates import UNKNOWN
from ..core.scene import SECOND, Place
from ..world.containers import container_at, is_container
from ..world.holding import Holding
from ..world.identity import Identity
from ..world.places import reach
from .consistency import IN, ON
from .grid import NEVER
from .model import FALSE, TRUE, FactSettings
from .surroundings import Surroundings
from .working_set import WorkingSet

_VANISHED_NS, _VANISHED_AFTER_RELEASE_NS = SECOND, 3 * SECOND // 10


class Handling:
    def __init__(self, working: WorkingSet):
        self.holding = Holding()
        self.put_away: set[Identity] = set()  # in a container by inference, and not seen since
        self._working = working
        self._held: set[Identity] = set()

    def observe(self, seen: Collection[Identity], camera: str, now: int, settings: FactSettings) -> None:
        """After a frame's evidence. `seen` are the objects in that frame."""
        working, holding = self._working, self.holding
        self.put_away = {i for i in self.put_away if i not in seen and i.name in working.ledger.slots}
        carrying = (working.evidence.belief[..., ON] == TRUE).any(0)
        hidden = [(i, covered) for i, covered in zip(working.members, carrying, strict=True) if i not in seen]
        holding.find_objects(seen, [i for i, covered in hidden if not covered and not i.is_enclosed], now)
        containers = [identity for identity in seen if is_container(identity.label, settings.containers)]
        for identity, _ in hidden:
            is_gripped = holding.has_signal and identity in holding.held
            patience = _VANISHED_AFTER_RELEASE_NS if holding.has_signal else _VANISHED_NS
            if identity.camera == camera and not is_gripped and now - identity.last_seen_ns >= patience:
                self._infer_container(identity, containers, now)

    def settle(self, now: int, settings: FactSettings) -> None:
        """Act on every object that has been picked up or let go since the last call."""
        working, holding = self._working, self.holding
        for identity in holding.held | holding.movement.carried:
            is_gripped = holding.has_signal and identity in holding.held
            if identity.name not in working.ledger.slots or (
                not is_gripped and now - identity.last_seen_ns > settings.memory * SECOND
            ):
                holding.release(identity)
        before, self._held = self._held, holding.held
        for identity in self._held - before:
            working.loosen(identity, now)
            working.evidence.settle((working.ledger.slot(identity.name), slice(None), slice(IN + 1)), FALSE, now)
            self.put_away.discard(identity)
        for identity in self._held:
            identity.in_transit = True
        for identity in before - self._held:
            self._let_go(identity, now)
        working.note_present([identity.name for identity in self._held if holding.has_signal], now)

    def note_contents(self, seen: np.ndarray, now: int) -> None:
        """What is hidden in a container that is in view is still there, and goes wherever the container goes."""
        working = self._working
        inside, hidden = working.evidence.belief[..., IN] == TRUE, working.evidence.keep_contents(seen, now)
        for slot, (identity, enclosed) in enumerate(zip(working.members, inside.any(1) & ~seen, strict=True)):
            identity.is_enclosed = bool(enclosed)
            if hidden[slot]:
                container = working.members[inside[slot].argmax()]
                if identity.place and container.place and reach(identity.place, container.place) > 1:
                    identity.put_at(Place(container.place.position, identity.place.size))
        working.note_present([working.members[slot].name for slot in np.flatnonzero(hidden)], now)

    def _infer_container(self, identity: Identity, containers: list[Identity], now: int) -> None:
        slots, evidence = self._working.ledger.slots, self._working.evidence
        way = self.holding.movement.take_last_way(identity)
        if way and (container := container_at(identity, way, [each for each in containers if each.name in slots])):
            self.holding.release(identity)
            self._held.discard(identity)
            cell = slots[identity.name], slots[container.name], IN
            evidence.settle((cell[0], slice(None), ON), FALSE, now)
            evidence.restore(cell, 0.5, now)
            evidence.end_other_supports(cell)
            identity.in_transit = False
            if identity.place and container.place:
                identity.put_at(Place(container.place.position, identity.place.size))
            self.put_away.add(identity)

    def _let_go(self, identity: Identity, now: int) -> None:
        slot, evidence = self._working.ledger.slots.get(identity.name), self._working.evidence
        if now - identity.last_seen_ns < _VANISHED_AFTER_RELEASE_NS:
            identity.in_transit = False
        elif slot is not None:  # nobody saw where it went, unless the robot said so
            told = (evidence.belief[slot] == TRUE) & (evidence.edited_ns[slot] != NEVER)
            others, planes = np.nonzero(~told[:, : IN + 1])
            evidence.settle((slot, others, planes), UNKNOWN, now)
            identity.surroundings = Surroundings.unknown()
            identity.put_at(None)
