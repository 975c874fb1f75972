"""The subscriptions that give relation_node's frames their depth, lens and pose."""

from collections.abc import Callable
from functools import partial
from itertools import product

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from ....io.images import IMAGE_TYPES
from ....io.messages.kit import ros_class
from ....io.messages.protocols import CameraInfo, ImageMessage, TfMessage
from ....io.space import SpaceInputs
from .diagnostics import Diagnostics
from .subscriptions import MatchedSubscription

_INFO = ("sensor_msgs/msg/CameraInfo",)
_TF_DEPTH = 100  # as tf2's listeners have


class SpaceSubscriptions:
    def __init__(self, node: Node, space: SpaceInputs, diagnostics: Diagnostics, on_news: Callable[[], None]):
        self._node, self._space, self._diagnostics, self._on_news = node, space, diagnostics, on_news
        self._matched: list[MatchedSubscription] = []
        self._plain = []
        settings = space.settings
        if space.uses_depth or settings.fixed_frame:
            topic = settings.camera_info or self._info_beside("image")
            self._matched.append(MatchedSubscription(node, topic, _INFO, self._on_colour_info, depth=1, latch=True))
            lasting = QoSProfile(depth=_TF_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            # Nav2 and others move a robot's tf into its namespace.
            namespaces = {node.resolve_topic_name("tf").rpartition("/")[0], ""}
            namespaces |= {parent for name in namespaces if (parent := name.rpartition("/")[0])}
            for space_name, (name, qos) in product(namespaces, (("tf", _TF_DEPTH), ("tf_static", lasting))):
                name = f"{space_name}/{name}"
                callback = partial(self._on_transforms, topic=name, static=qos is lasting)
                self._plain.append(node.create_subscription(ros_class("tf2_msgs/msg/TFMessage"), name, callback, qos))
        if space.uses_depth:
            topic = settings.depth_camera_info or self._info_beside(settings.depth)
            self._matched.append(MatchedSubscription(node, topic, _INFO, self._on_depth_info, depth=1, latch=True))
            self._matched.append(
                MatchedSubscription(node, settings.depth, IMAGE_TYPES, self._on_depth, transport="compressedDepth")
            )

    def stop(self) -> None:
        for each in self._matched:
            each.stop()
        for each in self._plain:
            self._node.destroy_subscription(each)

    def _info_beside(self, topic: str) -> str:
        name = self._node.resolve_topic_name(topic).removesuffix("/compressed").removesuffix("/compressedDepth")
        return f"{name.rpartition('/')[0]}/camera_info"

    def _on_colour_info(self, message: CameraInfo) -> None:
        self._space.colour_info = message

    def _on_depth_info(self, message: CameraInfo) -> None:
        self._space.depth_info = message

    def _on_depth(self, message: ImageMessage) -> None:
        self._space.add_depth(message)
        self._on_news()

    def _on_transforms(self, message: TfMessage, *, topic: str, static: bool) -> None:
        for cause in self._space.add_transforms(message, static, topic):
            self._diagnostics.problem(f"Transforms left out: {cause}.")
        self._on_news()
