"""A running fact_node that is told of a cup on a book."""

import threading
from contextlib import contextmanager

from helpers import picture, scene_of
from live import launch

from spatial_relations_ros.io.messages.kit import ROS
from spatial_relations_ros.io.messages.sensors import to_image
from spatial_relations_ros.msg import Fact
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.messages.relations import to_relation_array
from spatial_relations_ros.srv import QueryFacts

ON = {"subject": "cup_1", "predicate": "on", "object": "book_1"}


class Camera:
    """Publishes relations, and the images that they would have come from, at 20 Hz."""

    def __init__(self, probe):
        self.ids, self.true, self.delay_ns, self.stamps = ["cup", "book"], ["cup on book"], 0, []
        self._probe, self._stop = probe, threading.Event()

    def run(self):
        images = self._probe.publisher(ROS.type("sensor_msgs/msg/Image"), "image", readers=0)
        while not self._stop.wait(0.05):
            stamp, ids = self._probe.now() - self.delay_ns, self.ids
            true = [phrase for phrase in self.true if set(phrase.split()[::2]) <= set(ids)]
            self.stamps.append(stamp)
            images.publish(
                to_image(ROS, picture(160, 120) * 0 + len(self.stamps) * 8 % 256, ROS.header(stamp, "camera"))
            )
            self._probe.publish(
                "relations", to_relation_array(ROS, scene_of(stamp, ids, true, places={"cup": 0, "book": 60}))
            )


@contextmanager
def running(probe, *others, parameters=None, **arguments):
    camera = Camera(probe)
    thread = threading.Thread(target=camera.run)
    with launch(probe, "fact_node", *others, parameters=parameters, **arguments) as camera.nodes:
        thread.start()
        try:
            becomes(probe, Fact.IS_TRUE)
            yield camera
        finally:
            camera._stop.set()
            thread.join()
        for name in camera.nodes.processes:
            assert (camera.nodes.stop(name), "Traceback" in camera.nodes.log(name)) == (0, False), camera.nodes.log(
                name
            )


def fact(probe, **triple):
    return next(iter(probe.call(QueryFacts, "query_facts", **(ON | triple)).facts), None)


def becomes(probe, truth, **triple):
    return wait_until(lambda: (found := fact(probe, **triple)) and found.truth == truth and found, f"truth {truth}", 60)
