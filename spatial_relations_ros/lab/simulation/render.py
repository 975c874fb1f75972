"""Pictures of things, through MuJoCo's renderer, with no display."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.errors import SpatialRelationsError, one_line
from .world import Camera, Paint, Part, Thing

os.environ.setdefault("MUJOCO_GL", "egl")  # read when mujoco is imported
import mujoco

MAX_WIDTH, MAX_HEIGHT = 640, 480
# MuJoCo pushes a shadow away from its object by some texels. Only with small ones does it start where the two touch.
_SHADOW_TEXELS = 2048
_THREAD = threading.local()


def _make_gl_context() -> None:
    """One for each thread that renders."""
    if hasattr(_THREAD, "context"):
        return
    try:
        _THREAD.context = mujoco.GLContext(MAX_WIDTH, MAX_HEIGHT)
    except (ImportError, RuntimeError, AttributeError) as error:
        raise SpatialRelationsError(
            f"cannot render ({one_line(error)}); install libegl1 and libgl1-mesa-dri"
        ) from error
    _THREAD.context.make_current()


class Stage:
    """The shapes are fixed, but each picture may show them in new poses."""

    def __init__(self, things: Sequence[Thing], rng: np.random.Generator, focus: np.ndarray, radius: float):
        spec = mujoco.MjSpec()
        spec.visual.global_.offwidth, spec.visual.global_.offheight = MAX_WIDTH, MAX_HEIGHT
        spec.visual.quality.shadowsize, spec.visual.quality.offsamples = _SHADOW_TEXELS, 0
        spec.stat.extent, spec.stat.center = 1.0, focus
        spec.visual.map.znear, spec.visual.map.zfar, spec.visual.map.shadowclip = 0.04, 40, 1.5 * radius + 0.15
        spec.visual.headlight.ambient = [rng.uniform(0.35, 0.58)] * 3
        spec.visual.headlight.diffuse = [rng.uniform(0.15, 0.45)] * 3
        spec.visual.headlight.specular = [0.15] * 3
        spec.worldbody.add_camera()
        spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
        materials: dict[Paint, str] = {}
        for thing in things:
            body = spec.worldbody.add_body(mocap=True, mass=1, inertia=[1, 1, 1], explicitinertial=True)
            for part in thing.shape.parts:
                if part.paint not in materials:
                    materials[part.paint] = _add_material(spec, part.paint)
                body.add_geom(
                    type=mujoco.mjtGeom.mjGEOM_MESH,
                    meshname=_add_mesh(spec, part),
                    material=materials[part.paint],
                    contype=0,
                    conaffinity=0,
                )
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._scene = mujoco.MjvScene(self._model, self._model.ngeom + 1)
        _make_gl_context()
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._focus = focus
        self.relight(rng)

    def relight(self, rng: np.random.Generator) -> None:
        direction = np.array([rng.normal(0, 0.4), rng.normal(0.15, 0.35), -1])
        self._model.light_dir[0] = direction / np.linalg.norm(direction)
        self._model.light_pos[0] = self._focus - 2.5 * self._model.light_dir[0]
        self._model.light_diffuse[0] = rng.uniform(0.2, 0.6) * rng.uniform(0.88, 1.05, 3)

    def picture(self, things: Sequence[Thing], camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        """The RGB image, and its `owners`."""
        owners = self.owners(things, camera)
        return self._draw(camera, segment=False), owners

    def owners(self, things: Sequence[Thing], camera: Camera) -> np.ndarray:
        """For each pixel the index of the nearest thing, or -1."""
        model, data = self._model, self._data
        for index, thing in enumerate(things):
            data.mocap_pos[index] = thing.position
            mujoco.mju_mat2Quat(data.mocap_quat[index], thing.rotation.ravel())
        model.cam_pos[0], model.cam_fovy[0] = camera.position, np.degrees(camera.fov)
        mujoco.mju_mat2Quat(model.cam_quat[0], (camera.axes.T * [1, 1, -1]).ravel())
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        view = mujoco.MjvCamera()
        view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, view, mujoco.mjtCatBit.mjCAT_ALL, self._scene)

        owners = np.full(self._scene.ngeom + 1, -1)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            owners[geom.segid + 1] = model.geom_bodyid[geom.objid] - 1
        ids = self._draw(camera, segment=True)
        return owners.take(ids[..., 0] + 256 * ids[..., 1].astype(int), mode="clip")

    def depth(self, camera: Camera) -> np.ndarray:
        """In metres, of the last picture."""
        buffer = np.empty((camera.height, camera.width), np.float32)
        mujoco.mjr_readPixels(None, buffer, mujoco.MjrRect(0, 0, camera.width, camera.height), self._context)
        near, far = self._model.vis.map.znear, self._model.vis.map.zfar
        return near / (1 - buffer[::-1] * (1 - near / far))

    def close(self) -> None:
        self._context.free()

    def _draw(self, camera: Camera, segment: bool) -> np.ndarray:
        flags, flag = self._scene.flags, mujoco.mjtRndFlag
        flags[flag.mjRND_SEGMENT] = flags[flag.mjRND_IDCOLOR] = segment
        flags[flag.mjRND_SHADOW] = not segment
        flags[flag.mjRND_CULL_FACE] = flags[flag.mjRND_REFLECTION] = False
        viewport = mujoco.MjrRect(0, 0, camera.width, camera.height)
        pixels = np.empty((camera.height, camera.width, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return np.ascontiguousarray(pixels[::-1])


def _add_material(spec: Any, paint: Paint) -> str:
    name = f"paint{len(spec.materials)}"
    material = spec.add_material(name=name, rgba=paint.rgba, specular=paint.gloss, shininess=0.2 + 0.5 * paint.gloss)
    if paint.texture is not None:
        height, width = paint.texture.shape[:2]
        texture = spec.add_texture(
            name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3
        )
        texture.data = paint.texture.tobytes()
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name


def _add_mesh(spec: Any, part: Part) -> str:
    mesh = spec.add_mesh(name=f"mesh{len(spec.meshes)}", inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    mesh.uservert, mesh.userface = part.vertices.ravel().tolist(), part.faces.ravel().tolist()
    if part.uv is not None and part.paint.texture is not None:
        mesh.usertexcoord, mesh.userfacetexcoord = part.uv.ravel().tolist(), list(range(part.faces.size))
    return mesh.name
