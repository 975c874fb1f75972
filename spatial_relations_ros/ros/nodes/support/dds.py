"""Which Fast DDS profile a process loads. Other middleware ignores it."""

import atexit
import os
import socket
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from ....core.files import shipped

SWITCH = "SPATIAL_RELATIONS_DDS_PROFILE"
_USERS_VARIABLES = ("FASTRTPS_", "FASTDDS_", "RMW_FASTRTPS_USE_QOS_FROM_XML")
_IMAGE_BUFFER_BYTES = 4 << 20
_NAMESPACE = "http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"


def use_profile(path: str) -> None:
    """Before `rclpy.init`. Fast DDS 3 renamed the variable, and warns of the old name."""
    os.environ[f"{'FASTDDS' if _is_version_3() else 'FASTRTPS'}_DEFAULT_PROFILES_FILE"] = path


def use_own_profile(node: str) -> list[str]:
    """For a quick start, restart and resend. Whoever has set up Fast DDS in any way keeps exactly that.

    Returns the files of config/dds that were loaded.
    """
    if os.environ.get(SWITCH, "").lower() in ("false", "off", "0") or any(
        key.startswith(_USERS_VARIABLES) for key in os.environ
    ):
        return []
    parts = {"fact_node": ["udp_only"], "relation_node": _parts_for_images(), "detector_node": _parts_for_images()}
    files = [f"{name}.xml" for name in ("node", *parts.get(node, ()))]
    profile, *additions = (ElementTree.parse(shipped(f"config/dds/{name}")).getroot() for name in files)
    for addition in additions:
        _merge(profile, addition)
    ElementTree.register_namespace("", _NAMESPACE)
    with tempfile.NamedTemporaryFile(suffix=".xml", delete=False) as file:
        file.write(ElementTree.tostring(profile))
    atexit.register(Path(file.name).unlink, missing_ok=True)
    use_profile(file.name)
    return files


def socket_holds_images() -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _IMAGE_BUFFER_BYTES)
        return trial.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) >= 2 * _IMAGE_BUFFER_BYTES  # Linux doubles it


def _merge(element: ElementTree.Element, addition: ElementTree.Element) -> None:
    """What is new goes first, since a transport must be described before a participant names it."""
    for child in reversed(addition):
        if (own := element.find(child.tag)) is None:
            element.insert(0, child)
        else:
            _merge(own, child)


def _parts_for_images() -> list[str]:
    # Under ROS_LOCALHOST_ONLY, Humble binds only its own transport to localhost, and ours would reach the network.
    if os.environ.get("ROS_LOCALHOST_ONLY") != "1" and socket_holds_images():
        return ["udp_only", "large_buffer"]
    # Fast DDS 3 renamed the setting in quick_resend.xml, and would reject the whole profile.
    return [] if _is_version_3() else ["quick_resend"]


def _is_version_3() -> bool:
    """From Kilted on; releases sort by their names."""
    return os.environ.get("ROS_DISTRO", "") >= "kilted"
