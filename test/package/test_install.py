import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path
from urllib.request import urlopen
from xml.etree import ElementTree

import pytest
from helpers import DEMO, ROOT, write_video
from packaging.requirements import Requirement

from spatial_relations_ros.io.photos import read_photo

README = (ROOT / "README.md").read_text()


def link_requirements(distribution, site, extras=frozenset({""})):
    """Links what pip would install for this, and nothing else, from the environment of the tests."""
    for needed in map(Requirement, distribution.requires or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
            installed = metadata.distribution(needed.name)
            tops = {file.parts[0] for file in installed.files} - {"..", "__pycache__"}
            new = [top for top in tops if not (site / top).exists()]
            for top in new:
                (site / top).symlink_to(installed.locate_file(top))
            if new or needed.extras:
                link_requirements(installed, site, {"", *needed.extras})


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """Starts programs in an environment that has our wheel, with no extras and no ROS."""
    folder = tmp_path_factory.mktemp("bare")
    shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "install", "log", "out", "*.egg-info")
    )
    venv.create(folder / "venv", symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder / "venv"}))
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, folder / "source"], check=True)
    shutil.rmtree(folder / "source")
    link_requirements(metadata.Distribution.at(next(site.glob("spatial_relations_ros-*.dist-info"))), site)
    frames = [read_photo(DEMO / "coffee.jpg")] * 20
    write_video(folder / "phone.mp4", frames)
    write_video(folder / "rollouts" / "0.mp4", frames)
    environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "ROS_DISTRO")}

    def start(*words):
        words = [site / "bin/spatial-relations" if word == "tools/spatial-relations" else word for word in words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([folder / "venv/bin/python", "-u", *words], cwd=folder, env=environment, **pipes)

    return start


def output_of(process):
    printed = process.communicate()[0]
    assert process.returncode == 0, printed
    return printed


def readme_command(name):
    return shlex.split(re.search(rf"^tools/spatial-relations {name} .*", README, re.M)[0], comments=True)


def test_a_wheel_holds_all_that_the_command_line_needs(bare):
    assert "No module named 'openai'" in bare("-c", "import openai").communicate()[0]
    program = "from spatial_relations_ros.core.files import shipped; print(*shipped('config/training').iterdir())"
    assert "/venv/" in (listed := output_of(bare("-c", program))) and "adapt.yaml" in listed
    boxes = DEMO / "coffee.jpg", "--boxes", DEMO / "coffee.json", "--format", "pddl"
    assert "(on cup_1 saucer_1)" in output_of(bare("tools/spatial-relations", "predict", *boxes))
    assert "Found: block_1" in output_of(
        bare("tools/spatial-relations", "replay", "examples/demo/clip", "--end", "0.6")
    )


@pytest.mark.parametrize(("name", "words"), [("replay", "cup_1 is on saucer_1"), ("judge", "success")])
def test_the_readmes_commands_need_no_extras(bare, name, words):
    assert set(re.findall(r"^tools/spatial-relations (\w+)", README, re.M)) == {"replay", "watch", "judge"}
    assert words in output_of(bare(*readme_command(name)))


def test_the_readmes_live_page_needs_no_extras(bare):
    command = ["phone.mp4" if word == "0" else word for word in readme_command("watch")]
    with bare(*command, "--port", "0") as process:
        try:
            said = process.stdout.readline()
            assert urlopen(re.search(r"http://\S+?/", said)[0]).status == 200
        finally:
            process.kill()


def test_the_readmes_python_needs_no_extras(bare):
    frames = "import cv2; my_frames = [(n / 5, cv2.imread(%r)[..., ::-1]) for n in range(10)]\n"
    program = frames % str(DEMO / "coffee.jpg") + README.partition("```python\n")[2].partition("```")[0]
    assert "cup_1 is on saucer_1" in output_of(bare("-c", program))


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
    assert ("onnx>" in wanted, "onnxruntime" in wanted, "pillow>=10" in wanted) == (True, False, False)
    command = [ROOT / "tools/install-python-deps", "transformers"]
    assert "pillow>=10" in subprocess.check_output(command, env=environment, text=True)
