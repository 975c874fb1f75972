import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ.setdefault("LP_NUM_THREADS", "0")


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives its status, output and errors."""
    from spatial_relations_ros.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def fails(cli):
    """Asserts that a command fails with one line, and gives that line."""

    def run(*arguments):
        status, out, err = cli(*arguments)
        assert status != 0
        assert not out
        assert len(err.strip().splitlines()) == 1, err
        return err

    return run


@pytest.fixture
def vlm():
    from vlm_server import VlmServer

    with VlmServer() as server:
        yield server


@pytest.fixture
def coffee(tmp_path):
    from helpers import DEMO

    return [shutil.copy(DEMO / name, tmp_path) for name in ("coffee.jpg", "coffee.json")]
