import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import STACK, picture
from live import eventually, launch
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from spatial_relations_ros.core.files import shipped
from spatial_relations_ros.msg import RelationArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support import dds
from spatial_relations_ros.ros.nodes.support.dds import use_own_profile

VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


@pytest.mark.parametrize(
    ("node", "large_buffers", "environment", "profile"),
    [
        ("fact_node", True, {}, ["udp_only"]),
        ("verifier_node", True, {}, []),
        ("relation_node", True, {}, ["udp_only", "large_buffer"]),
        ("relation_node", False, {}, ["quick_resend"]),
        ("relation_node", True, {"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}, ["quick_resend"]),
        ("relation_node", True, {"ROS_DISTRO": "kilted"}, ["udp_only", "large_buffer"]),
        ("relation_node", False, {"ROS_DISTRO": "kilted"}, []),
    ],
)
def test_a_node_takes_the_profile_that_suits_it(monkeypatch, node, large_buffers, environment, profile):
    def values(path):
        return {(each.tag, (each.text or "").strip()) for each in ElementTree.parse(path).iter() if not len(each)}

    monkeypatch.setattr(os, "environ", dict(environment))
    monkeypatch.setattr(dds, "socket_holds_images", lambda: large_buffers)
    files = use_own_profile(node)
    assert files == [f"{name}.xml" for name in ("node", *profile)]
    (added,) = [value for name, value in os.environ.items() if name not in environment]
    assert values(added) == {value for name in files for value in values(shipped(f"config/dds/{name}"))}


def test_a_setting_turns_the_profile_off(monkeypatch):
    monkeypatch.setattr(os, "environ", {dds.SWITCH: "false"})
    assert (use_own_profile("fact_node"), list(os.environ)) == ([], [dds.SWITCH])


def test_the_socket_limit_is_the_kernels():
    limit = Path("/proc/sys/net/core/rmem_max")
    if not limit.exists():
        pytest.skip("this container hides the limit")
    assert dds.socket_holds_images() == (int(limit.read_text()) >= 4 << 20)


@pytest.mark.parametrize(("release", "library"), [("humble", "FASTRTPS"), ("jazzy", "FASTRTPS"), ("kilted", "FASTDDS")])
def test_the_variable_has_the_name_that_the_release_reads(monkeypatch, release, library):
    monkeypatch.setattr(os, "environ", {"ROS_DISTRO": release})
    use_own_profile("fact_node")
    assert list(os.environ) == ["ROS_DISTRO", f"{library}_DEFAULT_PROFILES_FILE"]


@pytest.mark.parametrize(
    "variable",
    [VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS", "RMW_FASTRTPS_USE_QOS_FROM_XML"],
)
def test_the_users_own_set_up_is_kept(monkeypatch, variable):
    monkeypatch.setattr(os, "environ", {variable: "mine"})
    use_own_profile("fact_node")
    assert os.environ == {variable: "mine"}


@pytest.mark.parametrize("name", ["fact_node", "relation_node", "plansys2_bridge"])
def test_fast_dds_accepts_each_profile(probe, name):
    with launch(probe, name, bridge=True) as nodes:
        wait_until(lambda: (name, probe.node.get_namespace()) in probe.node.get_node_names_and_namespaces(), name)
        assert "XMLPARSER" not in nodes.log(name)


@pytest.mark.skipif(not dds.socket_holds_images(), reason="net.core.rmem_max is under 4 MiB")
def test_no_raw_image_of_a_best_effort_camera_is_lost(probe):
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        pytest.skip("the node then keeps to shared memory")
    with launch(probe, "relation_node", model="boxes") as nodes:
        nodes.wait_for_log("relation_node", "Loaded")
        relations, rgb = probe.listen(RelationArray, "relations"), picture(1280, 720)
        probe.publisher(Image, "image", qos_profile_sensor_data)
        eventually(lambda: probe.send_frame(rgb, STACK), lambda: relations, "relations")
        for _ in range(20):
            assert probe.answer_to(relations, probe.send_frame(rgb, STACK)).image_width == 1280
