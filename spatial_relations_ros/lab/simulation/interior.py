"""A whole room, with things at every height. There, the lower one in the picture need not be the nearer one."""

import numpy as np

from .furniture import Furniture
from .layout import GROUND, Layout
from .shapes import Workshop, box_shape
from .solids import cuboid
from .world import Shape, Thing, turn

_WALLS = (0.0, np.pi / 2, -np.pi / 2)  # as turns of the back wall; the camera stands at the open side


def furnished_room(
    layout: Layout,
    workshop: Workshop,
    furniture: Furniture | None,
    reach: float,
    rng: np.random.Generator,
) -> tuple[Thing, list[Thing]]:
    """Furnish a square room that reaches so far from its middle. Gives its walls, and all that can carry things."""

    def place(shape: Shape, wall: float, along: float, from_wall: float, height: float) -> None:
        rotation = turn(2, wall)
        position = rotation @ [along, reach - from_wall - shape.size[1] / 2, height]
        # A detector is seldom asked for all of the furniture.
        thing = Thing(shape, position, rotation, detected=rng.random() < 0.75)
        is_inside = np.abs([thing.low[0], *thing.high[:2]]).max() <= reach + 0.01 and thing.low[1] > -0.6 * reach
        if is_inside:
            layout.add_if_free(thing, set())

    for _ in range(rng.integers(7, 13)):
        wall, along = rng.choice(_WALLS), rng.uniform(-0.7, 0.7) * reach
        from_wall = 0.01 if rng.random() < 0.7 else rng.uniform(0.3, 1.2) * reach
        place(_standing(workshop, furniture, rng), wall, along, from_wall, 0)
        if rng.random() < 0.55:
            place(_hanging(workshop, rng), wall, along + rng.normal(0, 0.2), 0, rng.uniform(1.1, 1.7))
    wall_part = cuboid((24, 0.1, 2.8), (0, reach + 0.05, 1.4), workshop.painter.any(0.7, 0.8), rng.uniform(2, 10))
    floor = workshop.floor()
    shell = Shape("room", (floor, *(wall_part.moved(turn(2, wall)) for wall in _WALLS)))
    carriers = [thing for thing in layout.things if thing.shape.platforms and thing.shape.size[1] > 0.12]
    return Thing(shell, np.zeros(3), detected=False), [GROUND, *carriers]


def _standing(workshop: Workshop, furniture: Furniture | None, rng: np.random.Generator) -> Shape:
    kind = rng.random()
    if furniture and kind < 0.6:
        return furniture.draw("carrier" if kind < 0.4 else "large", rng)
    if kind < 0.78:
        return box_shape(
            "counter", (rng.uniform(0.6, 2.2), 0.6, rng.uniform(0.75, 0.95)), workshop.painter.any(0.5, 0.7)
        )
    return workshop.table() if kind < 0.9 else workshop.shelf(rng.uniform(1.8, 3))


def _hanging(workshop: Workshop, rng: np.random.Generator) -> Shape:
    kind, width, height = rng.random(), rng.uniform(0.3, 1.1), rng.uniform(0.25, 0.7)
    if kind < 0.3:
        return box_shape("cabinet", (width, rng.uniform(0.25, 0.4), height), workshop.painter.any(0.5, 0.7))
    if kind < 0.55:
        return box_shape("board", (width + 0.3, rng.uniform(0.2, 0.35), 0.025), workshop.painter.any(0.5, 0.7))
    if kind < 0.7:
        return workshop.shelf(rng.uniform(1.2, 1.8))
    return box_shape("picture", (width * 0.7, 0.02, height), workshop.painter.printed())
