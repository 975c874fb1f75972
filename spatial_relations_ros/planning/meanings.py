"""What the words of a user's domain mean in ours: its predicates, and the labels to look for its objects by."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ..core.names import plain_label
from ..facts.model import CLEAR, HAND_EMPTY, HELD
from ..labels.weights import read_naming_weights
from .domain import Domain, Parameters

ON_TABLE = "on_table"  # It rests on a surface, or on nothing that has a name.
_USUAL = {
    "on": "on ontop ontopof stackedon onblock",
    "in": "in inside within incontainer",
    ON_TABLE: "ontable onfloor onground onsurface oncounter ondesk",
    CLEAR: "clear topclear cleartop nothingon",
    HELD: "holding held holds hold carry carrying grasped grasping gripping inhand ingripper",
    HAND_EMPTY: "handempty armempty emptyhand emptyarm gripperempty emptygripper handfree armfree gripperfree freehand "
    "freegripper free empty",
}
_SWAPPED = {"supports": "on", "contains": "in"}
_NEGATED = dict.fromkeys(("handfull", "armfull", "gripperfull"), HAND_EMPTY)
_HAND = re.compile(r".*(robot|gripper|manipulator|effector|agent).*|(.* )?(arm|hand|bot)s?( .*)?")
_VAGUE = "object obj item thing entity physobj physical locatable movable moveable graspable support location place"


@dataclass(frozen=True)
class Meaning:
    ours: str
    things: tuple[int, ...]  # Which of the domain's arguments are our subject and our object.
    hand: int | None = None  # Which is the robot or its gripper.
    is_negated: bool = False

    def __str__(self) -> str:
        return "not " * self.is_negated + self.ours + " (swapped)" * (self.things != tuple(sorted(self.things)))


def usual_meaning(name: str, parameters: Parameters, arities: dict[str, int]) -> Meaning | None:
    """`arities` are those of our predicates and of the user's own, which keep their names."""
    word, ours = plain_label(name).removeprefix("is ").replace(" ", ""), {k.replace("_", ""): k for k in arities}
    usual = {each: meant for meant, words in _USUAL.items() for each in words.split()} | _SWAPPED | _NEGATED
    if (meant := (usual | ours).get(word)) is None:
        return None
    is_own = word in ours
    meaning = fitted(
        meant, parameters, arities.get(meant, 1), word in _SWAPPED and not is_own, word in _NEGATED and not is_own
    )
    # A bare `free` or `empty` is also said of places and of cups.
    return None if word in ("free", "empty") and not is_own and meaning and meaning.hand is None else meaning


def fitted(ours: str, parameters: Parameters, arity: int, is_swapped: bool, is_negated: bool = False) -> Meaning | None:
    """None if the domain's predicate has other arguments than our things and, for a hand's predicate, a robot."""
    hand = None
    if ours in (HELD, HAND_EMPTY) and len(parameters) == arity + 1:
        hands = [n for n, (variable, kind) in enumerate(parameters) if is_hand(kind) or is_hand(variable[1:])]
        hands = hands or [n for n, (variable, _) in enumerate(parameters) if variable in ("?r", "?g", "?h")]
        hand = hands[0] if hands else None
    things = tuple(number for number in range(len(parameters)) if number != hand)
    return Meaning(ours, things[:: -1 if is_swapped else 1], hand, is_negated) if len(things) == arity else None


def is_hand(word: str) -> bool:
    return bool(_HAND.fullmatch(plain_label(word)))


def kind_of(name: str, domain: Domain, recognised: Collection[str]) -> str:
    """An object's type. A domain with none says `(ball ball1)` instead, or is named after its one kind of thing."""
    if (kind := domain.objects[name]) != "object":
        return kind
    changed = {word for action in domain.actions.values() for word in re.findall(r"[\w-]+", repr(action.effects))}
    said = sorted(atom[0] for atom in domain.init if atom[1:] == (name,) and atom[0] not in {*changed, *recognised})
    return next(iter(said), "block" if "block" in domain.name else kind)


def label_for(name: str, kind: str) -> str:
    """`green - block` and `green_block - block` are a `green block`, and `b1 - block` and `a - block` a `block`."""
    words = [word for word in re.findall(r"[a-z]+", name) if len(word) > 2 and re.search("[aeiouy]", word)]
    noun = " ".join(word for word in re.findall(r"[a-z]+", kind) if word not in _VAGUE.split())
    if not words:
        return noun or plain_label(name)
    is_noun = words[-1] in read_naming_weights().checker_words and words[-1] != "orange"
    if is_noun or not noun or words[-len(noun.split()) :] == noun.split():
        return " ".join(words)
    # `block_red` has its words the other way round.
    return " ".join([*(word for word in words if word not in noun.split()), noun])
