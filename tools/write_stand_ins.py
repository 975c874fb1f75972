"""Write source packages for the message types that tests need and the ROS in use lacks."""

import importlib.util
import re
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>For tests only</description>
  <maintainer email="nobody@example.org">nobody</maintainer><license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>{depends}
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
CMAKE = """cmake_minimum_required(VERSION 3.12)
project({name})
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
# Only Python reads these, and the C++ half is most of the build.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()
"""


def write_package(folder: Path, types: dict[str, list[str]]) -> None:
    files = {f"{name}.{name[:3]}": "\n".join(fields) + "\n" for name, fields in types.items()}
    needs = sorted(set(re.findall(r"(\w+)/", "".join(files.values()))))
    build_files = {
        "package.xml": MANIFEST.format(name=folder.name, depends="".join(f"<depend>{need}</depend>" for need in needs)),
        "CMakeLists.txt": CMAKE.format(name=folder.name, needs=" ".join(needs), files=" ".join(files)),
    }
    for name, text in (files | build_files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)


if __name__ == "__main__":
    for listing in ("resource/foreign_messages.yaml", "test/plansys2_interfaces.yaml", "test/tf2_interfaces.yaml"):
        for package, fields_by_type in yaml.safe_load((ROOT / listing).read_text()).items():
            if package in sys.argv[2:] and importlib.util.find_spec(package) is None:
                write_package(Path(sys.argv[1]) / package, fields_by_type)
