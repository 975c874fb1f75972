"""Reading `relations` without holding up the node. A crowded frame has thousands of them, each a Python object."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from spatial_relations_ros.msg import RelationArray

from ....core.errors import InputError, SpatialRelationsError
from ....core.scene import Scene
from ....io.messages.kit import OURS
from ...messages.relations import from_relation_array
from .subscriptions import MatchedSubscription

_CHEAP_BYTES, _MOST_WAITING = 50_000, 4


class SceneReader:
    """Both callbacks run on the node's own thread, in the order in which the messages came."""

    def __init__(
        self, node: Node, background: Executor, on_scene: Callable[[Scene], None], on_error: Callable[[Exception], None]
    ):
        self._background, self._on_scene, self._on_error = background, on_scene, on_error
        self._waiting: deque[Future[Scene]] = deque()
        self._wake = node.create_guard_condition(self._deliver)
        self.subscription = MatchedSubscription(node, "relations", (OURS + "RelationArray",), self._on_bytes, raw=True)

    def _on_bytes(self, data: bytes) -> None:
        if len(data) <= _CHEAP_BYTES and not self._waiting:
            self._pass_on(lambda: _read(data))
        elif len(self._waiting) >= _MOST_WAITING:
            self._on_error(InputError("relations come faster than they can be read; lower max_objects"))
        else:
            self._waiting.append(self._background.submit(_read, data))
            self._waiting[-1].add_done_callback(lambda _: self._wake.trigger())

    def _deliver(self) -> None:
        while self._waiting and self._waiting[0].done():
            self._pass_on(self._waiting.popleft().result)

    def _pass_on(self, scene: Callable[[], Scene]) -> None:
        try:
            self._on_scene(scene())
        except SpatialRelationsError as error:
            self._on_error(error)


def _read(data: bytes) -> Scene:
    return from_relation_array(deserialize_message(data, RelationArray))
