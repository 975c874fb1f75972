"""Errors whose text is meant for the user: one line, with the cause and, where there is one, the remedy."""

import os


class SpatialRelationsError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(SpatialRelationsError, ValueError):
    """An image, box, message, record or setting cannot be used."""


class ModelError(SpatialRelationsError):
    """A model cannot be loaded or run."""


class FactError(SpatialRelationsError):
    """A query, edit or goal does not fit the known facts."""


class UnknownObjectError(FactError):
    """No object has this name or label, though one may yet be seen."""

    def __init__(self, name: str, known: list[str]):
        super().__init__(f"there is no object {name!r}; known: {', '.join(known) or 'none yet'}")
        self.name = name


class BagError(SpatialRelationsError):
    """A bag cannot be read or written."""


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__


_EXTRAS = {
    "transformers": "detector",
    "openai": "vlm",
    "distributed": "cluster",
    "pyarrow": "lerobot",
    "mcp": "mcp",
    "unified_planning": "pddl",
    "matplotlib": "report",
    "sklearn": "report",
    "mujoco": "simulation",
    "trimesh": "simulation",
    "tensorboard": "training",
}


_PACKAGES = {"sklearn": "scikit-learn", "unified_planning": "unified-planning"}


def explain(error: BaseException) -> str:
    """One line, with the remedy for a missing dependency."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        module = error.name.partition(".")[0]
        if module in _EXTRAS and os.environ.get("ROS_DISTRO"):  # an extra would bring a NumPy that breaks cv_bridge
            return f"this needs {module}; run: tools/install-python-deps {_PACKAGES.get(module, module)}"
        if module in _EXTRAS:
            return f"this needs {module}; in the package's folder, run: pip install '.[{_EXTRAS[module]}]'"
        if module.endswith("_msgs"):
            return (
                f"this needs the ROS package {module}; run: sudo apt install ros-$ROS_DISTRO-{module.replace('_', '-')}"
            )
        return f"this needs {error.name}; source ROS 2 and the workspace, and run tools/install-python-deps"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return one_line(error)
