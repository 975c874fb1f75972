"""Views from bags that hold `relations` and no CameraView. Earlier releases stored a View and Cues beside each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from ...core.errors import InputError
from ...core.scene import SECOND, fast_replace
from ...core.view import View
from ...io.detections import stamp_of
from ...io.messages.kit import OURS, Message
from .relations import from_relation_array
from .views import boxes_in, with_geometry

COMPANION_TYPES = (OURS + "View", OURS + "Cues")
_LOOK_AHEAD_NS, _KEPT = SECOND, 1024


class Companions:
    """Finds the View and the Cues of a RelationArray, which a recorder may have stored before it or after it."""

    def __init__(self, messages: Iterator[tuple[int, Message]]):
        """`messages` are those of both kinds, with the times at which they were recorded."""
        self._messages, self._read_until_ns = messages, -1
        self._recent: deque[Message] = deque(maxlen=_KEPT)

    def view_of(self, relations: Message, time_ns: int) -> View:
        while self._read_until_ns <= time_ns + _LOOK_AHEAD_NS and (entry := next(self._messages, None)):
            self._read_until_ns = entry[0]
            self._recent.append(entry[1])
        view = View.of(from_relation_array(relations))
        for message in self._recent:
            if (message.header.frame_id, stamp_of(message.header)) == (view.frame_id, view.stamp_ns):
                try:
                    view = _with_cues(view, message) if hasattr(message, "predicted") else _with_view(view, message)
                except ValueError as error:
                    raise InputError(f"a stored message does not fit its {len(view.objects)} objects") from error
        return view


def _with_view(view: View, message: Message) -> View:
    return with_geometry(view, message) if message.epoch == view.epoch else view


def _with_cues(view: View, cues: Message) -> View:
    tracks = tuple(
        fast_replace(track, is_measured=track.id not in cues.predicted, is_touched=track.id in cues.touched)
        for track in view.objects
    )
    about = {"blindness": cues.blind, "is_followed": cues.followed, "labels": tuple(cues.labels)}
    return replace(view, objects=tracks, grippers=boxes_in(cues.grippers), **about)
