"""Subscriptions that adapt to whatever publishes on their topic."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ...inputs.images import IMAGE_TYPES
from ...messages.kit import ros_class
from .timers import steady_timer

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MATCH_SECONDS = 0.2


class MatchedSubscription:
    """Takes its type and reliability from the publisher.

    Neither reliability suits all: a reliable reader hears nothing from a best-effort camera, and a best-effort
    reader loses most large images from a reliable one.
    """

    def __init__(
        self,
        node: Any,
        topic: str,
        types: Sequence[str],
        callback: Callable[[Any], None],
        depth: int = 10,
        own_group: Any = None,
    ):
        """Whoever gives a callback group also calls `match` from time to time."""
        self._group = own_group
        self._node, self._types, self._callback, self._depth = node, types, callback, depth
        self._topics = [node.resolve_topic_name(topic)]
        if types == IMAGE_TYPES:
            self._topics.append(f"{self._topics[0]}/compressed")
        self._choice = (self._topics[0], types[0], ReliabilityPolicy.RELIABLE)
        self.subscription = self._subscribe()
        self.problem = ""
        self.match()
        if own_group is None:
            steady_timer(node, MATCH_SECONDS, self.match)

    @property
    def kind(self) -> str:
        return self._choice[1]

    def _subscribe(self) -> Any:
        topic, kind, reliability = self._choice
        qos = QoSProfile(depth=self._depth, reliability=reliability)
        return self._node.create_subscription(ros_class(kind), topic, self._callback, qos, callback_group=self._group)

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
        choice = (topic, kind, ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE)
        try:
            ros_class(kind)
        except ModuleNotFoundError:
            self.problem = f"{topic} carries {kind}; source the workspace that has that package."
            return
        self.problem = ""
        if choice != self._choice:
            self._node.destroy_subscription(self.subscription)
            self._choice = choice
            self.subscription = self._subscribe()
            self._node.get_logger().info(
                f"Reading {kind} from {topic}, {'best effort' if best_effort else 'reliably'}."
            )

    def _nobody(self) -> str:
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(self._types) and not name.endswith("/overlay") and self._node.count_publishers(name)
        ]
        return f"Nothing publishes {self._topics[0]}" + (
            f"; remap it to one of: {', '.join(others[:6])}." if others else "."
        )
