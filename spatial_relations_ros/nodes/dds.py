"""Which Fast DDS profile a process loads. Other middleware ignores it."""

import os

from ..files import shipped


def use_profile(path: str) -> None:
    """Before `rclpy.init`. Kilted renamed the variable, and warns of the old name; releases sort by their names."""
    library = "FASTDDS" if os.environ.get("ROS_DISTRO", "") >= "kilted" else "FASTRTPS"
    os.environ[f"{library}_DEFAULT_PROFILES_FILE"] = path


def use_own_profile(node: str) -> None:
    """For a quick start and restart. Whoever has set up Fast DDS in any way keeps exactly that."""
    if not any(key.startswith(("FASTRTPS_", "FASTDDS_")) for key in os.environ):
        use_profile(str(shipped(f"config/dds/{'fact_node' if node == 'fact_node' else 'node'}.xml")))
