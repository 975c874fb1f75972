"""Draw docs/images/pick.gif: the real chain on a simulated pick, with each block shown once."""

import itertools
from pathlib import Path

from PIL import Image

from spatial_relations_ros import Observer
from spatial_relations_ros.drawing.state import draw_snapshot
from spatial_relations_ros.lab.simulation.workcell import Workcell

cell, observer, pictures = Workcell(4, blocks=3, props=False, sees_carried=True), Observer(), []
moved, target = cell.clear_blocks()[:2]
for item in (first := cell.shoot(0)).truth.objects:
    observer.show(first.rgb, "block", item.box)
for number, _ in enumerate(itertools.chain(range(22), cell.move(moved, target, steps=30), range(28))):
    rgb = cell.shoot(0).rgb
    state = observer.observe(rgb, number / 10)
    if number >= 12 and number % 2 == 0:
        pictures.append(Image.fromarray(draw_snapshot(rgb, state.outline, 0)).crop((120, 0, 600, 360)))
path = Path(__file__).resolve().parents[1] / "docs/images/pick.gif"

frames = [picture.quantize(255, dither=Image.Dither.NONE) for picture in pictures]
frames[0].save(path, save_all=True, append_images=frames[1:], duration=200, loop=0)
