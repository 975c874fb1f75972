"""Cubes on a table, seen by a depth camera, drawn without the simulator."""

import numpy as np

from spatial_relations_ros.lab.simulation.world import Camera

SIDE, SIZE = 0.08, (320, 240)


def view_of(things, x, yaw=0.0, pitch=0.7):
    """Arguments for `Observer.observe`. Each thing is a label and a place. The camera aims at (x, 0)."""
    camera = Camera(np.array([x, 0, 0.0]), 0.9, np.pi / 2 + yaw, pitch, width=SIZE[0], height=SIZE[1])
    fx, fy, cx, cy = camera.intrinsics
    u, v = np.meshgrid(np.arange(SIZE[0]) + 0.5, np.arange(SIZE[1]) + 0.5)
    rays = np.dstack([(u - cx) / fx, (v - cy) / fy, np.ones_like(u)]) @ camera.pose[:3, :3].T
    depth, rgb = -camera.position[2] / rays[..., 2], np.full((*u.shape, 3), 120, np.uint8)
    boxes, labels = [], []
    for label, place in things:
        low = np.array([*place, 0.0][:3]) - [SIDE / 2, SIDE / 2, 0]
        crossings = np.stack([(corner - camera.position) / rays for corner in (low, low + SIDE)])
        enters, leaves = crossings.min(0).max(-1), crossings.max(0).min(-1)
        hit = (enters > 0) & (enters < leaves) & (enters < depth)
        depth[hit], rgb[hit] = enters[hit], np.roll((220, 40, 40), len(label))
        if hit.sum() > 100:
            boxes.append((u[hit].min(), v[hit].min(), u[hit].max(), v[hit].max()))
            labels.append(label)
    found = {"boxes": np.reshape(boxes, (-1, 4)), "labels": labels}
    return {
        "rgb": rgb,
        "depth": depth.astype(np.float32),
        "intrinsics": camera.intrinsics,
        "pose": camera.pose,
        **found,
    }
