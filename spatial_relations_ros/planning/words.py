"""The state in plain sentences, for a person or a language model. A label's text appears only as plain words."""

from collections.abc import Sequence

import numpy as np

from ..core.names import plain_label, plain_words
from ..core.predicates import UNKNOWN
from ..core.scene import SECOND
from ..facts.model import (
    ANY_LABEL,
    CLEAR,
    FACT_PREDICATES,
    FALSE,
    HAND_EMPTY,
    HELD,
    TRUE,
    TRUTH_NAMES,
    NamedObject,
    Snapshot,
)
from ..facts.vocabulary import BUILT_IN, Predicate
from ..world.objects import Sight

_MOST_PAIRS = 20
_HAND = {
    TRUE: "Nothing is held.",
    FALSE: "A gripper holds something that has not been identified.",
    UNKNOWN: "It is not known whether anything is held.",
}


def describe(snapshot: Snapshot, predicates: Sequence[Predicate] = BUILT_IN) -> str:
    sentences = [f"Nothing new is being seen: {cause}." for cause in snapshot.blindness]
    if snapshot.unnamed and (limit := snapshot.unnamed[-1].doubts.get(ANY_LABEL)):
        sentences.append(f"Not everything is tracked, as {limit}.")
    if snapshot.objects or snapshot.remembered:
        sentences += [*_whereabouts(snapshot), *_relations(snapshot), *_own_predicates(snapshot, predicates)]
    else:
        sentences.append("No object has been seen.")
    if missing := not_found(snapshot):
        sentences.append(f"Not found: {_listed(list(map(plain_words, missing)))}. If in view, show each once.")
    return " ".join(sentences)


def plain_facts(snapshot: Snapshot) -> list[str]:
    """What rests where and what is held, a sentence each."""
    seen = {item.name for item in snapshot.objects if item.seen}
    sentences = [
        f"{s} is {key} {o}{'' if {s, o} <= seen else ' (remembered)'}."
        for key in ("on", "in")
        for s, o in _pairs(snapshot, key)
    ]
    held = [f"{name} is held." for name in _those(snapshot, HELD)]
    return sentences + _somethings(snapshot) + (held or [_HAND[snapshot.propositions.get(HAND_EMPTY, UNKNOWN)]])


def _somethings(snapshot: Snapshot) -> list[str]:
    """What rests on, in or under a named object, and has no name."""
    if snapshot.all_truths is None:
        return []
    count, sentences = len(snapshot.objects), []
    is_sure = np.array([item.is_sure for item in snapshot.unnamed], bool)
    rests = (snapshot.all_truths[..., :2] == TRUE).any(-1)
    for slot, item in enumerate(snapshot.objects):
        for key in ("on", "in"):
            true = snapshot.all_truths[..., snapshot.predicates.index(key)] == TRUE
            if (true[slot, count:] & is_sure).any() and not rests[slot, :count].any():
                sentences.append(f"{item.name} is {key} something.")
            if (over := true[count:, slot]).any():
                sentences.append(f"Something {'is' if (over & is_sure).any() else 'may be'} {key} {item.name}.")
    return sentences


def not_found(snapshot: Snapshot) -> list[str]:
    """The labels that are looked for, and that no object has."""
    found = {plain_label(item.sighting.label) for item in (*snapshot.objects, *snapshot.remembered)}
    return [label for label in snapshot.labels if plain_label(label) not in found]


def _whereabouts(snapshot: Snapshot) -> list[str]:
    objects = (*snapshot.objects, *snapshot.remembered)
    # A name has only Latin letters, so it may not say what the thing is.
    keys = [
        f"{item.name} is {plain_words(item.sighting.label)}"
        for item in objects
        if any(letter.isalpha() and ord(letter) > 0x24F for letter in item.sighting.label)
    ]
    sentences = [f"{_listed(keys)}."] * bool(keys)
    sentences.append(f"In view: {_listed([item.name for item in objects if item.seen]) or 'nothing'}.")
    for sights, heading in (
        ((Sight.HIDDEN,), "Hidden"),
        ((Sight.MISSING, Sight.GONE), "No longer seen where they were, and only remembered"),
        ((Sight.OUT_OF_VIEW, Sight.VISIBLE), "Out of view, and only remembered"),
    ):
        if unseen := [
            _last_seen(item, snapshot.stamp_ns) for item in objects if not item.seen and item.sight in sights
        ]:
            sentences.append(f"{heading}: {_listed(unseen)}.")
    return sentences


def _relations(snapshot: Snapshot) -> list[str]:
    names, sentences = [item.name for item in snapshot.objects], plain_facts(snapshot)
    if clear := _those(snapshot, CLEAR):
        sentences.append(f"Nothing is on {_listed(clear, 'or')}.")
    if beside := [f"{s} and {o}" for s, o in _pairs(snapshot, "next_to") if s < o][:_MOST_PAIRS]:
        sentences.append(f"Next to each other: {'; '.join(beside)}.")
    left_of = snapshot.truths[..., FACT_PREDICATES.index("left_of")] == TRUE
    if left_of.any():
        ranked = sorted(
            np.flatnonzero(left_of.any(0) | left_of.any(1)), key=lambda n: left_of[:, n].sum() - left_of[n].sum()
        )
        sentences.append(f"From left to right in the camera's view: {', '.join(names[n] for n in ranked)}.")
    return sentences


def _own_predicates(snapshot: Snapshot, predicates: Sequence[Predicate]) -> list[str]:
    sentences = []
    for predicate in predicates[len(BUILT_IN) :]:
        key = predicate.key
        if predicate.arity == 0:
            sentences.append(f"{key} is {TRUTH_NAMES[snapshot.propositions[key]]}.")
        elif (
            true := _those(snapshot, key) if predicate.arity == 1 else [f"({s}, {o})" for s, o in _pairs(snapshot, key)]
        ):
            sentences.append(
                f"{_listed(true)} {'is' if len(true) == 1 else 'are'} {key}."
                if predicate.region
                else f"{key} holds for {_listed(true)}."
            )
        if predicate.arity == 1 and (unknown := _those(snapshot, key, UNKNOWN)):
            sentences.append(f"{key} is not known for {_listed(unknown)}.")
    return sentences


def _pairs(snapshot: Snapshot, key: str) -> list[tuple[str, str]]:
    cells = np.argwhere(snapshot.truths[..., snapshot.predicates.index(key)] == TRUE).tolist()
    stored = [(f.subject, f.object) for f in snapshot.remembered_facts if f.predicate == key and f.truth == TRUE]
    return [(snapshot.objects[s].name, snapshot.objects[o].name) for s, o in cells] + stored


def _those(snapshot: Snapshot, key: str, truth: int = TRUE) -> list[str]:
    return [item.name for item, own in zip(snapshot.objects, snapshot.one_place(key), strict=True) if own == truth]


def _last_seen(item: NamedObject, now: int) -> str:
    cause = f"by {item.hidden_by or 'the arm'}, " if item.sight is Sight.HIDDEN else ""
    return f"{item.name} ({cause}last seen {(now - item.last_seen_ns) / SECOND:.0f} s ago)"


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)
