"""The verifier's opinions. One tips a fact that is doubtful, and overturns a clear one only with `overrule`."""

from ..core.errors import FactError
from ..core.predicates import PREDICATES
from ..core.scene import SECOND, Triple
from ..world.attachment import Attachment
from ..world.objects import WorldObject
from .consistency import base_cell
from .grid import Cell
from .model import HELD, TRUE, FactSettings, Verdict
from .working_set import WorkingSet

DOUBTFUL_MARGIN = 0.1  # by which a doubtful relation's mean probability differs from its threshold, at most
DOUBTFUL_HELD = 0.1  # by which the confidence of a doubtful `held` differs from a half, at most
DOUBTFUL_LABEL = 0.8  # an object whose confidence is under this is doubtful


class Verdicts:
    def __init__(self) -> None:
        self._verdicts: dict[Triple, Verdict] = {}
        self._overruling_until: dict[Triple, int] = {}

    def attach(
        self, verdict: Verdict, working: WorkingSet, attachment: Attachment, settings: FactSettings, now: int
    ) -> None:
        """Raises FactError if the fact has changed since the question."""
        (s, o, _), predicate = (cell := working.ledger.cell(verdict.triple)), verdict.triple[1]
        if not _is_current(verdict, working):
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        self._verdicts[verdict.triple] = verdict
        self._overruling_until.pop(verdict.triple, None)
        if verdict.answer in (None, working.ledger.believed[cell] == TRUE):
            return
        if predicate == HELD:
            thing = working.members[s]
            if not attachment.has_signal and (settings.overrule or attachment.is_doubtful(thing)):
                attachment.tell(thing, bool(verdict.answer), verdict.stamp_ns)
        elif predicate in PREDICATES and predicate != "under":
            is_doubtful = working.evidence.margin(base_cell(s, o, predicate)) <= DOUBTFUL_MARGIN
            if settings.overrule or is_doubtful:
                self._overruling_until[verdict.triple] = now + round(settings.overrule_time * SECOND)

    def refutes(self, verdict: Verdict, thing: WorldObject, settings: FactSettings) -> bool:
        """Whether this verdict on its label ends the object."""
        return verdict.answer is False and (settings.overrule or thing.sighting.score < DOUBTFUL_LABEL)

    def rulings(self, working: WorkingSet, now: int) -> dict[Cell, bool]:
        """Drops what is out of date, and says whether each overruled relation is to hold."""
        self._verdicts = {triple: each for triple, each in self._verdicts.items() if _is_current(each, working)}
        self._overruling_until = {
            triple: end for triple, end in self._overruling_until.items() if triple in self._verdicts and end > now
        }
        return dict(self._ruling(triple, working) for triple in self._overruling_until)

    def yield_to_edit(self, cell: Cell, holds: bool, working: WorkingSet, now: int) -> None:
        """End the overrulings that would undo it."""
        for triple in list(self._overruling_until):
            if working.evidence.overruled(dict([self._ruling(triple, working)]), now)[cell] != holds:
                del self._overruling_until[triple]

    def summaries(self) -> dict[Triple, tuple[str, str, bool]]:
        """Each verdict, its reason, and whether it overrules."""
        return {t: (each.verdict, each.reason, t in self._overruling_until) for t, each in self._verdicts.items()}

    def fingerprint(self) -> tuple[object, ...]:
        return *self._verdicts.values(), *self._overruling_until

    def _ruling(self, triple: Triple, working: WorkingSet) -> tuple[Cell, bool]:
        return base_cell(*working.ledger.cell(triple)[:2], triple[1]), bool(self._verdicts[triple].answer)


def _is_current(verdict: Verdict, working: WorkingSet) -> bool:
    ledger = working.ledger
    is_present = {verdict.triple[0], verdict.triple[2]} <= {"", *ledger.names}
    return is_present and ledger.revisions[ledger.cell(verdict.triple)] == verdict.revision
