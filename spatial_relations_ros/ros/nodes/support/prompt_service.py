"""A service that is answered on a thread of its own, whatever else its node is doing.

An executor takes whole nodes, so the service gets a hidden one. A MultiThreadedExecutor would need none, but rclpy's
spins at full speed while any callback runs.
"""

import threading
import traceback
from collections.abc import Callable
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

_STOP_SECONDS = 0.2  # how soon the thread notices that it is to end


class PromptService:
    def __init__(self, owner: Node, kind: type, name: str, respond: Callable[[Any, Any], object]):
        self._logger, self._is_serving = owner.get_logger(), True
        self._node = Node(
            f"_{owner.get_name()}_{name}",
            namespace=owner.get_namespace(),
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._node.create_service(kind, owner.resolve_service_name(name), respond)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._is_serving = False
        self._thread.join()
        self._node.destroy_node()

    def _serve(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        while self._is_serving:
            try:
                executor.spin_once(timeout_sec=_STOP_SECONDS)
            except Exception:  # as in `spin.run`
                self._logger.error(traceback.format_exc(), throttle_duration_sec=5)
