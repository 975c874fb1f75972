"""The difference between our facts and what a PlanSys2 problem expert holds."""

from collections.abc import Collection
from dataclasses import dataclass

from ..core.predicates import UNKNOWN
from ..core.settings import setting
from ..facts.model import FALSE, HAND_EMPTY, TRUE, Snapshot
from .mapping import Atom, Mapping


@dataclass(frozen=True)
class BridgeSettings:
    mapping: str = setting("", "YAML file that maps facts onto your domain; empty for the shipped domain.")
    domain: str = setting("", "As for fact_node.")
    problem: str = setting("", "As for fact_node.")
    user_predicates: str = setting("", "As for fact_node, if the mapping names any of them.")
    expert: str = setting("problem_expert", "Prefix of the problem expert's services.")
    continuous: bool = setting(False, "Sync on every `facts` message. This can fail a running action.", live=True)
    timeout: float = setting(2.0, "Seconds to wait for each answer of a service.", (0.1, 60), live=True)
    stale_after: float = setting(
        5.0, "Refuse to sync when no facts came for this many seconds.", (0.1, 3600), live=True
    )


@dataclass(frozen=True)
class Difference:
    instances: dict[str, str]  # all of ours, with their types
    remove: list[Atom]
    add: list[Atom]
    unknown: list[Atom]  # those of `remove` that may still be true


def difference(snapshot: Snapshot, mapping: Mapping, atoms: Collection[Atom], is_new_epoch: bool = False) -> Difference:
    """We own the mapped predicates, so those about objects that have left the state go too.

    So do those that have turned unknown: the expert has no word for that, and must not go on taking them for true.
    """
    ours, owned = mapping.atoms(snapshot), mapping.owned
    if is_new_epoch:
        owned |= set(mapping.trait_names)
    remove = [atom for atom in atoms if atom[0] in owned and ours.get(atom) != TRUE]
    unknown = [atom for atom in remove if ours.get(atom) == UNKNOWN]
    # The executor removes `hand_empty` on a pick, and a sync in the middle of that must not put it back.
    hand_is_free = snapshot.propositions.get(HAND_EMPTY) != FALSE
    hand_is_free &= not any(atom[0] == "holding" and atom not in remove for atom in atoms)
    constants = [(name,) for name in mapping.always if hand_is_free]
    wanted = dict.fromkeys([*constants, *(atom for atom, truth in ours.items() if truth == TRUE)])
    return Difference(mapping.instances(snapshot), remove, [atom for atom in wanted if atom not in atoms], unknown)
