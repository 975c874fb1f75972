"""Arrangements that putting one thing on another never gives: open drawers, nested dishes, lids and bridges."""

import numpy as np

from .layout import Layout
from .shapes import Workshop, vessel, with_parts
from .solids import cuboid, cylinder, lathe
from .world import Platform, Shape, Thing, turn


def add_structure(
    layout: Layout, workshop: Workshop, base: Thing, radius: float, rng: np.random.Generator
) -> list[Thing]:
    """Build one of them on `base`, if there is room. Gives those of its things that should be loaded."""
    kinds = (_open_drawer, _nested_dishes, covered_vessel, _bridge)
    return kinds[rng.integers(len(kinds))](layout, workshop, base, radius, rng)


def _open_drawer(
    layout: Layout, workshop: Workshop, base: Thing, radius: float, rng: np.random.Generator
) -> list[Thing]:
    (x, y, pitch), count = rng.uniform([0.15, 0.14, 0.06], [0.32, 0.26, 0.11]), int(rng.integers(2, 4))
    paint, knob = workshop.painter.any(0.45, 0.6), workshop.painter.plain(0.7)
    parts = [cuboid((x, y, count * pitch), (0, 0, count * pitch / 2), paint)]
    for middle in (np.arange(count) + 0.5) * pitch:
        parts.append(cuboid((x - 0.015, 0.006, pitch - 0.01), (0, -y / 2, middle), paint))
        parts.append(cuboid((0.03, 0.02, 0.012), (0, -y / 2 - 0.01, middle), knob))
    chest = layout.put(
        Shape("chest", tuple(parts), (Platform((x / 2, y / 2), count * pitch),)), base, radius, facing=1.7
    )
    if chest is None:
        return []
    out = y * rng.uniform(0.45, 0.9)
    tray = vessel("drawer", x / 2 - 0.008, pitch - 0.015, 0.97, paint, True, 30, out / (x - 0.016))
    shape = with_parts(tray, [cuboid((0.03, 0.02, 0.012), (0, -out / 2 - 0.008, pitch / 2), knob)])
    offset = chest.rotation @ [0, -(y + out) / 2, rng.integers(1, count) * pitch + 0.005]
    drawer = Thing(shape, chest.position + offset, chest.rotation, holding=chest)
    return [drawer] if layout.add_if_free(drawer, {chest}) else []


def _nested_dishes(
    layout: Layout, workshop: Workshop, base: Thing, radius: float, rng: np.random.Generator
) -> list[Thing]:
    is_cup = rng.random() < 0.55
    width = rng.uniform(0.033, 0.05) if is_cup else rng.uniform(0.06, 0.11)
    height = width * (rng.uniform(1.8, 2.8) if is_cup else rng.uniform(0.6, 0.95))
    paint, is_a_set = workshop.painter.plain(), rng.random() < 0.4

    def dish() -> Shape:
        own = paint if is_a_set else workshop.painter.plain()
        return vessel("cup" if is_cup else "bowl", width, height, 0.7 if is_cup else 0.45, own)

    top = layout.put(dish(), base, radius)
    if top is None:
        return []
    step = height * rng.uniform(0.15, 0.4)
    for _ in range(rng.integers(1, 3)):
        top = _stack(layout, dish(), top, top.position + np.array([0, 0, step])) or top
    return [top] if rng.random() < 0.3 else []


def covered_vessel(
    layout: Layout, workshop: Workshop, base: Thing, radius: float, rng: np.random.Generator
) -> list[Thing]:
    """A lid or a second bin rests on the rim, and so is `on` and not `in`."""
    shape = (workshop.pot, workshop.pot, workshop.bowl, workshop.bin)[rng.integers(4)]()
    below = layout.put(shape, base, radius)
    if below is None:
        return []
    opening = shape.platforms[0]
    width, cover = opening.half[0] + 0.008, shape.scaled(1.04)
    if opening.round:
        paint = workshop.painter.glass() if rng.random() < 0.3 else workshop.painter.plain(0.7)
        dome = width * rng.uniform(0.08, 0.3)
        disc = lathe([(0, 0), (width, 0), (width, 0.004), (0.6 * width, 0.8 * dome), (0, dome)], paint)
        cover = Shape("lid", (disc, cylinder(0.012, dome, dome + 0.02, workshop.painter.plain(0.8))))
    top = _stack(layout, cover, below, below.position + np.array([0, 0, opening.floor + opening.rim]))
    return [top] if top else []


def _bridge(layout: Layout, workshop: Workshop, base: Thing, radius: float, rng: np.random.Generator) -> list[Thing]:
    """One thing on two."""
    shape = (workshop.block, workshop.upturned_cup, workshop.can)[rng.integers(3)]()
    first = layout.put(shape, base, radius, facing=0.9)
    if first is None:
        return []
    beside = first.rotation @ [shape.size[0] * rng.uniform(1.03, 1.15), 0, 0]
    second = layout.put_at(shape, first.rotation, (first.position + beside)[:2], base, base.shape.platforms[-1])
    if second is None or abs(second.low[2] - first.low[2]) > 1e-3:
        return []
    cover = shape if rng.random() < 0.7 else workshop.book().scaled(0.6)
    _stack(layout, cover, first, first.position + beside / 2 + np.array([0, 0, shape.size[2]]))
    return []


def _stack(layout: Layout, shape: Shape, below: Thing, position: np.ndarray) -> Thing | None:
    thing, beneath = Thing(shape, position, below.rotation @ turn(2, np.pi)), layout.beneath[below] | {below}
    return layout.add_if_free(thing, beneath)
