"""Spatial relations between detected objects, for robots and their task planners."""

from pkgutil import extend_path
from typing import TYPE_CHECKING

# A checkout must also find the msg, srv and action modules that colcon generates elsewhere.
__path__ = extend_path(__path__, __name__)
__version__ = "0.2.0"
__all__ = ["Observer", "Predictor", "SpatialRelationsError"]

from .core.errors import SpatialRelationsError

if TYPE_CHECKING:
    from .models.predictor import Predictor
    from .observer import Observer


def __getattr__(name: str) -> object:
    # Lazy, so that a planner which only wants the messages loads no model code.
    if name == "Predictor":
        from .models.predictor import Predictor

        return Predictor
    if name == "Observer":
        from .observer import Observer

        return Observer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
