"""relation_node's `overlay` topic. It shows fact_node's names and facts where there are any."""

from collections import deque
from contextlib import suppress

from rclpy.node import Node
from sensor_msgs.msg import Image

from spatial_relations_ros.msg import FactArray

from ....core.errors import InputError
from ....drawing.overlay import draw_scene
from ....drawing.state import draw_state
from ....facts.model import Snapshot
from ....io.messages.kit import ROS
from ....io.messages.protocols import Header
from ....io.messages.sensors import to_image
from ....seeing.pipeline import Related
from ...messages.facts import from_fact_array
from .subscriptions import LATCHED
from .timers import graph_watchers


class LiveOverlay:
    def __init__(self, node: Node, facts_topic: str):
        self._node, self._publisher = node, node.create_publisher(Image, "overlay", 1)
        self._subscription, self._facts_topic = None, facts_topic
        self._snapshot: Snapshot | None = None
        self._names: dict[str, str] = {}  # by this camera's ids
        self._stamps: deque[int] = deque(maxlen=200)
        graph_watchers(node).append(self._follow_readers)

    def publish(self, related: Related, header: Header) -> None:
        self._stamps.append(related.view.scene.stamp_ns)
        if self._publisher.get_subscription_count():
            rgb, scene, snapshot = related.rgb, related.view.scene, self._snapshot
            picture = (
                draw_state(rgb, scene, self._names, snapshot, enlarge=False) if snapshot else draw_scene(rgb, scene)
            )
            self._publisher.publish(to_image(ROS, picture, header))

    def _follow_readers(self) -> None:
        """A reader of `facts` makes fact_node build them, so there is one only while somebody watches."""
        if self._publisher.get_subscription_count() and self._subscription is None:
            self._subscription = self._node.create_subscription(FactArray, self._facts_topic, self._on_facts, LATCHED)
        elif not self._publisher.get_subscription_count() and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._snapshot = None

    def _on_facts(self, message: FactArray) -> None:
        with suppress(InputError):
            snapshot, stamps = from_fact_array(message), set(self._stamps.copy())
            # A sighting may be another camera's. Ours are those with one of our stamps.
            ours = [item for item in snapshot.objects if item.last_seen_ns in stamps or 0 in stamps]
            others = {item.name for item in snapshot.objects} - {item.name for item in ours}
            kept = {track: name for track, name in self._names.items() if name in others}
            self._names = kept | {
                item.sighting.id: item.name for item in sorted(ours, key=lambda item: item.last_seen_ns)
            }
            self._snapshot = snapshot
