"""A settings dataclass as declared ROS parameters."""

import array
import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ....core.errors import InputError, SpatialRelationsError
from ....core.parameter_files import rotation_in
from ....core.settings import from_mapping, nested
from .giving_up import if_inherited

T = TypeVar("T")
# A node that has `Parameters` is made with these, which is how it learns what it was given.
NODE_OPTIONS = {"automatically_declare_parameters_from_overrides": True}
_ARGUMENT = "launch_argument_"
_RCLPYS_OWN = ("use_sim_time", "start_type_description_service")


class Parameters(Generic[T]):
    """`settings` is always whole and valid. `on_change` may refuse new settings by raising."""

    def __init__(self, node: Node, kind: type[T], on_change: Callable[[T], None] = lambda _: None):
        self._node, self._kind, self._on_change = node, kind, on_change
        self._fields = {item.name: item for item in fields(kind)}  # type: ignore[arg-type]
        self.unlocked: Callable[[], bool] = lambda: False  # whether settings that are not live may change now
        # The overrides are checked first, since our messages say more than rclpy's.
        declared = {name: each for name, each in node.get_parameters_by_prefix("").items() if name not in _RCLPYS_OWN}
        given = {name: _plain(parameter.value) for name, parameter in declared.items()}
        for name in declared:
            node.undeclare_parameter(name)
        # `ros2 launch` only warns of a parameter file that does not exist, so our launch files also pass its path.
        if (file := given.pop("config_file", "")) and not Path(str(file)).is_file():
            raise InputError(f"the parameter file {file} does not exist{if_inherited('config')}")
        if "rotation" in self._fields and file and not given.get("rotation"):
            given["rotation"] = rotation_in(Path(str(file)))
        # The launch files pass their arguments under a prefix, so that one which was typed wins, and no other does.
        typed = {name: given.pop(name) for name in list(given) if name.startswith(_ARGUMENT)}
        given |= {name.removeprefix(_ARGUMENT): value for name, value in typed.items() if value not in ("", [])}
        self._values = {name: value for name, value in given.items() if name.partition(".")[0] in self._fields}
        self.settings = from_mapping(kind, nested(self._values))
        for name in given.keys() - self._values.keys():
            for meant in difflib.get_close_matches(name.partition(".")[0], self._fields, 1, 0.8):
                node.get_logger().warning(f"There is no parameter {name}; did you mean {meant}?")
        for name, item in self._fields.items():
            if not isinstance(value := getattr(self.settings, name), dict):
                self._declare(name, value, item)
        self._declaring = False
        node.add_on_set_parameters_callback(self._set)

    def declare_entries(self, name: str, defaults: Mapping[str, float]) -> None:
        """The entries of a dict setting, known only once a model is loaded."""
        self._declaring = True
        for key, value in (dict(defaults) | getattr(self.settings, name)).items():
            if self._node.has_parameter(f"{name}.{key}"):
                self._node.undeclare_parameter(f"{name}.{key}")
            self._declare(f"{name}.{key}", value, self._fields[name])
        self._declaring = False

    def _declare(self, name: str, value: object, item: Field[Any]) -> None:
        # Dynamic typing lets people write 5 for 5.0; from_mapping checks the type instead.
        descriptor = ParameterDescriptor(description=item.metadata["description"], dynamic_typing=True)
        if choices := item.metadata["choices"]:
            descriptor.additional_constraints = f"One of: {', '.join(map(str, choices))}"
        if bounds := item.metadata["bounds"]:
            if isinstance(value, float):
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=float(bounds[0]), to_value=float(bounds[1]))
                ]
            else:
                descriptor.integer_range = [IntegerRange(from_value=int(bounds[0]), to_value=int(bounds[1]), step=1)]
        # An empty list has no type in ROS, so [""] stands for it.
        self._node.declare_parameter(
            name, (list(value) or [""]) if isinstance(value, tuple) else value, descriptor, ignore_override=True
        )

    def _set(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        changed = {p.name: _plain(p.value) for p in parameters if p.name.partition(".")[0] in self._fields}
        if self._declaring or not changed:
            return SetParametersResult(successful=True)
        try:
            settings = from_mapping(self._kind, nested(self._values | changed))
            for name in {name.partition(".")[0] for name in changed}:
                differs = getattr(settings, name) != getattr(self.settings, name)
                if differs and not self._fields[name].metadata["live"] and not self.unlocked():
                    raise InputError(f"{name} is read at start-up, and cannot change while the node runs")
            self._on_change(settings)
        except SpatialRelationsError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings, self._values = settings, self._values | changed
        return SetParametersResult(successful=True)


def _plain(value: object) -> object:
    if value is None:  # how rcl passes []
        return []
    if isinstance(value, list | array.array):
        # ROS reads an unquoted `on` as true.
        return ["on" if item is True else item for item in value if item != ""]
    return value
