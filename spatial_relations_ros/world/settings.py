"""The settings of the world."""

from dataclasses import dataclass

from ..core.settings import setting
from ..labels.kinds import CONTAINERS


@dataclass(frozen=True)
class WorldSettings:
    memory: float = setting(
        10.0, "Seconds for which facts out of sight are kept before they turn unknown.", (0.1, 86400), live=True
    )
    view_memory: float = setting(
        1.0, "The same, for left, right, front and behind; at least two frames' time.", (0.1, 86400), live=True
    )
    forget_after: float = setting(
        20.0, "Seconds after `memory` at which a missing object leaves the state.", (0, 86400), live=True
    )
    naming_time: float = setting(
        0.25, "Seconds for which a new object must be seen before it is named.", (0, 60), live=True
    )
    name_prefix: str = setting("", "Put before every name, to keep several cameras apart.")
    fixed_frame: str = setting("", "The tf frame in which objects are remembered, and several cameras are joined.")
    grippers: tuple[str, ...] = setting(
        (),
        "Topics of `std_msgs/Bool`, each true while its gripper holds something. For `sensor_msgs/JointState`, write "
        "`TOPIC:JOINT:LOW:HIGH`, with the positions between which the fingers have closed on something.",
        text=True,
    )
    containers: tuple[str, ...] = setting(
        CONTAINERS,
        "Labels that surely can contain things; `basket` covers `red basket`. Other labels go by what is seen.",
        live=True,
    )
