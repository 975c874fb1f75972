import itertools
import os

import pytest

from spatial_relations_ros.lab.harness.probe import Probe, isolate

isolate()
_NUMBERS = itertools.count()


@pytest.fixture
def probe():
    """In a namespace of its own, so that no test hears another."""
    with Probe(f"test_{os.getpid()}_{next(_NUMBERS)}") as client:
        yield client
