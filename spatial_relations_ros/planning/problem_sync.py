"""The difference between our facts and what a PlanSys2 problem expert holds."""

from collections.abc import Collection
from dataclasses import dataclass

from ..facts.model import FALSE, TRUE, Snapshot
from ..settings import setting
from .mapping import Atom, Mapping


@dataclass(frozen=True)
class BridgeSettings:
    mapping: str = setting("", "YAML file that maps facts onto your domain; empty for the shipped domain.")
    expert: str = setting("problem_expert", "Prefix of the problem expert's services.")
    continuous: bool = setting(False, "Sync on every `facts` message. This can fail a running action.", live=True)
    timeout: float = setting(2.0, "Seconds to wait for each answer of the expert.", (0.1, 60), live=True)
    stale_after: float = setting(
        5.0, "Refuse to sync when no facts came for this many seconds.", (0.1, 3600), live=True
    )


@dataclass(frozen=True)
class Difference:
    instances: dict[str, str]  # with their types; adding one again does no harm
    remove: list[Atom]
    add: list[Atom]


def difference(snapshot: Snapshot, mapping: Mapping, atoms: Collection[Atom]) -> Difference:
    """We own the mapped predicates, so those about objects that have left the state go too. Unknown facts stay."""
    ours, owned = mapping.atoms(snapshot), set(mapping.predicates.values())
    return Difference(
        mapping.instances(snapshot),
        [atom for atom in atoms if atom[0] in owned and ours.get(atom, FALSE) == FALSE],
        [atom for atom, truth in ours.items() if truth == TRUE and atom not in atoms],
    )
