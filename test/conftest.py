import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ.setdefault("LP_NUM_THREADS", "0")


@pytest.fixture(autouse=True, scope="session")
def _own_results(tmp_path_factory):
    """Results and replies that a run keeps must not come from an earlier run of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPATIAL_RELATIONS_RESULTS", str(tmp_path_factory.mktemp("results")))
        yield


@pytest.fixture
def shared_towers(monkeypatch):
    """The real finder and checker, loaded once and asked once about each picture."""
    from helpers import remembering_towers

    for module in ("finders.owl.finder", "siglip.checker"):
        monkeypatch.setattr(f"spatial_relations_ros.models.{module}.open_towers", remembering_towers)


@pytest.fixture
def browser():
    from browsing import Browser

    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromium-driver")
    with Browser() as driver:
        yield driver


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
