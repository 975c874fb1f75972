"""One request with a camera's things numbered, which asks which of them has each label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.names import plain_label, plain_words
from ..core.scene import SECOND, boxes_of
from ..core.view import SURE_THING, Track, View
from ..facts.model import CONFIRMED, UNVERIFIED
from ..io.rotation import upright_objects
from ..labels.belief import DOUBTFUL_LABEL
from ..labels.opinions import Opinions, Trust
from .client import ServerError
from .pictures import numbered
from .replies import visible_text
from .verifier import Outcome, Verifier, costs_of

_MAX_THINGS = 24
_MIN_GAP_NS = 3 * SECOND


@dataclass(frozen=True)
class Naming:
    camera: str
    stamp_ns: int
    rotation: int
    tracks: tuple[Track, ...]
    labels: tuple[str, ...]
    requests = 1

    def ask(self, verifier: Verifier, rgb: np.ndarray) -> Outcome:
        rgb, things = upright_objects(rgb, self.tracks, self.rotation)
        picture, boxes = numbered(rgb, boxes_of(things), verifier.image_size)
        try:
            reply = verifier.client.ask(picture, _prompt(boxes, self.labels))
        except ServerError as error:
            return Outcome(UNVERIFIED, str(error), server_failed=True)
        if reply.problem or not self.chosen(reply.text):
            return Outcome(UNVERIFIED, reply.problem or "the reply names no label", "", None, *costs_of([reply]))
        return Outcome(CONFIRMED, "the model named the things", reply.text, None, *costs_of([reply]))

    def chosen(self, reply: str) -> dict[str, set[str]]:
        """The tracks' ids, for each label that has a line which can be read."""
        labels, chosen = {plain_label(label): label for label in self.labels}, {}
        for line in visible_text(reply).splitlines():
            said, _, answer = re.sub(r"\([^()]*\)", "", line.strip(" |").replace("|", ":")).rpartition(":")
            label = labels.get(plain_label(re.sub(r"^\W*(\d+[.)]\s)?|\W+$", "", said)))
            if label and re.fullmatch(r"(\W|\d|\b(and|none|box|boxes)\b)*(\d|none)\W*", answer.lower()):
                numbers = {int(number[:9]) for number in re.findall(r"\d+", answer)}
                if numbers <= set(range(1, len(self.tracks) + 1)):
                    chosen[label] = {self.tracks[number - 1].id for number in numbers}
        return chosen


def _prompt(boxes: np.ndarray, labels: Sequence[str]) -> str:
    lines = [
        "The picture has numbered boxes, with these corners in pixels:",
        *(f"{number}: {box}" for number, box in enumerate(boxes.round().astype(int).tolist(), 1)),
        "Which boxes fit each of these things as a whole? A thing may be there several times, or not at all.",
        "Reply with exactly these lines, each with the boxes' numbers or with none:",
        *(f"{plain_words(label)}: <numbers | none>" for label in labels),
    ]
    return "\n".join(lines)


class Namer:
    """Says when there is something new to ask about, and what the answers are worth."""

    def __init__(self) -> None:
        self._trust, self._asked = Trust(), dict[str, tuple[int, tuple[str, ...], set[str]]]()

    def due(self, view: View) -> Naming | None:
        if not (view.is_followed and view.labels) or view.blindness:
            return None
        stamp, labels, ids = self._asked.get(view.frame_id, (view.stamp_ns - _MIN_GAP_NS, (), set()))
        tracks = [track for track in view.objects if track.is_measured]
        tracks.sort(key=lambda track: (not track.is_labelled, not track.candidates, -track.objectness))
        is_missing = bool(tracks) and not {track.label for track in tracks}.issuperset(view.labels)
        is_news = any(_is_open(t) and (t.id not in ids or labels != view.labels) for t in tracks[:_MAX_THINGS])
        is_news |= is_missing and labels != view.labels
        if not is_news or 0 <= view.stamp_ns - stamp < _MIN_GAP_NS:
            return None
        # They are numbered from left to right, so that a number does not give our own opinion away.
        tracks = sorted(tracks[:_MAX_THINGS], key=lambda track: track.box[0])
        return Naming(view.frame_id, view.stamp_ns, view.rotation, tuple(tracks), view.labels)

    def opinions(self, naming: Naming, outcome: Outcome) -> Opinions:
        """Things count as asked about only once the server has answered."""
        asked = {track.id for track in naming.tracks} if not outcome.server_failed else set()
        self._asked[naming.camera] = naming.stamp_ns, naming.labels, asked
        chosen = naming.chosen(outcome.reply)
        return self._trust.weigh(naming.tracks, chosen) if chosen else {}


def _is_open(track: Track) -> bool:
    if track.is_labelled:
        return track.score < DOUBTFUL_LABEL
    return bool(track.candidates) or track.objectness >= SURE_THING
