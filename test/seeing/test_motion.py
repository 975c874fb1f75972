import itertools

import numpy as np

from spatial_relations_ros.core.geometry.boxes import centre, warped
from spatial_relations_ros.lab.simulation.workcell import Workcell
from spatial_relations_ros.seeing.ego_motion import EgoMotion
from spatial_relations_ros.seeing.picture import Picture


def test_an_arm_that_rises_under_a_swaying_camera_does_not_drag_the_picture_with_it():
    cell, motion = Workcell(10, props=False, sees_carried=True), EgoMotion()
    steps = enumerate(itertools.chain(range(7), cell.lift(2)), 1)
    warps = [motion.measure(Picture(cell.shoot(number / 5).rgb), np.zeros((0, 4))) for number, _ in steps]
    cell.close()
    resting = np.array([132.0, 166, 168, 211])  # a block beside the arm, which rises by 29 pixels a frame
    assert max(np.abs(centre(warped(resting, warp)) - centre(resting))[1] for warp in warps if warp is not None) < 8
