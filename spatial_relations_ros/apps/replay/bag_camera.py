"""One camera of a bag: its messages, paired into frames as `relation_node` pairs them."""

from collections import Counter
from typing import Any

from ...chain import Chain
from ...core.errors import BagError, InputError
from ...io.bags.cameras import CameraTopics
from ...io.bags.encoded_video import VideoDecoder
from ...io.bags.reader import Bag
from ...io.pairing import Frame


class BagCamera:
    def __init__(self, chain: Chain, topics: CameraTopics, counts: Counter[str]):
        self.topics, self.pipeline = topics, chain.pipeline(topics.image, topics.image, topics.depth)
        self._note, self._counts, self._video = chain.note, counts, VideoDecoder()

    def read_lasting(self, bag: Bag) -> None:
        """What is said once, perhaps after the first image, and holds throughout."""
        topics, space = self.topics, self.pipeline.space
        space.colour_info, space.depth_info = (bag.first(n) if n else None for n in (topics.info, topics.depth_info))
        for topic, _, message in bag.messages(topics.tf_static):
            if not isinstance(message, BagError):
                space.add_transforms(message, True, topic)

    def frames_after(self, topic: str, message: Any) -> list[Frame]:
        topics, pipeline = self.topics, self.pipeline
        if topic == topics.image:
            try:
                return self._frames_of(list(self._video.images(message)))
            except InputError as error:
                self._note(f"frames skipped: {error}")
        elif topic == topics.detections:
            self._counts["detection arrays"] += 1
            return pipeline.add_detections(message)
        elif topic == topics.depth:
            pipeline.space.add_depth(message)
        elif topic in (*topics.tf, *topics.tf_static):
            for cause in pipeline.space.add_transforms(message, topic in topics.tf_static, topic):
                self._note(f"transforms left out: {cause}")
        elif topic == topics.info:
            pipeline.space.colour_info = message
        elif topic == topics.depth_info:
            pipeline.space.depth_info = message
        return []

    def last_frames(self) -> list[Frame]:
        """Those that the video decoder still holds."""
        return self._frames_of(list(self._video.rest()))

    def _frames_of(self, images: list[Any]) -> list[Frame]:
        frames = []
        for image in images:
            self._counts["images"] += 1
            frames += self.pipeline.add_image(image)
            frames += [] if self.topics.detections else [Frame(image, None, self.pipeline.pairer.epoch)]
        return frames
