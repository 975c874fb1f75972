"""Subscriptions that adapt to whatever publishes on their topic."""

from collections.abc import Callable, Sequence

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from ....io.images import IMAGE_TYPES
from ....io.messages.kit import ros_class
from .timers import graph_watchers

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MatchedSubscription:
    """Takes its type and reliability from the publisher.

    Neither reliability suits all: a reliable reader hears nothing from a best-effort camera, and a best-effort
    reader loses most large images from a reliable one.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        types: Sequence[str],
        callback: Callable[..., None],
        depth: int = 10,
        transport: str = "compressed",
        latch: bool = False,
        raw: bool = False,
    ):
        """With `latch`, it also gets what a latched publisher sent before. With `raw`, it gets bytes."""
        self._node, self._types, self._callback, self._depth, self._latch = node, types, callback, depth, latch
        self._raw = raw
        self._topics = [node.resolve_topic_name(topic)]
        if types == IMAGE_TYPES:
            self._topics.append(f"{self._topics[0]}/{transport}")
        self._choice = (self._topics[0], types[0], ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE)
        self._subscription = self._subscribe()
        self.problem = ""
        self.match()
        graph_watchers(node).append(self.match)

    def stop(self) -> None:
        graph_watchers(self._node).remove(self.match)
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self) -> Subscription:
        topic, kind, reliability, durability = self._choice
        qos = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
        return self._node.create_subscription(
            ros_class(kind), topic, lambda message: self._callback(message), qos, raw=self._raw
        )

    def match(self) -> None:
        offers = [(topic, info) for topic in self._topics for info in self._node.get_publishers_info_by_topic(topic)]
        usable = [(topic, info) for topic, info in offers if info.topic_type in self._types]
        if not usable:
            self.problem = (
                f"{offers[0][0]} carries {offers[0][1].topic_type}, not {self._types[0]}." if offers else self._nobody()
            )
            return
        topic, kind = usable[0][0], usable[0][1].topic_type
        best_effort = any(
            info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for name, info in usable if name == topic
        )
        reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        latched = self._latch and all(info.qos_profile.durability == LATCHED.durability for _, info in usable)
        choice = (topic, kind, reliability, LATCHED.durability if latched else DurabilityPolicy.VOLATILE)
        try:
            ros_class(kind)
        except ModuleNotFoundError:
            self.problem = f"{topic} carries {kind}; source the workspace that has that package."
            return
        self.problem = ""
        if choice != self._choice:
            self._node.destroy_subscription(self._subscription)
            self._choice = choice
            self._subscription = self._subscribe()
            self._node.get_logger().info(
                f"Reading {kind} from {topic}, {'best effort' if best_effort else 'reliably'}."
            )

    def _nobody(self) -> str:
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(self._types)
            and not name.endswith(("/overlay", "/searched_image"))
            and self._node.count_publishers(name)
        ]
        return f"Nothing publishes {self._topics[0]}" + (
            f"; remap it to one of: {', '.join(others[:6])}." if others else "."
        )
