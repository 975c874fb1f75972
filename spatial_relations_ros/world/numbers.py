"""The numbers that decide picks and places. `tools/fit_world.py` fits them, each within its range."""

from dataclasses import dataclass

from ..core.settings import setting


@dataclass(frozen=True)
class Numbers:
    picked_up: float = setting(0.5, "Own sizes by which a thing must move to be carried, not nudged.", (0.2, 1.0))
    pushed: float = setting(1.5, "The same, while it seems to rest on something all the way.", (0.5, 3.0))
    missing: float = setting(2.0, "Seconds for which a followed thing is missing before it has moved.", (1.0, 10.0))
    still: float = setting(0.1, "Own sizes within which a thing stays, in a third of a second, if still.", (0.05, 0.2))
    put_down: float = setting(1.0, "Seconds of stillness that put a thing down, if no arm is with it.", (0.4, 2.0))
    lingering: float = setting(1.2, "The same, while an arm is with it and it seems to rest on something.", (0.4, 2.0))
    parting: float = setting(0.6, "Seconds without an arm at a thing, after which they have parted.", (0.2, 1.5))
    vanished: float = setting(1.0, "Seconds out of sight after which a carried thing may be put away.", (0.4, 2.0))
    passing: float = setting(0.6, "Own sizes moved sideways as it vanishes, from which it passes behind.", (0.3, 2.0))
    over: float = setting(1.0, "Own heights above a container's rim from which a thing is let fall.", (0.0, 3.0))


FITTED = Numbers()
