import itertools
import os
import time
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest
from field_cases import CASES, CLASS_NAMES, found, frame, topic_of
from helpers import KIT, at
from live import diagnosis, launch, set_parameter
from rclpy.serialization import deserialize_message

from spatial_relations_ros.io.detections import detection_stamp
from spatial_relations_ros.io.messages.kit import ROS, nanoseconds
from spatial_relations_ros.lab.harness.probe import Probe
from spatial_relations_ros.msg import RelationArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.messages.relations import from_relation_array
from spatial_relations_ros.seeing.pipeline import RelationSettings

NODE = "relation_node"
AHEAD = itertools.count(100)  # seconds


def restamped(message, header):
    return replace(message, **{name: header for name in ("header", "image_header") if hasattr(message, name)})


class Rig:
    """One node for all the cases, as on a robot that runs all day."""

    def __init__(self, probe, nodes, drivers):
        self.probe, self.nodes, self.relations = probe, nodes, probe.listen(RelationArray, "relations")
        self._drivers, self._types = drivers, None

    def send(self, *messages):
        for message in messages:
            data = bytes(KIT.store.serialize_cdr(message, message.__msgtype__))
            self._driver.publish(topic_of(message), deserialize_message(data, ROS.type(message.__msgtype__)))
            time.sleep(0.03)  # DDS keeps no order between two topics

    def prepare_for(self, messages):
        """Connect, and get one answer far ahead in time. A jump back then clears the node of earlier cases."""
        first = {topic_of(message): message for message in reversed(messages)}
        types = {topic: message.__msgtype__ for topic, message in first.items()}
        if types != self._types:
            # A new participant, like a restarted driver: DDS lets none have two types on one topic.
            self._drivers.close()
            self._driver, self._types = self._drivers.enter_context(Probe(self.probe.node.get_namespace())), types
            for topic, kind in types.items():
                self._driver.publisher(ROS.type(kind), topic, seconds=30)
        sound = {message.__msgtype__: message for message in (*messages, *frame())}
        image_type = next(kind for kind in types.values() if "Image" in kind)
        for _ in range(100):
            self.send(replace(sound[image_type], header=KIT.header(at(next(AHEAD)), "camera")))
            header = KIT.header(at(next(AHEAD)), "camera")
            self.send(*(restamped(sound[kind], header) for kind in types.values()))
            with suppress(TimeoutError):
                self.probe.answer_to(self.relations, nanoseconds(header.stamp), 1)
                break
        else:
            raise TimeoutError("the node never answered")
        jumps = self._jumps()
        for seconds in (-20.3, -20.2, -20.1, -20):
            self.send(replace(sound[image_type], header=KIT.header(at(seconds), "camera")))
        # Detections that overtook these images would be taken for ones from before the jump.
        wait_until(lambda: self._jumps() > jumps, "the jump back")
        self.relations.clear()

    def _jumps(self):
        return self.nodes.log(NODE).count("a new epoch begins")


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    names = tmp_path_factory.mktemp("names") / "names.yaml"
    names.write_text(CLASS_NAMES)
    with (
        Probe(f"field_{os.getpid()}") as probe,
        launch(probe, NODE, model="boxes", parameters={NODE: {"class_names": str(names)}}) as nodes,
        ExitStack() as drivers,
    ):
        nodes.wait_for_log(NODE, "Loaded")
        yield Rig(probe, nodes, drivers)
        assert (nodes.stop(NODE), "Traceback" in nodes.log(NODE)) == (0, False), nodes.log(NODE)


@pytest.mark.parametrize("name", CASES)
def test_the_node_gives_the_right_result(rig, name):
    case, due = CASES[name], {at(answer.seconds) for answer in CASES[name].answers}
    rig.prepare_for(case.messages)
    try:
        for setting, value in case.settings.items():
            assert set_parameter(rig.probe, NODE, setting, value).successful
        for message in case.messages:
            rig.send(message)
            if topic_of(message) == "detections" and (stamp := detection_stamp(message)) in due:
                rig.probe.answer_to(rig.relations, stamp)  # or the next frame might replace it
        wait_until(lambda: len(rig.relations) >= len(case.answers), "the answers")
        case.check([from_relation_array(message) for message in rig.relations])
        if case.says:
            rig.nodes.wait_for_log(NODE, case.says, 10)
    finally:
        for setting in case.settings:
            set_parameter(rig.probe, NODE, setting, getattr(RelationSettings(), setting))


def test_late_stamps_and_then_each_silent_input_are_named(rig):
    rig.prepare_for(frame())

    def finished_late():
        now = next(AHEAD)
        rig.send(frame(now)[0], found(now + 0.137))

    said = diagnosis(rig.probe, NODE, "stamps match no image", finished_late).message
    assert "detection arrays, " in said and "pairing:=latest" in said
    diagnosis(rig.probe, NODE, "The detector is not publishing", lambda: rig.send(frame(next(AHEAD))[0]))
    diagnosis(rig.probe, NODE, "The camera is not publishing", lambda: rig.send(found(next(AHEAD))))
