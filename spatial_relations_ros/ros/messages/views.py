"""A view as a CameraView message, and back."""

from dataclasses import replace

import numpy as np

from ...core.errors import InputError
from ...core.geometry.camera import Lens, checked_pose
from ...core.scene import Box, Place, Viewpoint, fast_replace
from ...core.view import Offer, Track, View
from ...io.messages.kit import OURS, Kit, Message
from .relations import from_relation_array, to_relation_array

VIEW_TYPE, VERSION = OURS + "CameraView", 1
_FLAGS = ("is_labelled", "is_measured", "is_surface", "is_touched")
_NOWHERE = (np.nan,) * 6


def to_view(kit: Kit, view: View) -> Message:
    tracks, viewpoint, holds = view.objects, view.viewpoint, view.prediction.holds
    depth = np.zeros((0, 0)) if viewpoint is None or viewpoint.depth is None else viewpoint.depth
    blank = np.zeros(max((len(track.embedding) for track in tracks if track.embedding is not None), default=0))
    return kit.type(VIEW_TYPE)(
        header=kit.header(view.stamp_ns, view.frame_id),
        version=VERSION,
        # As messages, the thousands of relations of a crowded frame would take long to build and to read.
        scene=to_relation_array(kit, replace(view, prediction=replace(view.prediction, holds=np.zeros_like(holds)))),
        holds=kit.numbers(holds, "u1"),
        flags=kit.numbers([sum(getattr(t, name) << bit for bit, name in enumerate(_FLAGS)) for t in tracks], "u1"),
        objectness=kit.numbers([track.objectness for track in tracks], "f4"),
        candidates=["\n".join(track.candidates) for track in tracks],
        embeddings=kit.numbers([blank if track.embedding is None else track.embedding for track in tracks], "f4"),
        places=kit.numbers([(*t.place.position, *t.place.size) if t.place else _NOWHERE for t in tracks], "f8"),
        fresh=view.is_fresh,
        blindness=view.blindness,
        followed=view.is_followed,
        cuts=view.cuts,
        labels=list(view.labels),
        present=list(view.present),
        offered_labels=[offer.label for offer in view.offers],
        offered_boxes=kit.numbers([offer.box for offer in view.offers], "f4"),
        grippers=kit.numbers(view.grippers, "f4"),
        left_out=kit.numbers(view.left_out, "f4"),
        limit=view.limit,
        motion=kit.numbers(() if view.motion is None else view.motion[:2], "f8"),
        fixed_frame=viewpoint.fixed_frame if viewpoint else "",
        pose=kit.numbers(viewpoint.pose if viewpoint else (), "f8"),
        intrinsics=kit.numbers(viewpoint.intrinsics if viewpoint else (), "f8"),
        depth_width=depth.shape[1],
        depth=kit.numbers(np.where(depth < 65, np.rint(1000 * depth), 0), "u2"),
    )


def from_view(message: Message) -> View:
    if message.version > VERSION:
        raise InputError(f"a CameraView has version {message.version}, and this release reads up to {VERSION}")
    view = View.of(from_relation_array(message.scene))
    try:
        count, holds = len(view.objects), np.reshape(message.holds, view.prediction.holds.shape).astype(bool)
        embeddings = np.array(message.embeddings, np.float32).reshape(count, len(message.embeddings) // max(count, 1))
        rows = zip(view.objects, message.flags, message.objectness, message.candidates, embeddings, strict=True)
        return replace(
            with_geometry(replace(view, objects=tuple(_track(*row) for row in rows)), message),
            prediction=replace(view.prediction, holds=holds),
            blindness=message.blindness,
            is_followed=message.followed,
            cuts=message.cuts,
            labels=tuple(message.labels),
            present=tuple(message.present),
            offers=tuple(map(Offer, message.offered_labels, boxes_in(message.offered_boxes))),
            grippers=boxes_in(message.grippers),
            left_out=boxes_in(message.left_out),
            limit=message.limit,
        )
    except ValueError as error:
        raise InputError(f"a CameraView with {len(view.objects)} tracks has arrays of other lengths") from error


def with_geometry(view: View, message: Message) -> View:
    """Adds the camera's motion, its pose and the places. Raises ValueError if they do not fit."""
    motion = np.vstack([np.reshape(message.motion, (2, 3)), [0, 0, 1]]) if len(message.motion) else None
    view = replace(view, is_fresh=message.fresh, motion=motion)
    if not message.fixed_frame:
        return view
    depth = np.reshape(message.depth, (-1, message.depth_width)) * np.float32(0.001) if len(message.depth) else None
    pose, lens = checked_pose(np.reshape(message.pose, (4, 4))), Lens.checked(message.intrinsics)
    places = [
        Place(tuple(row[:3].tolist()), tuple(row[3:].tolist())) if np.isfinite(row).all() else None
        for row in np.reshape(message.places, (len(view.objects), 6))
    ]
    objects = tuple(fast_replace(track, place=place) for track, place in zip(view.objects, places, strict=True))
    viewpoint = Viewpoint(message.fixed_frame, pose, (lens.fx, lens.fy, lens.cx, lens.cy), depth)
    return replace(view, objects=objects, viewpoint=viewpoint)


def boxes_in(numbers: Message) -> tuple[Box, ...]:
    return tuple(map(tuple, np.reshape(numbers, (-1, 4)).tolist()))


def _track(track: Track, flags: int, objectness: float, candidates: str, embedding: np.ndarray) -> Track:
    return fast_replace(
        track,
        **{name: bool(flags >> bit & 1) for bit, name in enumerate(_FLAGS)},
        objectness=float(objectness),
        candidates=tuple(candidates.splitlines()),
        embedding=embedding if embedding.any() else None,
    )
