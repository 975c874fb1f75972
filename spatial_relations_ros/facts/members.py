"""Which of the world's objects have facts, and which of those are listed in messages."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ..core.scene import SECOND
from ..world.objects import Sight, WorldObject
from .model import FactSettings

_MAX_UNNAMED = 64  # Besides those in view, the facts of this many are worked out after each frame.


@dataclass(frozen=True)
class Members:
    listed: list[WorldObject] = field(default_factory=list)  # The named ones that were seen last.
    unnamed: list[WorldObject] = field(default_factory=list)
    remembered: list[WorldObject] = field(default_factory=list)  # Named, in a known place, and beyond `max_objects`.
    dormant: list[WorldObject] = field(default_factory=list)  # The same for unnamed ones.
    lost: list[WorldObject] = field(default_factory=list)  # They have no facts, and may be anywhere.

    @property
    def active(self) -> list[WorldObject]:
        return [*self.listed, *self.unnamed]


def choose_members(
    things: Collection[WorldObject], before: Members, recalled: dict[int, int], settings: FactSettings, now: int
) -> Members:
    """`recalled` has the time at which an edit last needed an object, by id. Listed objects keep their order."""
    horizon = now - round((settings.memory + settings.forget_after) * SECOND)
    named, unnamed, lost = list[WorldObject](), list[WorldObject](), list[WorldObject]()
    for thing in (thing for thing in things if not thing.is_ignored):
        is_there = thing.sight is not Sight.GONE and (thing.place is not None or thing.present_ns >= horizon)
        (lost if not is_there else named if thing.name else unnamed).append(thing)
    newest = sorted(
        named, key=lambda thing: max(thing.present_ns, recalled.get(thing.id, thing.present_ns)), reverse=True
    )
    staying = set(newest[: settings.max_objects])
    listed = list(dict.fromkeys(thing for thing in (*before.listed, *named) if thing in staying))
    unnamed.sort(key=lambda thing: -thing.present_ns)
    room = _MAX_UNNAMED + sum(thing.sight is Sight.VISIBLE for thing in unnamed)
    remembered = [thing for thing in named if thing not in staying and thing.place]
    lost += [thing for thing in named if thing not in staying and not thing.place]
    return Members(listed, sorted(unnamed[:room], key=lambda thing: thing.id), remembered, unnamed[room:], lost)
