"""The verifier's opinions. One tips a fact that is doubtful, and overturns a clear one only with `overrule`."""

from ..core.errors import FactError
from ..core.predicates import PREDICATES
from ..core.scene import SECOND, Triple
from .consistency import base_cell
from .evidence import Evidence
from .ledger import Ledger
from .model import TRUE, Cell, FactSettings, Verdict

DOUBTFUL_MARGIN = 0.1  # by which a doubtful relation's mean probability differs from its threshold, at most
DOUBTFUL_HELD = 0.1  # by which the confidence of a doubtful `held` differs from a half, at most


class Verdicts:
    def __init__(self) -> None:
        self._verdicts: dict[Triple, Verdict] = {}
        self._overruling_until: dict[Triple, int] = {}

    def attach(self, verdict: Verdict, ledger: Ledger, evidence: Evidence, settings: FactSettings, now: int) -> bool:
        """Returns whether it contradicts the fact. Raises FactError if the fact has changed since the question."""
        (s, o, _), predicate = (cell := ledger.cell(verdict.triple)), verdict.triple[1]
        if not _is_current(verdict, ledger):
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        self._verdicts[verdict.triple] = verdict
        self._overruling_until.pop(verdict.triple, None)
        contradicts = verdict.answer not in (None, ledger.believed[cell] == TRUE)
        if contradicts and predicate in PREDICATES and predicate != "under":
            margin = evidence.margin(base_cell(evidence.active[s], evidence.active[o], predicate))
            if settings.overrule or margin <= DOUBTFUL_MARGIN:
                self._overruling_until[verdict.triple] = now + round(settings.overrule_time * SECOND)
        return contradicts

    def rulings(self, ledger: Ledger, now: int) -> dict[Cell, bool]:
        """Drops what is out of date, and says whether each overruled relation is to hold."""
        self._verdicts = {triple: each for triple, each in self._verdicts.items() if _is_current(each, ledger)}
        self._overruling_until = {
            triple: end for triple, end in self._overruling_until.items() if triple in self._verdicts and end > now
        }
        return dict(self._ruling(triple, ledger) for triple in self._overruling_until)

    def yield_to_edit(self, cell: Cell, holds: bool, ledger: Ledger, evidence: Evidence, now: int) -> None:
        """End the overrulings that would undo it."""
        for triple in list(self._overruling_until):
            if evidence.overruled(dict([self._ruling(triple, ledger)]), now)[cell] != holds:
                del self._overruling_until[triple]

    def summaries(self) -> dict[Triple, tuple[str, str, bool]]:
        """Each verdict, its reason, and whether it overrules."""
        return {t: (each.verdict, each.reason, t in self._overruling_until) for t, each in self._verdicts.items()}

    def fingerprint(self) -> tuple[object, ...]:
        return *self._verdicts.values(), *self._overruling_until

    def _ruling(self, triple: Triple, ledger: Ledger) -> tuple[Cell, bool]:
        return base_cell(*ledger.cell(triple)[:2], triple[1]), bool(self._verdicts[triple].answer)


def _is_current(verdict: Verdict, ledger: Ledger) -> bool:
    is_present = {verdict.triple[0], verdict.triple[2]} <= {"", *ledger.names}
    return is_present and ledger.revisions[ledger.cell(verdict.triple)] == verdict.revision
