"""Real meshes and textures from the Sweet Home 3D furniture libraries (CC0 and CC BY 3.0)."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import trimesh

from ...core.errors import InputError
from ...core.files import cache_folder, replacing
from .world import Paint, Part, Platform, Shape, standing

_MAX_MODEL_BYTES = 1_500_000
_MAX_PARTS = 6
_FIXED = re.compile(
    r"plug|switch|socket|wall|sign|ceiling|hanging|pendant|intercom|entry|faucet|dispenser|bill |cutlery|bowl with|hood"
)
_CARRIERS = re.compile(
    r"table$|desk$|bench$|stool$|chair$|sofa|couch|bed$|cabinet$|chest|stand$|^box$|pallet|island$|stove$"
)
_HOLLOW = re.compile(r"^(bowl|tray|plate|oval plate|basin)$")


@dataclass(frozen=True)
class Entry:
    library: Path
    model: str
    label: str
    size: tuple[float, float, float]
    rotation: tuple[float, ...]


class Furniture:
    """One mesh in six is held out, so that a model can be scored on shapes that it never saw."""

    def __init__(self, folder: Path, held_out: bool = False):
        self._libraries = sorted(folder.glob("*.sh3f"))
        if not self._libraries:
            raise InputError(f"no .sh3f library in {folder}; install sweethome3d-furniture, or pass --no-furniture")
        entries = [entry for library in self._libraries for entry in _catalogue(library)]
        entries = [entry for entry in entries if (zlib.crc32(entry.model.encode()) % 6 == 0) == held_out]
        loose = [entry for entry in entries if not _FIXED.search(entry.label) and not _HOLLOW.search(entry.label)]
        self._entries = {
            "small": [entry for entry in loose if 0.04 < max(entry.size) <= 0.56],
            "large": [entry for entry in loose if 0.56 < max(entry.size) < 2.6],
            "person": [entry for entry in loose if re.search(r"male$|^boy|^girl", entry.label) and entry.size[2] > 1.4],
            "carrier": [entry for entry in loose if 0.45 < max(entry.size) < 2.4 and _CARRIERS.search(entry.label)],
        }
        self._shapes: dict[Entry, Shape] = {}

    def draw(self, kind: str, rng: np.random.Generator) -> Shape:
        """A `small` or `large` shape, a `person`, or a `carrier`, which is sure to have a level surface."""
        while True:
            entry = self._entries[kind][rng.integers(len(self._entries[kind]))]
            if entry not in self._shapes:
                self._shapes[entry] = _load(entry)
            if kind != "carrier" or self._shapes[entry].platforms:
                return self._shapes[entry]

    @cached_property
    def photographs(self) -> list[np.ndarray]:
        images = []
        for library in self._libraries:
            with zipfile.ZipFile(library) as archive:
                names = [
                    name for name in sorted(archive.namelist()) if name.endswith(".jpg") and "reallusion" not in name
                ]
                images += [
                    cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_COLOR) for name in names
                ]
        return [_as_texture(image[..., ::-1]) for image in images if image is not None]


def _as_texture(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(np.ascontiguousarray(rgb), (256, 256), interpolation=cv2.INTER_AREA)


def _catalogue(library: Path) -> list[Entry]:
    items: dict[str, dict[str, str]] = {}
    with zipfile.ZipFile(library) as archive:
        text = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
        sizes = {item.filename: item.file_size for item in archive.infolist()}
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", text, re.MULTILINE):
        items.setdefault(number, {})[key] = value.strip()
    return [
        Entry(
            library,
            item["model"].lstrip("/"),
            item["name"].lower(),
            (float(item["width"]) / 100, float(item["depth"]) / 100, float(item["height"]) / 100),
            tuple(map(float, item.get("modelRotation", "1 0 0 0 1 0 0 0 1").split())),
        )
        for item in items.values()
        if item.get("doorOrWindow") != "true" and 0 < sizes.get(item["model"].lstrip("/"), 0) < _MAX_MODEL_BYTES
    ]


def _load(entry: Entry) -> Shape:
    cached = cache_folder() / "meshes-1" / (entry.model.replace("/", "-") + ".npz")
    if not cached.exists():
        arrays = {f"{name}{i}": array for i, part in enumerate(_convert(entry)) for name, array in part.items()}
        with replacing(cached) as scratch:
            np.savez(scratch, **arrays)  # type: ignore[arg-type]
    with np.load(cached) as saved:
        parts = [
            Part(
                saved[f"vertices{i}"],
                saved[f"faces{i}"],
                Paint(tuple(saved[f"rgba{i}"]), saved.get(f"texture{i}")),
                saved.get(f"uv{i}"),
            )
            for i in range(sum(name.startswith("faces") for name in saved))
        ]
    shape = standing(entry.label, parts)
    return replace(shape, platforms=_level_top(shape)) if _CARRIERS.search(entry.label) else shape


def _convert(entry: Entry) -> list[dict[str, np.ndarray]]:
    with zipfile.ZipFile(entry.library) as archive:
        folder = str(PurePosixPath(entry.model).parent) + "/"
        files = {
            name.removeprefix(folder): archive.read(name) for name in archive.namelist() if name.startswith(folder)
        }
        scene = trimesh.load_scene(io.BytesIO(archive.read(entry.model)), "obj", resolver=files, process=False)
    meshes = sorted((m for m in scene.geometry.values() if isinstance(m, trimesh.Trimesh)), key=lambda m: -m.area)
    upright = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]) @ np.reshape(entry.rotation, (3, 3))
    extent = np.ptp(np.concatenate([mesh.vertices for mesh in meshes]) @ upright.T, axis=0)
    parts = []
    for mesh in meshes[:_MAX_PARTS]:
        vertices = mesh.vertices @ upright.T * entry.size / np.maximum(extent, 1e-9)
        # Merging vertices on a grid keeps software rendering quick.
        cells = np.round(vertices / np.maximum(np.array(entry.size) / 48, max(entry.size) / 200))
        _, first, merged = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        faces = merged.reshape(-1)[mesh.faces]
        kept = (faces != np.roll(faces, 1, axis=1)).all(1)
        if kept.sum() < 2 or len(first) < 4:
            continue
        part = {"vertices": vertices[first], "faces": faces[kept], "rgba": np.array([0.7, 0.7, 0.7, 1])}
        material, uv = getattr(mesh.visual, "material", None), getattr(mesh.visual, "uv", None)
        if material is not None and material.image is not None and uv is not None and min(material.image.size) > 2:
            texture = _as_texture(np.asarray(material.image.convert("RGB"))[::-1])
            part |= {"texture": texture, "uv": uv[mesh.faces[kept]], "rgba": np.ones(4)}
        elif material is not None:
            part["rgba"] = np.append(material.diffuse[:3] / 255, 1)
        parts.append(part)
    return parts


def _level_top(shape: Shape) -> tuple[Platform, ...]:
    """The largest level rectangle that is open to the sky, found on a height map."""
    cells = 48
    triangles = np.concatenate([part.vertices[part.faces] for part in shape.parts])
    pixels = np.round((triangles[..., :2] / shape.size[:2] + 0.5) * (cells - 1)).astype(np.int32)
    tops = triangles[..., 2].max(1)
    heights = np.zeros((cells, cells), np.float32)
    for index in np.argsort(tops):
        cv2.fillConvexPoly(heights, pixels[index], [float(tops[index])])
    raised = heights[heights > 0.1]
    if not len(raised):
        return ()
    levels, counts = np.unique(np.round(raised / 0.03), return_counts=True)
    level = np.abs(heights - levels[counts.argmax()] * 0.03) < 0.03
    rows, columns = np.nonzero(level)
    low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()])
    while (high - low).min() >= 12:
        window = np.s_[low[1] : high[1] + 1, low[0] : high[0] + 1]
        if level[window].mean() > 0.97:
            half, centre = (
                (high - low) / 2 / cells * shape.size[:2],
                ((high + low) / 2 / (cells - 1) - 0.5) * shape.size[:2],
            )
            return (Platform((half[0], half[1]), float(np.median(heights[window])), centre=(centre[0], centre[1])),)
        low, high = low + 1, high - 1
    return ()
