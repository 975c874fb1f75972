"""The facts of one moment, and the one way to ask about them. The nodes' services and `Observer` both end here."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import UnknownObjectError
from ..core.names import plain_label
from ..core.predicates import EXCLUSIVE, UNKNOWN
from ..core.scene import Triple
from .ledger import WILDCARDS, Ledger
from .model import FALSE, TRUE, Fact, NamedObject, Snapshot
from .remembered import with_remembered
from .vocabulary import Predicate

_DOUBTFUL = 0.25  # a false on, in or above is listed from this confidence, for the verifier to see


@dataclass(frozen=True)
class Sheet:
    """All that a `Fact` is made of."""

    ledger: Ledger
    confidences: np.ndarray
    current: Collection[int]  # the stamps of the frames that the cameras show now
    verdicts: Mapping[Triple, tuple[str, str, bool]]

    def facts(self, cells: np.ndarray) -> list[Fact]:
        ledger, where = self.ledger, tuple(cells.reshape(-1, 3).T)
        columns = (ledger.truth, self.confidences, ledger.since_ns, ledger.seen_ns, ledger.revisions)
        facts = []
        for cell, *values in zip(cells.tolist(), *(column[where].tolist() for column in columns), strict=True):
            (truth, confidence, since, seen, revision), triple = values, ledger.triple(*cell)
            verdict = self.verdicts.get(triple, ("", "", False))
            facts.append(
                Fact(*triple, truth, confidence, since, max(seen, 0), seen in self.current, revision, *verdict)
            )
        return facts


class Board:
    def __init__(self, sheet: Sheet, outline: Snapshot):
        """`outline` is a snapshot without its list of facts."""
        self._sheet, self._ledger, self.outline = sheet, sheet.ledger, outline
        self.objects: tuple[NamedObject, ...] = (*outline.objects, *outline.remembered)

    def frozen(self) -> "Board":
        """One that later frames leave as it is."""
        ledger = copy.copy(self._ledger)
        vars(ledger).update({name: each.copy() for name, each in vars(ledger).items() if isinstance(each, np.ndarray)})
        return Board(replace(self._sheet, ledger=ledger), self.outline)

    def snapshot(self) -> Snapshot:
        listed, planes = self._ledger.notable.copy(), np.s_[:-1, :-1, : len(EXCLUSIVE)]
        listed[planes] |= self._sheet.confidences[planes] >= _DOUBTFUL
        return replace(self.outline, facts=tuple(self._sheet.facts(np.argwhere(listed))))

    @property
    def predicates(self) -> tuple[Predicate, ...]:
        return self._ledger.predicates

    def predicate(self, name: str) -> Predicate:
        return self._ledger.predicate(name)

    def meant_by(self, text: str) -> list[str] | None:
        """The objects that a name or a label stands for; None for a wildcard."""
        return None if text in WILDCARDS else meant_by(text, self.objects)

    def query(self, pattern: Triple, everything: bool = False) -> list[Fact]:
        """A whole triple always gets its answer. A wildcard or a label gets false facts only with `everything`."""
        subject, predicate, other = pattern
        known = None if predicate in WILDCARDS else self.predicate(predicate)
        region = other if known and known.region and other not in WILDCARDS else ""
        subjects, others = self.meant_by(subject), None if region else self.meant_by(other)
        sheet = self._sheet_with([*(subjects or ()), *(others or ())])
        ledger, are_names = sheet.ledger, [subjects == [subject], others == [other]]
        if known and all(are_names[: known.arity]) and bool(region) == bool(known.region):
            return sheet.facts(np.array([ledger.cell(pattern)]))
        if region:
            ledger.plane(pattern)
        slots = [None if names is None else [ledger.slots[name] for name in names] for names in (subjects, others)]
        cells = ledger.matching(slots[0], predicate, slots[1], region)
        return sheet.facts(cells if everything else cells[ledger.truth[tuple(cells.T)] != FALSE]) + [
            fact
            for fact in self.outline.remembered_facts
            if not {fact.subject, fact.object or fact.subject} <= ledger.slots.keys()
            and predicate in (*WILDCARDS, fact.predicate)
            and fact.subject in (subjects or fact.triple)
            and fact.object in (others or fact.triple)
        ]

    def doubts(self, pattern: Triple) -> list[tuple[str, int, str]]:
        """What unnamed things that may have the pattern's labels would add to its answer.

        For each subject, by name or with none: the truth of the fact with such a thing in it, and why that is in doubt.
        """
        outline, predicate = self.outline, self.predicate(pattern[1])
        if outline.all_truths is None or not predicate.arity:
            return []
        things, truths = (*outline.objects, *outline.unnamed), outline.all_truths[..., self._ledger.plane(pattern)]

        def rows(text: str) -> dict[int, str]:
            names = self.meant_by(text) or []
            own = {row: "" for row, item in enumerate(outline.objects) if item.name in names}
            possible = enumerate(things) if names != [text] else ()
            return own | {row: why for row, item in possible if not item.name and (why := item.doubt_about(text))}

        subjects, found = rows(pattern[0]), []
        for s, why in subjects.items():
            others = {s: why} if predicate.arity == 1 else rows(pattern[2])
            cells = {o: int(truths[s, o]) for o in others if (why or others[o]) and (o != s or predicate.arity == 1)}
            # With an object that only may have its label, a fact is at most possible.
            is_true = any(truth == TRUE and (o == s or not others[o]) for o, truth in cells.items())
            possible = [o for o, truth in cells.items() if truth != FALSE]
            if why or possible:
                truth = TRUE if is_true else UNKNOWN if possible else FALSE
                found.append((things[s].name, truth, why or others[possible[0]]))
        return found

    def shown_after(self, triple: Triple, truth: int, stamp_ns: int) -> bool:
        """Whether the fact has this truth, and an image taken after `stamp_ns` bore that out."""
        if any(item.name in triple[::2] for item in self.outline.remembered):
            return False
        cell = self._ledger.cell(triple)
        return bool(self._ledger.truth[cell] == truth and self._ledger.agreed_ns[cell] > stamp_ns)

    def _sheet_with(self, names: Sequence[str]) -> Sheet:
        """With rows for those of these objects that are only remembered."""
        if not (absent := [name for name in names if name not in self._ledger.slots]):
            return self._sheet
        whole, ledger, count = with_remembered(self.outline, absent), copy.copy(self._ledger), len(self._ledger.names)
        ledger.rearrange([item.name for item in whole.objects], [item.last_seen_ns for item in whole.objects])
        ledger.truth[:-1, :-1] = whole.truths
        confidences = (ledger.truth == TRUE).astype(np.float32)
        confidences[:count, :count] = self._sheet.confidences[:-1, :-1]
        for fact in whole.facts:
            cell = ledger.cell(fact.triple)
            confidences[cell], ledger.seen_ns[cell] = fact.confidence, fact.last_seen_ns
        return replace(self._sheet, ledger=ledger, confidences=confidences)


def meant_by(text: str, objects: Sequence[NamedObject]) -> list[str]:
    """A name, or all that have a label."""
    if any(item.name == text for item in objects):
        return [text]
    if found := [item.name for item in objects if plain_label(item.sighting.label) == plain_label(text)]:
        return found
    raise UnknownObjectError(text, [item.name for item in objects])
