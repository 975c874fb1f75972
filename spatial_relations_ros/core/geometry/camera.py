"""A pinhole camera. Its optical frame has x right, y down and z forward, and depth is along z."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import InputError


@dataclass(frozen=True)
class Lens:
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # OpenCV's coefficients
    is_fisheye: bool = False  # ROS's `equidistant` model

    @classmethod
    def checked(cls, intrinsics: "Sequence[float] | Lens") -> "Lens":
        if isinstance(intrinsics, Lens):
            return intrinsics
        try:
            values = np.array(intrinsics, float)
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.shape != (4,) or not np.isfinite(values).all() or values[:2].min() <= 0:
            raise InputError(f"intrinsics must be fx, fy, cx, cy in pixels, with fx and fy over 0, not {intrinsics}")
        return cls(*values.tolist())

    def scaled(self, across: float, down: float) -> "Lens":
        return Lens(
            self.fx * across, self.fy * down, self.cx * across, self.cy * down, self.distortion, self.is_fisheye
        )

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 3) points at a depth of 1."""
        flat = (pixels - [self.cx, self.cy]) / [self.fx, self.fy]
        if self.is_fisheye and flat.size:
            points = flat.reshape(-1, 1, 2)
            flat = cv2.fisheye.undistortPoints(points, np.eye(3), np.array(self.distortion)).reshape(flat.shape)
        elif any(self.distortion) and flat.size:
            flat = cv2.undistortPoints(flat.reshape(-1, 1, 2), np.eye(3), np.array(self.distortion)).reshape(flat.shape)
        return np.concatenate([flat, np.ones_like(flat[..., :1])], -1)

    def project(self, points: np.ndarray) -> np.ndarray:
        flat = points[..., :2] / np.maximum(points[..., 2:], 1e-6)
        if self.is_fisheye and flat.size:
            points = flat.reshape(-1, 1, 2).astype(float)
            flat = cv2.fisheye.distortPoints(points, np.eye(3), np.array(self.distortion)).reshape(flat.shape)
        elif any(self.distortion) and flat.size:
            rays, nothing = np.insert(flat.reshape(-1, 2).astype(float), 2, 1, axis=1), np.zeros(3)
            bent = cv2.projectPoints(rays, nothing, nothing, np.eye(3), np.array(self.distortion))[0].reshape(
                flat.shape
            )
            # Far outside the picture the polynomial folds back into it.
            flat = np.where(np.abs(flat) < 1.5 * np.array([self.cx / self.fx, self.cy / self.fy]), bent, flat)
        return flat * [self.fx, self.fy] + [self.cx, self.cy]


def moved(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ pose[:3, :3].T + pose[:3, 3]


def seen_from(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The inverse of `moved`."""
    return (points - pose[:3, 3]) @ pose[:3, :3]


def are_near(first: np.ndarray, second: np.ndarray, metres: float, degrees: float) -> bool:
    cosine = (np.trace(first[:3, :3].T @ second[:3, :3]) - 1) / 2
    return bool(np.linalg.norm(first[:3, 3] - second[:3, 3]) < metres and cosine > np.cos(np.radians(degrees)))


def checked_pose(given: object) -> np.ndarray:
    try:
        pose = np.array(given, float)
    except (TypeError, ValueError):
        pose = np.zeros(0)
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        raise InputError(
            "the pose must be a 4x4 matrix of finite numbers, from the camera's optical frame to a fixed one"
        )
    turn = pose[:3, :3]
    if not (
        np.allclose(turn @ turn.T, np.eye(3), atol=0.02) and np.linalg.det(turn) > 0 and np.allclose(pose[3, :3], 0)
    ):
        raise InputError("the pose is no rotation with a translation in its last column; is it transposed or scaled?")
    return pose
