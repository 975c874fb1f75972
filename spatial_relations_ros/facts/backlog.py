"""Counting frames as evidence. Those that showed an object with no name yet are counted for it once it has one."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.scene import SECOND, Scene
from ..world.objects import WorldObject
from ..world.world import World
from .consistency import IN
from .evidence import IS_VIEW, WEAKEST_VOTE, frame_evidence
from .working_set import WorkingSet

_FRAMES, _SPAN_NS = 32, SECOND
Named = dict[int, WorldObject]  # by position in the frame


@dataclass
class _Frame:
    scene: Scene
    elapsed: float  # seconds since the frame before
    is_main: bool  # its camera is the one that left, right, front and behind refer to
    counted: set[int] = field(default_factory=set)  # positions of the objects whose pairs are in the evidence

    def count(self, named: Named, working: WorkingSet, settle_time: float) -> tuple[list[int], np.ndarray]:
        """Gather the evidence of the named objects' pairs that this frame has not given yet."""
        scene, slot, evidence = self.scene, working.ledger.slots, working.evidence
        positions = [position for position, thing in named.items() if thing.name in slot]
        slots = [slot[named[position].name] for position in positions]
        votes, chances = frame_evidence(scene.prediction, positions)
        done = np.isin(positions, list(self.counted))
        votes[done[:, None] & done] = np.nan
        if not self.is_main:
            votes[..., IS_VIEW] = np.nan
        # A reused prediction says that nothing changed. It is no second opinion on a doubtful relation.
        counted = votes if scene.fresh else np.where(np.abs(votes) <= WEAKEST_VOTE, 0, votes)
        # A fact about things that have places is kept for good, so a doubtful view of them makes no on or in true.
        unmoved = np.array([working.members[n].is_settled and not working.members[n].was_carried for n in slots], bool)
        is_lasting = (unmoved[:, None] & unmoved)[..., None] & (np.arange(votes.shape[2]) <= IN)
        counted = np.where(is_lasting & (counted > 0) & (counted <= WEAKEST_VOTE), 0, counted)
        for cell in evidence.gather(slots, counted, chances, scene.stamp_ns, self.elapsed, settle_time):
            if not working.members[cell[0]].is_settled:
                evidence.end_other_supports(cell)
        evidence.note_thresholds(scene.prediction)
        self.counted.update(named)
        return slots, votes


class Backlog:
    def __init__(self) -> None:
        self._frames: deque[_Frame] = deque(maxlen=_FRAMES)

    def count(
        self, scene: Scene, elapsed: float, named: Named, world: World, working: WorkingSet, settle_time: float
    ) -> tuple[list[int], np.ndarray]:
        """Returns the slots of the named objects, and this frame's votes on their pairs."""
        while self._frames and scene.stamp_ns - self._frames[0].scene.stamp_ns > _SPAN_NS:
            self._frames.popleft()
        for earlier in self._frames:
            if (named_now := world.roster.known(earlier.scene)).keys() - earlier.counted:
                earlier.count(named_now, working, settle_time)
        frame = _Frame(scene, elapsed, scene.frame_id == world.cameras.main)
        result = frame.count(named, working, settle_time)
        if len(frame.counted) < len(scene.objects):
            self._frames.append(frame)
        return result
