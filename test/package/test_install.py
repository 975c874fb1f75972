import fcntl
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from helpers import DEMO, ROOT
from packaging.requirements import Requirement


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
    assert run("-c", "from spatial_relations_ros.core.files import shipped; print(shipped('msg'))").startswith(
        str(target)
    )
    assert "(on cup_1 saucer_1)" in run(
        command, "predict", DEMO / "coffee.jpg", "--boxes", DEMO / "coffee.json", "--format", "pddl"
    )
    assert run(command, "replay", DEMO / "clip", "--end", "0.2", "--output", "-").count("\n") == 2
    assert (target / "spatial_relations_ros/share/config/training/adapt.yaml").exists()


def test_the_pins_let_onnx_runtime_install_on_ubuntu_22_04(tmp_path):
    (info := tmp_path / "numpy-1.21.5.dist-info").mkdir()
    (info / "METADATA").write_text("Name: numpy\nVersion: 1.21.5\n")
    pins = subprocess.check_output(
        [sys.executable, ROOT / "tools/pin-installed"], env={"PYTHONPATH": str(tmp_path)}, text=True
    )
    assert "numpy==1.21.6" in pins.split()


def test_the_manifest_lists_the_ros_tools_that_the_launch_files_run():
    listed = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter() if "depend" in each.tag}
    assert {
        "ros2launch",
        "ros2bag",
        "rosbag2_storage_mcap",
        "rosgraph_msgs",
        "tf2_msgs",
        "visualization_msgs",
    } <= listed


def test_a_second_set_up_waits_for_the_first(tmp_path):
    (tmp_path / "tools").mkdir()
    script = shutil.copy(ROOT / "tools/setup-env", tmp_path / "tools")
    with Path(script).open() as first:
        fcntl.flock(first, fcntl.LOCK_EX)
        with subprocess.Popen([script, "core"], stderr=subprocess.PIPE, text=True, start_new_session=True) as second:
            said = second.stderr.readline()
            os.killpg(second.pid, signal.SIGKILL)
    assert ("Waiting" in said, (tmp_path / ".venv").exists()) == (True, False)


def test_a_jetsons_torch_fits_and_a_gpu_onnx_runtime_is_left_alone(tmp_path):
    torch = next(Requirement(line) for line in (ROOT / "requirements.txt").read_text().splitlines() if "torch>" in line)
    assert torch.specifier.contains("2.5.0a0+872d972e41.nv24.08")
    # A python3 that has every package, and prints what it is asked to install.
    (python := tmp_path / "python3").write_text('#!/bin/sh\nfor a; do [ "$last" != -r ] || cat "$a"; last=$a; done\n')
    python.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    wanted = subprocess.check_output([ROOT / "tools/install-python-deps"], env=environment, text=True)
    assert ("onnx>" in wanted, "onnxruntime" in wanted) == (True, False)
