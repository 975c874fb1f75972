"""The state in plain sentences, for a language model. Only checked names appear, never a label's text."""

from collections.abc import Sequence

import numpy as np

from ..core.predicates import UNKNOWN
from ..core.scene import SECOND
from ..facts.model import CLEAR, FACT_PREDICATES, HAND_EMPTY, HELD, TRUE, TRUTH_NAMES, NamedObject, Snapshot
from ..facts.vocabulary import BUILT_IN, Predicate

_MOST_PAIRS = 20


def describe(snapshot: Snapshot, predicates: Sequence[Predicate] = BUILT_IN) -> str:
    objects = (*snapshot.objects, *snapshot.remembered)
    if not objects:
        return "No object has been seen."
    names, seen = [item.name for item in snapshot.objects], {item.name for item in objects if item.seen}
    sentences = [f"In view: {_listed([item.name for item in objects if item.seen]) or 'nothing'}."]
    if unseen := [_last_seen(item, snapshot.stamp_ns) for item in objects if not item.seen]:
        sentences.append(f"Out of view, and only remembered: {_listed(unseen)}.")

    def pairs(key: str) -> list[tuple[str, str]]:
        cells = np.argwhere(snapshot.truths[..., snapshot.predicates.index(key)] == TRUE).tolist()
        stored = [(fact.subject, fact.object) for fact in snapshot.remembered_facts if fact.predicate == key]
        return [(names[s], names[o]) for s, o in cells] + stored

    def those(key: str, truth: int = TRUE) -> list[str]:
        return [name for name, own in zip(names, snapshot.one_place(key), strict=True) if own == truth]

    for key in ("on", "in"):
        sentences += [f"{s} is {key} {o}{'' if {s, o} <= seen else ' (remembered)'}." for s, o in pairs(key)]
    sentences += [f"{name} is held." for name in those(HELD)]
    if not those(HELD):
        is_empty = snapshot.propositions.get(HAND_EMPTY) == TRUE
        sentences.append("Nothing is held." if is_empty else "A gripper holds something that has not been identified.")
    if clear := those(CLEAR):
        sentences.append(f"Nothing is on {_listed(clear, 'or')}.")
    if beside := [f"{s} and {o}" for s, o in pairs("next_to") if s < o][:_MOST_PAIRS]:
        sentences.append(f"Next to each other: {'; '.join(beside)}.")
    left_of = snapshot.truths[..., FACT_PREDICATES.index("left_of")] == TRUE
    if left_of.any():
        ranked = sorted(
            np.flatnonzero(left_of.any(0) | left_of.any(1)), key=lambda n: left_of[:, n].sum() - left_of[n].sum()
        )
        sentences.append(f"From left to right in the camera's view: {', '.join(names[n] for n in ranked)}.")
    for predicate in predicates[len(BUILT_IN) :]:
        key = predicate.key
        if predicate.arity == 0:
            sentences.append(f"{key} is {TRUTH_NAMES[snapshot.propositions[key]]}.")
        elif true := those(key) if predicate.arity == 1 else [f"({s}, {o})" for s, o in pairs(key)]:
            sentences.append(
                f"{_listed(true)} {'is' if len(true) == 1 else 'are'} {key}."
                if predicate.region
                else f"{key} holds for {_listed(true)}."
            )
        if predicate.arity == 1 and (unknown := those(key, UNKNOWN)):
            sentences.append(f"{key} is not known for {_listed(unknown)}.")
    return " ".join(sentences)


def _last_seen(item: NamedObject, now: int) -> str:
    return f"{item.name} (last seen {(now - item.last_seen_ns) / SECOND:.0f} s ago)"


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)
