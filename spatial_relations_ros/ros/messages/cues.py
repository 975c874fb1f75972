"""A frame's cues as a message, and back."""

import numpy as np

from ...core.errors import InputError
from ...core.scene import Cues
from ...io.messages.kit import OURS, Kit, Message
from .relations import from_object, to_object


def to_cues(kit: Kit, cues: Cues, header: Message) -> Message:
    return kit.type(OURS + "Cues")(
        header=header,
        blind=cues.blind,
        followed=cues.followed,
        **{name: list(getattr(cues, name)) for name in ("predicted", "withdrawn", "touched", "labels")},
        grippers=kit.numbers(cues.grippers, "f4"),
        tentative=[to_object(kit, item) for item in cues.tentative],
        motion=kit.numbers(() if cues.motion is None else cues.motion[:2], "f8"),
    )


def from_cues(message: Message) -> Cues:
    if len(message.grippers) % 4 or len(message.motion) not in (0, 6):
        raise InputError("a Cues message has arrays of the wrong lengths")
    return Cues(
        blind=message.blind,
        followed=message.followed,
        predicted=tuple(message.predicted),
        withdrawn=tuple(message.withdrawn),
        grippers=tuple(map(tuple, np.reshape(message.grippers, (-1, 4)).tolist())),
        touched=tuple(message.touched),
        tentative=tuple(map(from_object, message.tentative)),
        labels=tuple(message.labels),
        motion=np.vstack([np.reshape(message.motion, (2, 3)), [0, 0, 1]]) if len(message.motion) else None,
    )
