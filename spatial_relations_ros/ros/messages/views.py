"""What a frame tells beyond its RelationArray, as a View message, and back."""

from collections import deque
from dataclasses import replace

import numpy as np

from ...core.errors import InputError
from ...core.geometry.camera import Lens, checked_pose
from ...core.scene import SECOND, Place, Scene, Viewpoint, changed
from ...io.messages.kit import OURS, Kit, Message, nanoseconds

_PATIENCE_NS, _KEPT = SECOND // 5, 32
_NOWHERE = (np.nan,) * 6


def to_view(kit: Kit, scene: Scene) -> Message:
    view = scene.viewpoint
    depth = np.zeros((0, 0)) if view is None or view.depth is None else view.depth
    places = (
        [(*item.place.position, *item.place.size) if item.place else _NOWHERE for item in scene.objects] if view else []
    )
    return kit.type(OURS + "View")(
        header=kit.header(scene.stamp_ns, scene.frame_id),
        epoch=scene.epoch,
        fresh=scene.fresh,
        motion=kit.numbers(() if scene.motion is None else scene.motion[:2], "f8"),
        fixed_frame=view.fixed_frame if view else "",
        pose=kit.numbers(view.pose if view else (), "f8"),
        intrinsics=kit.numbers(view.intrinsics if view else (), "f8"),
        places=kit.numbers(places, "f8"),
        depth_width=depth.shape[1],
        depth=kit.numbers(np.where(depth < 65, np.rint(1000 * depth), 0), "u2"),
    )


def with_view(scene: Scene, message: Message) -> Scene:
    try:
        motion = np.vstack([np.reshape(message.motion, (2, 3)), [0, 0, 1]]) if len(message.motion) else None
        scene = replace(scene, fresh=message.fresh, motion=motion)
        if not message.fixed_frame:
            return scene
        rows = np.reshape(message.places, (len(scene.objects), 6))
        depth = np.reshape(message.depth, (-1, message.depth_width)) * np.float32(0.001) if len(message.depth) else None
        pose, lens = checked_pose(np.reshape(message.pose, (4, 4))), Lens.checked(message.intrinsics)
    except ValueError as error:
        raise InputError(f"a View does not fit its RelationArray of {len(scene.objects)} objects") from error
    places = [
        Place(tuple(row[:3].tolist()), tuple(row[3:].tolist())) if np.isfinite(row).all() else None for row in rows
    ]
    objects = tuple(changed(item, place=place) for item, place in zip(scene.objects, places, strict=True))
    return replace(
        scene,
        objects=objects,
        viewpoint=Viewpoint(message.fixed_frame, pose, (lens.fx, lens.fy, lens.cx, lens.cy), depth),
    )


class ViewPairer:
    """The two messages of a frame may arrive in either order. Relations from a sender of no views wait for nothing."""

    def __init__(self) -> None:
        self._views: deque[Message] = deque(maxlen=_KEPT)
        self._scenes: deque[tuple[Scene, int]] = deque(maxlen=_KEPT)

    def add_view(self, message: Message) -> None:
        self._views.append(message)

    def add_scene(self, scene: Scene, now_ns: int) -> None:
        self._scenes.append((scene, now_ns))

    def ready(self, now_ns: int | None) -> list[Scene]:
        """None waits no longer."""
        scenes = []
        while self._scenes:
            scene, since = self._scenes[0]
            own = [view for view in self._views if (view.header.frame_id, view.epoch) == (scene.frame_id, scene.epoch)]
            view = next((view for view in reversed(own) if nanoseconds(view.header.stamp) == scene.stamp_ns), None)
            if own and view is None and now_ns is not None and 0 <= now_ns - since < _PATIENCE_NS:
                break
            self._scenes.popleft()
            scenes.append(scene if view is None else with_view(scene, view))
        return scenes
