"""What one object is called. Its tracks, the user and the verifier all change this belief, and never the object."""

from collections import Counter

from ..core.view import Track

# Another label takes over once it has been said this many times as long as the present one, and this much longer.
_TAKEOVER_RATIO, _TAKEOVER_SECONDS = 2.0, 1.0
DOUBTFUL_LABEL = 0.8  # An object whose confidence is under this is doubtful.
_OUTWEIGHS_VERIFIER = 0.9


class LabelBelief:
    def __init__(self) -> None:
        self._voted: str | None = None  # What the cameras call it.
        self._objections: dict[str, tuple[str | None, bool]] = {}  # The verifier's label instead, and if it overrules.
        self.candidates: tuple[str, ...] = ()  # What it might be called, while it has no label.
        self.rejected: set[str] = set()
        self._rejected_tracks: set[tuple[str, str]] = set()  # Each track's id, and the label that it gave.
        self._seconds: Counter[str] = Counter()  # For how long each label has been said.
        self._scores: dict[str, float] = {}
        self._said: dict[str, tuple[str, str]] = {}  # By camera: the track that last gave a label, and that label.

    @classmethod
    def remembered(cls, label: str, score: float) -> "LabelBelief":
        belief = cls()
        belief._voted, belief._scores = label, {label: score}
        return belief

    @property
    def label(self) -> str | None:
        """None while there is none. A user's own detector may give an empty one."""
        label = self._objections[self._voted][0] if self._voted in self._objections else self._voted
        return None if label != self._voted and label in self.rejected else label

    @property
    def probability(self) -> float:
        return 0.0 if self.label is None else self._scores[self.label] if self.label == self._voted else DOUBTFUL_LABEL

    def observe(self, track: Track, camera: str, seconds: float, is_followed: bool) -> None:
        """A user's detector wavers between classes, so its frames vote. The bundled one has weighed its own views."""
        said_by, said = self._said.get(camera, ("", ""))
        if is_followed and said_by == track.id and not (track.is_labelled and track.label == said):
            del self._seconds[said], self._said[camera]
            self._voted = None if self._voted == said else self._voted
        # The bundled detector is told of a rejection and keeps it, so a new track of its own is news.
        is_rejected = (track.id, track.label) in self._rejected_tracks if is_followed else track.label in self.rejected
        if track.is_labelled and not is_rejected:
            self._seconds[track.label] += seconds  # type: ignore[assignment]
            self._scores[track.label], self._said[camera] = track.score, (track.id, track.label)
            lead = self._seconds[track.label] - _TAKEOVER_RATIO * self._seconds[self._voted or ""]
            self._voted = track.label if self._voted is None or lead > _TAKEOVER_SECONDS else self._voted
            if track.score >= _OUTWEIGHS_VERIFIER and not self._objections.get(track.label, (None, True))[1]:
                del self._objections[track.label]
        self.candidates = tuple(label for label in track.candidates if label not in self.rejected)

    def hear_verifier(self, label: str, holds: bool, overrule: bool) -> None:
        """Its word tips a doubtful label, and lasts only until a camera is sure. The object always stays."""
        is_objection = (label == self._voted) != holds
        if is_objection and self._voted is not None and (overrule or self._scores[self._voted] < DOUBTFUL_LABEL):
            self._objections[self._voted] = label if holds else None, overrule

    def reject(self) -> None:
        """The object never had its present label, whatever a camera says."""
        if (label := self.label) is not None:
            self.rejected.add(label)
            self._rejected_tracks |= {said for said in self._said.values() if said[1] == label}
            self._voted = None if self._voted == label else self._voted
