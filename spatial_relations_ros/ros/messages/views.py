"""What a frame tells beyond its RelationArray, as a View message, and back."""

from dataclasses import replace

import numpy as np

from ...core.errors import InputError
from ...core.geometry.camera import Lens, checked_pose
from ...core.scene import Place, Scene, Viewpoint, changed
from ...io.joining import Join
from ...io.messages.kit import OURS, Kit, Message
from .cues import from_cues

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


class SceneJoiner:
    """A frame's relations, view and cues, which come as three messages, as one scene again."""

    def __init__(self) -> None:
        self.views, self.cues = Join[Scene](), Join[Scene]()

    def add_scene(self, scene: Scene, now_ns: int) -> None:
        self.views.add_item(scene, scene.frame_id, scene.stamp_ns, now_ns)

    def ready(self, now_ns: int | None) -> list[Scene]:
        """None waits no longer."""
        for scene, view in self.views.ready(now_ns):
            scene = with_view(scene, view) if view and view.epoch == scene.epoch else scene
            self.cues.add_item(scene, scene.frame_id, scene.stamp_ns, now_ns or 0)
        return [replace(scene, cues=from_cues(cues)) if cues else scene for scene, cues in self.cues.ready(now_ns)]
