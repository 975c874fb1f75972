import os
import shutil
import subprocess
import sys

from helpers import DEMO, ROOT


def test_a_wheel_holds_all_that_the_command_line_needs(tmp_path):
    source, target = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "install", "log", "out", "*.egg-info"))
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target", target, source],
        check=True,
    )
    shutil.rmtree(source)

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(target)}
        return subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        ).stdout

    command = target / "bin/spatial-relations"
    assert run("-c", "from spatial_relations_ros.files import shipped; print(shipped('msg'))").startswith(str(target))
    assert "(on cup_1 saucer_1)" in run(
        command, "predict", DEMO / "coffee.jpg", "--boxes", DEMO / "coffee.json", "--format", "pddl"
    )
    assert run(command, "replay", DEMO / "clip", "--end", "0.2", "--output", "-").count("\n") == 2
    assert (target / "spatial_relations_ros/share/config/training/adapt.yaml").exists()
