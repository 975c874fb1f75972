"""Which Fast DDS profile a process loads. Other middleware ignores it."""

import os
import socket

from ...files import shipped

_USERS_VARIABLES = ("FASTRTPS_", "FASTDDS_", "RMW_FASTRTPS_USE_QOS_FROM_XML")
_IMAGE_BUFFER_BYTES = 4 << 20


def use_profile(path: str) -> None:
    """Before `rclpy.init`. Fast DDS 3 renamed the variable, and warns of the old name."""
    os.environ[f"{'FASTDDS' if _is_version_3() else 'FASTRTPS'}_DEFAULT_PROFILES_FILE"] = path


def use_own_profile(node: str) -> None:
    """For a quick start, restart and resend. Whoever has set up Fast DDS in any way keeps exactly that."""
    if any(key.startswith(_USERS_VARIABLES) for key in os.environ):
        return
    name = {"fact_node": "fact_node", "relation_node": _profile_for_images()}.get(node, "node")
    use_profile(str(shipped(f"config/dds/{name}.xml")))


def socket_holds_images() -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _IMAGE_BUFFER_BYTES)
        return trial.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) >= 2 * _IMAGE_BUFFER_BYTES  # Linux doubles it


def _profile_for_images() -> str:
    # Under ROS_LOCALHOST_ONLY, Humble binds only its own transport to localhost, and ours would reach the network.
    if os.environ.get("ROS_LOCALHOST_ONLY") != "1" and socket_holds_images():
        return "relation_node_udp"
    # Fast DDS 3 renamed the setting in relation_node.xml, and would reject the whole file.
    return "node" if _is_version_3() else "relation_node"


def _is_version_3() -> bool:
    """From Kilted on; releases sort by their names."""
    return os.environ.get("ROS_DISTRO", "") >= "kilted"
