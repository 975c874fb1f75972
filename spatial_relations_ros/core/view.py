"""A view: all that one camera knows of one frame. It is what a camera's chain hands to the world."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from .scene import Box, Prediction, Scene, SceneObject, Viewpoint

NO_RELATIONS = Prediction((), (), np.zeros(0, "f4"), np.zeros((0, 0, 0), "f4"), np.zeros((0, 0, 0), bool))
SURE_THING = 0.5  # The objectness from which a track is taken for a thing, and not for a scrap.


@dataclass(frozen=True)
class Track(SceneObject):
    """One thing that a camera follows, whether it has a label or not."""

    is_labelled: bool = True  # A user's own detection counts as labelled, even if its label is empty.
    candidates: tuple[str, ...] = ()  # The labels that an unlabelled thing might have, likeliest first.
    objectness: float = 1.0  # The probability that it is a whole thing.
    is_measured: bool = True  # False while its box is only where it ought to be. That is no evidence.
    is_surface: bool = False  # A table or the like, which carries things and is never carried.
    is_touched: bool = False  # An arm or a hand is with it.
    embedding: np.ndarray | None = field(default=None, compare=False)  # The finder's unit vector for it.

    @classmethod
    def of(cls, item: SceneObject) -> "Track":
        return cls(**vars(item))

    def as_object(self) -> SceneObject:
        """Only what the released messages carry."""
        return SceneObject(*(getattr(self, name) for name in _OBJECT_FIELDS))


@dataclass(frozen=True)
class Offer:
    """One of the likeliest things for a label that is missing or doubtful."""

    label: str
    box: Box


@dataclass(frozen=True)
class View(Scene):
    """The relations of a track that the model was not asked about are NaN."""

    objects: tuple[Track, ...]
    viewpoint: Viewpoint | None = None
    motion: np.ndarray | None = field(default=None, compare=False)  # 3x3: the camera's, since the view before.
    is_fresh: bool = True  # False if nothing changed, and the relations are those of an earlier frame.
    blindness: str = ""  # Why the frame shows nothing of the present, if so.
    is_followed: bool = False  # The bundled detector finds whatever stands where it stood, so a missing thing moved.
    cuts: int = 0  # How often the picture has jumped to another scene.
    grippers: tuple[Box, ...] = ()  # Hands too.
    labels: tuple[str, ...] = ()  # That the bundled detector looks for.
    present: tuple[str, ...] = ()  # Those that are known to be there, once for each thing.
    offers: tuple[Offer, ...] = ()  # Likeliest first.
    left_out: tuple[Box, ...] = ()  # Things for which there was no room.
    limit: str = ""  # The limit that left them out, in words.

    @classmethod
    def of(cls, scene: Scene) -> "View":
        """For relations that come with nothing else."""
        return replace(cls(**vars(scene)), objects=tuple(map(Track.of, scene.objects)))

    @cached_property
    def scene(self) -> Scene:
        """The labelled things and their relations, which is all that the released messages carry."""
        view = self.only([position for position, track in enumerate(self.objects) if track.is_labelled])
        objects = tuple(track.as_object() for track in view.objects)
        return Scene(objects, *(getattr(view, item.name) for item in fields(Scene)[1:]))


_OBJECT_FIELDS = [item.name for item in fields(SceneObject)]
