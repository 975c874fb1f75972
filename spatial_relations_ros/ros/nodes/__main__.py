"""`python -m spatial_relations_ros.ros.nodes NODE`, which needs no `ros2` command."""

import sys

from .support.spin import run

sys.exit(run(sys.argv[1]))
