"""The launched nodes together: the bundled detector, the gripper, and the memory."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from helpers import DEMO, ROOT, STACK, picture
from launch_xml import expand
from live import diagnosis, eventually, launch, set_parameter
from room import SIZE, view_of
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from spatial_relations_ros.core.scene import SceneObject
from spatial_relations_ros.io.messages.kit import ROS
from spatial_relations_ros.io.messages.sensors import to_detections, to_image
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.harness.rgbd import to_camera_info, to_depth_image, to_tf
from spatial_relations_ros.msg import RelationArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED
from spatial_relations_ros.srv import LocateObjects, ShowObject


@contextmanager
def repeating(action):
    done = threading.Event()
    (thread := threading.Thread(target=lambda: [action() for _ in iter(lambda: done.wait(0.1), True)])).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def says(probe, words):
    wait_until(lambda: time.sleep(0.1) or words in probe.call(Trigger, "describe_facts").message, words, 90)


def test_names_can_change_and_a_thing_can_be_shown_while_it_runs(probe):
    rgb = read_photo(DEMO / "coffee.jpg")
    with launch(probe, classes="cup, keyboard") as nodes:
        nodes.wait_for_log("detector_node", "Loaded")
        camera = probe.publisher(Image, "image", readers=2)
        with repeating(lambda: camera.publish(to_image(ROS, rgb, ROS.header(probe.now(), "camera")))):
            says(probe, "In view: cup_1")
            diagnosis(probe, "detector_node", "Never found: keyboard")
            assert set_parameter(probe, "detector_node", "classes", ["cup", "saucer"]).successful
            says(probe, "cup_1 is on saucer_1")
            assert "pixels" in probe.call(ShowObject, "show_object", label="gear", box=[5.0, 5.0, 6.0, 6.0]).error
            assert probe.call(ShowObject, "show_object", label="gear", box=[323.0, 65.0, 424.0, 328.0]).success
            says(probe, "gear_1")
        assert not any("Traceback" in nodes.log(name) for name in nodes.processes)


def test_places_are_published_and_survive_a_killed_fact_node(probe, tmp_path):
    view, frame = view_of([("cup", (0.2, 0))], 0), f"{probe.node.get_name()}_optical"

    def send():
        header = ROS.header(now := probe.now(), frame)
        probe.publish("tf", to_tf(ROS, view["pose"], now, "map", frame))
        probe.publish("camera_info", to_camera_info(ROS, view["intrinsics"], SIZE, header))
        probe.publish("depth", to_depth_image(ROS, view["depth"], header))
        probe.publish("image", to_image(ROS, view["rgb"], header))
        probe.publish("detections", to_detections(ROS, [SceneObject("", "cup", tuple(view["boxes"][0]))], header))

    def located():
        return (answer := probe.call(LocateObjects, "locate_objects", 60, subject="cup")).names and answer

    memory = tmp_path / "memory.json"
    with launch(
        probe, model="boxes", depth="depth", fixed_frame="map", parameters={"fact_node": {"memory_file": str(memory)}}
    ) as nodes:
        markers = probe.listen(MarkerArray, "markers", LATCHED)
        assert eventually(send, located, "a place", 60).positions[0].x == pytest.approx(0.2, abs=0.03)
        wait_until(lambda: markers and "cup_1" in [marker.text for marker in markers[-1].markers], "a marker")
        wait_until(lambda: memory.exists() and "cup_1" in memory.read_text(), "the memory to be saved")
        nodes.stop("fact_node", signal.SIGKILL)
        nodes.start("fact_node")
        nodes.wait_for_log("fact_node", "Remembering 1 objects")
        wait_until(lambda: markers.clear() or time.sleep(0.3) or markers, "the new fact_node", 60)
        assert "cup_1" in [marker.text for marker in markers[-1].markers]


def test_frames_that_waited_while_the_node_stood_still_are_dropped(probe):
    with launch(probe, "relation_node", model="boxes") as nodes:
        relations, process = probe.listen(RelationArray, "relations"), nodes.processes["relation_node"]
        eventually(lambda: probe.send_frame(picture(64, 48), []), lambda: relations, "relations", 60)
        time.sleep(0.5)
        process.send_signal(signal.SIGSTOP)
        relations.clear()
        probe.send_frame(picture(64, 48), STACK[:0])
        time.sleep(3)
        process.send_signal(signal.SIGCONT)
        nodes.wait_for_log("relation_node", "s old, as this process stood still", 20)
        assert not relations


def test_a_node_that_cannot_start_signals_nobody_and_is_not_restarted_for_ever(probe, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    nodes = launch(probe, "fact_node", user_predicates="/no/such.yaml")
    # As `ros2 launch` does, this parent restarts its node whenever that ends, and would end on a signal.
    (ros2 := tmp_path / "ros2").write_text("import subprocess, sys\nwhile True: subprocess.run(sys.argv[2:])")
    command, environment = [sys.executable, ros2, "launch", *nodes.commands["fact_node"]], nodes._environment
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment, start_new_session=True
    ) as parent:
        try:
            said = list(itertools.takewhile(lambda line: "stays idle" not in line, parent.stderr))
            time.sleep(1)
            assert (parent.poll(), sum("/no/such.yaml" in line for line in said)) == (None, 3)
        finally:
            os.killpg(parent.pid, signal.SIGKILL)
        assert not parent.stderr.read()


def test_a_config_file_that_is_not_there_stops_the_node(probe):
    with launch(probe, "fact_node", config="/no/such.yaml") as nodes:
        assert (nodes.processes["fact_node"].wait(60), "/no/such.yaml" in nodes.log("fact_node")) == (1, True)
        assert "passes on its own `config`" in nodes.log("fact_node")


def test_the_manuals_include_passes_on_none_of_the_robots_own_arguments(tmp_path):
    group = (ROOT / "docs/robot.md").read_text().partition("```xml\n")[2].partition("```")[0]
    (tmp_path / "robot.xml").write_text(f'<launch><arg name="model" default="robot.urdf"/>{group}</launch>')
    commands = dict(expand(tmp_path / "robot.xml", {}, tmp_path, {}))
    assert "detector_node" in commands and not any("urdf" in file.read_text() for file in tmp_path.glob("*.yaml"))
