"""`python -m spatial_relations_ros.cli`, which is how torchrun starts training."""

import sys

from .main import main

if __name__ == "__main__":
    sys.exit(main())
