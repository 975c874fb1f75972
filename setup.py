"""The library and the command line, for pip. colcon builds the ROS package from CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "spatial_relations_ros"
MANIFEST = ElementTree.parse("package.xml")
DATA = {f"{NAME}.share.{path.replace('/', '.')}": path for path in ("config", "msg", "resource", "examples/demo")}
REQUIRED = [line for line in Path("requirements.txt").read_text().splitlines() if not line.startswith("#")]
REPORT = ["matplotlib>=3.5", "scikit-learn>=1.0"]
EXTRAS = {
    "cluster": ["distributed>=2023.1"],
    "detector": ["transformers>=4.45", "pillow>=10.0.1"],
    "lerobot": ["pyarrow>=12"],
    "mcp": ["mcp>=2"],
    "pddl": ["unified-planning>=1.1"],
    "report": REPORT,
    "simulation": ["mujoco>=3.3.3", "trimesh>=4.6"],
    "training": [*REPORT, "tensorboard>=2.10"],
    "vlm": ["openai>=1.40"],
}

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=[f"{NAME}*"]), *DATA],
    package_dir=DATA,
    package_data={name: ["**/*"] for name in DATA},
    install_requires=[*REQUIRED, "opencv-python-headless>=4.5"],
    extras_require=EXTRAS | {"all": sorted({item for extra in EXTRAS.values() for item in extra})},
    entry_points={"console_scripts": [f"spatial-relations = {NAME}.cli.main:main"]},
)
