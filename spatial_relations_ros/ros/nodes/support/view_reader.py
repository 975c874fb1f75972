"""Reading views, or another publisher's bare relations. A crowded frame must not hold up the node."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from spatial_relations_ros.msg import CameraView, RelationArray

from ....core.errors import InputError, SpatialRelationsError
from ....core.view import View
from ....io.messages.kit import OURS
from ...messages.relations import from_relation_array
from ...messages.views import VIEW_TYPE, from_view
from .subscriptions import MatchedSubscription

_CHEAP_BYTES, _MOST_WAITING = 50_000, 4


class ViewReader:
    """Both callbacks run on the node's own thread, in the order in which the messages came."""

    def __init__(
        self, node: Node, background: Executor, on_view: Callable[[View], None], on_error: Callable[[Exception], None]
    ):
        self._node, self._background, self._on_view, self._on_error = node, background, on_view, on_error
        self._waiting: deque[Future[View | None]] = deque()
        self._wake = node.create_guard_condition(self._deliver)
        self._topics = node.resolve_topic_name("camera_views"), node.resolve_topic_name("relations")
        self._streams: deque[tuple[str, int]] = deque(maxlen=64)  # The camera and the epoch of each that sends views.
        MatchedSubscription(node, "camera_views", (VIEW_TYPE,), partial(self._on_bytes, self._read_view), raw=True)
        self.relations = MatchedSubscription(node, "relations", (OURS + "RelationArray",), self._on_relations, raw=True)

    def _on_relations(self, data: bytes) -> None:
        """A relation_node publishes both, and its views have all that its relations have."""
        views, relations = map(self._node.count_publishers, self._topics)
        if not views or relations > views:
            self._on_bytes(self._read_relations, data)

    def _on_bytes(self, read: Callable[[bytes], View | None], data: bytes) -> None:
        if len(data) <= _CHEAP_BYTES and not self._waiting:
            self._pass_on(partial(read, data))
        elif len(self._waiting) >= _MOST_WAITING:
            self._on_error(InputError("relations come faster than they can be read; lower max_objects"))
        else:
            self._waiting.append(self._background.submit(read, data))
            self._waiting[-1].add_done_callback(lambda _: self._wake.trigger())

    def _deliver(self) -> None:
        while self._waiting and self._waiting[0].done():
            self._pass_on(self._waiting.popleft().result)

    def _pass_on(self, read: Callable[[], View | None]) -> None:
        try:
            if view := read():
                self._on_view(view)
        except SpatialRelationsError as error:
            self._on_error(error)

    def _read_view(self, data: bytes) -> View:
        view = from_view(deserialize_message(data, CameraView))
        if (view.frame_id, view.epoch) not in self._streams:
            self._streams.append((view.frame_id, view.epoch))
        return view

    def _read_relations(self, data: bytes) -> View | None:
        scene = from_relation_array(deserialize_message(data, RelationArray))
        return None if (scene.frame_id, scene.epoch) in self._streams else View.of(scene)
