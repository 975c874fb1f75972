import json
import os
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import rclpy
from bags import records_in
from helpers import DEMO, STACK, at, detections_at, image_at, picture, predictor, spot_scorer
from launch_xml import Launch
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from live import diagnosis, eventually, launch, set_parameter
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from spatial_relations_ros import Predictor
from spatial_relations_ros.core.records import record_of
from spatial_relations_ros.core.scene import SceneObject
from spatial_relations_ros.io.images import decode_image
from spatial_relations_ros.io.messages.kit import ROS, nanoseconds
from spatial_relations_ros.io.messages.sensors import to_compressed_image
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.harness.probe import Probe
from spatial_relations_ros.msg import Fact, FactArray, RelationArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.messages.relations import from_relation_array
from spatial_relations_ros.ros.nodes import relation_node
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED

NODE = "relation_node"


@pytest.fixture
def nodes(probe):
    with launch(probe, NODE, model="boxes") as launched:
        launched.wait_for_log(NODE, "Loaded")
        yield launched
        assert (launched.stop(NODE), "Traceback" in launched.log(NODE)) == (0, False), launched.log(NODE)


def flowing(probe, rgb=None, objects=STACK):
    """Send frames until relations arrive, and give the queue that they arrive in."""
    relations = probe.listen(RelationArray, "relations")
    eventually(lambda: probe.send_frame(picture() if rgb is None else rgb, objects), lambda: relations, "relations")
    return relations


def test_real_frames_through_the_launch_file_give_the_predictors_relations(probe):
    scorer = spot_scorer()
    with launch(probe, parameters={NODE: {"device": "cpu"}}) as nodes:
        nodes.wait_for_log(NODE, "Loaded")
        relations = flowing(probe)
        for frame in list(scorer.read_frames(scorer.DATA, every=130)):
            objects = [SceneObject(f"id{index}", "", tuple(box)) for index, box in enumerate(frame.boxes.tolist())]
            scene = from_relation_array(probe.answer_to(relations, probe.send_frame(frame.rgb, objects)))
            expected = predictor().predict(frame.rgb, frame.boxes)
            assert [item.id for item in scene.objects] == [item.id for item in objects]
            assert scene.prediction.probabilities == pytest.approx(expected.probabilities, abs=1e-4)
            assert np.array_equal(scene.prediction.holds, expected.holds)


def test_the_live_nodes_on_simulated_time_agree_with_replay(probe, cli, tmp_path):
    cli("replay", DEMO / "clip", "--end", 1.5, "--output", tmp_path / "out.jsonl")
    replayed, live = records_in(tmp_path / "out.jsonl"), []
    with (
        Launch("replay.launch.xml", bag=DEMO / "clip", namespace=probe.node.get_namespace()) as nodes,
        AnyReader([DEMO / "clip"]) as bag,
    ):
        assert nodes.commands["executable"][:5] == ["ros2", "bag", "play", str(DEMO / "clip"), "--clock"]
        relations, facts = probe.listen(RelationArray, "relations"), probe.listen(FactArray, "facts", LATCHED)
        nodes.wait_for_log(NODE, "Loaded")
        (
            probe.publisher(ROS.type("sensor_msgs/msg/CompressedImage"), "image/compressed"),
            probe.publisher(Detection2DArray, "detections"),
        )
        wait_until(lambda: probe.node.count_publishers(probe.node.resolve_topic_name("relations")), "relation_node")
        for connection, time_ns, data in bag.messages(stop=at(1.5)):
            message = deserialize_message(bytes(data), ROS.type(connection.msgtype))
            probe.set_clock(time_ns, readers=2)
            probe.publish(connection.topic[1:], message)
            if connection.topic == "/detections":
                live.append(
                    record_of(from_relation_array(probe.answer_to(relations, nanoseconds(message.header.stamp))))
                )
        state = wait_until(lambda: any(fact.truth == Fact.IS_TRUE for fact in facts[-1].facts) and facts[-1], "facts")
    assert len(live) == 15
    assert [json.loads(record.to_json()) for record in live] == replayed
    assert at(0) < nanoseconds(state.header.stamp) < at(2)


def test_it_follows_whatever_the_camera_and_detector_publish(probe, nodes):
    relations, small = probe.listen(RelationArray, "relations"), picture(64, 48)
    wrapped = ROS.type("ultralytics_ros/msg/YoloResult")
    seconds = iter(range(10_000))
    for topic, qos, compressed, wrap in (
        ("image", qos_profile_sensor_data, False, False),
        ("image", 10, True, True),
        ("image/compressed", 10, True, False),
        ("image", 10, False, False),
    ):

        def send(camera, topic=topic, qos=qos, compressed=compressed, wrap=wrap):
            image, detections = image_at(now := next(seconds), small, ROS), detections_at(now, [], ROS)
            image = to_compressed_image(ROS, small, image.header) if compressed else image
            camera.publisher(type(image), topic, qos).publish(image)
            camera.publish("detections", wrapped(detections=detections) if wrap else detections)

        since = at(next(seconds))
        # A participant of its own, like a restarted driver: DDS lets none have two types on one topic.
        with Probe(probe.node.get_namespace()) as camera:
            eventually(
                partial(send, camera),
                lambda since=since: relations and nanoseconds(relations[-1].header.stamp) > since,
                f"relations from {topic}",
            )


def test_late_detections_a_bad_frame_and_a_jump_back_are_all_survived(probe, nodes):
    relations = flowing(probe)
    epoch, broken = relations[-1].epoch, image_at(0, kit=ROS)
    broken.encoding = "cmyk"
    for image in (broken, image_at(0.1, picture(320, 400), ROS), image_at(0.3, kit=ROS), image_at(0.4, kit=ROS)):
        probe.publish("image", image)
    probe.publish("detections", detections_at(0, kit=ROS))
    nodes.wait_for_log(NODE, "'cmyk' is unknown", 30)
    probe.publish("detections", detections_at(0.1, kit=ROS))
    answer = probe.answer_to(relations, at(0.1))
    assert (answer.image_width, answer.epoch, answer.header.frame_id) == (320, epoch + 1, "camera")
    diagnosis(probe, NODE, "'cmyk' is unknown")


def test_it_says_why_nothing_comes_out_and_the_named_setting_mends_it(probe, nodes):
    elsewhere = probe.node.create_publisher(Image, "head/color", 1)
    assert elsewhere.topic_name in diagnosis(probe, NODE, "Neither the camera nor the detector").message
    relations = probe.listen(RelationArray, "relations")

    def send():
        probe.publish("image", image_at(1, kit=ROS))
        probe.publish("detections", detections_at(None, kit=ROS))

    assert "pairing:=latest" in diagnosis(probe, NODE, "Every detection stamp is zero", send).message
    assert not relations
    assert set_parameter(probe, NODE, "pairing", "latest").successful
    assert eventually(send, lambda: relations, "relations")


def test_parameters_are_described_checked_and_live(probe, nodes):
    relations = flowing(probe)
    (described,) = probe.call(DescribeParameters, f"{NODE}/describe_parameters", names=["thresholds.on"]).descriptors
    assert (bool(described.description), described.floating_point_range[0].to_value) == (True, 1)
    for name, value, reason in (
        ("min_score", 2.0, "1"),
        ("predicates", ["atop"], "no predicate 'atop'"),
        ("model", "default", "start-up"),
    ):
        result = set_parameter(probe, NODE, name, value)
        assert (result.successful, reason in result.reason) == (False, True), result.reason
    for name, value in (("predicates", ["next_to"]), ("thresholds.next_to", 0), ("exclude_classes", ["cat"])):
        assert set_parameter(probe, NODE, name, value).successful
    answer = probe.answer_to(relations, probe.send_frame(picture(), [*STACK, SceneObject("", "cat", (0, 0, 50, 50))]))
    assert [relation.predicate for relation in answer.relations] == ["next_to"] * 2
    overlays = probe.listen(Image, "overlay")
    overlay = eventually(lambda: probe.send_frame(picture(), STACK), lambda: overlays and overlays[-1], "an overlay")
    assert 0 < (decode_image(overlay) != picture()).mean() < 0.1


def test_under_a_flood_the_newest_pair_wins_and_drops_are_counted(probe):
    with launch(probe, NODE) as nodes:
        nodes.wait_for_log(NODE, "Loaded")
        relations, small = flowing(probe), picture(448, 336)
        start = probe.now()
        last = [probe.send_frame(small, STACK, start + number * 10**7) for number in range(60)][-1]
        probe.answer_to(relations, last)
        values = {item.key: item.value for item in diagnosis(probe, NODE, "").values}
        assert int(values["dropped as too late"]) > 0
        assert int(values["pairs"]) == int(values["published"]) + int(values["dropped as too late"])
        assert {"device", "model time (ms)", "latency from pairing (ms)", "published per second"} <= values.keys()


def test_a_lifecycle_manager_can_drive_it(probe):
    def change(transition):
        return probe.call(ChangeState, f"{NODE}/change_state", 120, transition=Transition(id=transition)).success

    with launch(probe, NODE, parameters={NODE: {"autostart": False, "model": "missing.safetensors"}}):
        assert not change(Transition.TRANSITION_ACTIVATE)
        assert not change(Transition.TRANSITION_CONFIGURE)
        assert set_parameter(probe, NODE, "model", "boxes").successful
        for _ in range(2):
            assert probe.call(GetState, f"{NODE}/get_state").current_state.label == "unconfigured"
            assert change(Transition.TRANSITION_CONFIGURE) and change(Transition.TRANSITION_ACTIVATE)
            assert flowing(probe)
            assert change(Transition.TRANSITION_DEACTIVATE)
            wait_until(lambda: not probe.publisher(Image, "image").get_subscription_count(), "the node to unsubscribe")
            assert change(Transition.TRANSITION_CLEANUP)


@pytest.mark.parametrize(
    ("node", "values", "cause"),
    [
        (NODE, {"model": "none.onnx"}, "no model file"),
        (NODE, {"pairing": "newest"}, "one of stamp, latest"),
        (NODE, {"thresholds.atop": 0.5, "model": "boxes"}, "no predicate 'atop'"),
        ("fact_node", {"mapping": str(DEMO / "coffee.json")}, "image is not a setting"),
        ("verifier_node", {"vlm": "m"}, "base_url"),
        ("detector_node", {"rotation": 45}, "one of 0, 90"),
    ],
)
def test_a_wrong_setting_ends_the_node_with_its_cause(probe, node, values, cause):
    with launch(probe, node, parameters={node: values}, verifier=True, detector=True) as nodes:
        assert nodes.processes[node].wait(120) == 1
        assert cause in nodes.log(node).splitlines()[-1]
        assert "Traceback" not in nodes.log(node)


def test_a_camera_alone_gives_relations_through_the_detector(probe):
    with launch(probe, detector=True, facts=False, model="boxes"):
        relations, rgb = probe.listen(RelationArray, "relations"), read_photo(DEMO / "coffee.jpg")
        stamps = iter(range(10**6))
        answer = eventually(
            lambda: probe.publish("image", image_at(next(stamps) / 1000, rgb, ROS)),
            lambda: relations and relations[0],
            "relations",
            300,
        )
        assert "cup" in [item.label for item in answer.objects]


def test_ros_reads_the_bag_that_replay_writes(cli, tmp_path):
    cli("replay", DEMO / "clip", "--model", "boxes", "--end", 1, "--output-bag", tmp_path / "bag")
    with AnyReader([tmp_path / "bag"]) as bag:
        last = {c.topic: deserialize_message(bytes(data), ROS.type(c.msgtype)) for c, _, data in bag.messages()}
        hashes = {c.topic: c.digest for c in bag.connections}
    assert (
        bool(last["/relations"].relations),
        bool(last["/facts"].facts),
        decode_image(last["/overlay/compressed"]).shape,
    ) == (True, True, (480, 640, 3))
    if os.environ.get("ROS_DISTRO") != "humble":  # which has no type hashes
        with Probe("hashes") as probe:
            for topic, expected in (
                ("/relations", hashes["/relations"]),
                ("/facts", hashes["/facts"]),
                ("/detections", "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"),
            ):
                made = probe.node.create_publisher(type(last.get(topic, Detection2DArray())), topic[1:], 1)
                (info,) = wait_until(
                    lambda made=made: probe.node.get_publishers_info_by_topic(made.topic_name), "the graph"
                )
                assert str(info.topic_type_hash) == expected


def test_a_planner_can_import_the_messages_without_the_models():
    code = "import sys, spatial_relations_ros.msg; sys.exit(bool({'torch', 'onnxruntime', 'cv2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.fixture
def in_process():
    rclpy.init(args=["--ros-args", "-p", "autostart:=false", "-p", "model:=boxes"])
    yield (node := relation_node.RelationNode())
    node.stop_work()
    node.destroy_node()
    rclpy.shutdown()


def test_any_error_in_a_transition_is_reported_with_its_cause(in_process, monkeypatch):
    monkeypatch.setattr(Predictor, "warm_up", Mock(side_effect=RuntimeError("CUDA error: no kernel image")))
    assert in_process.trigger_configure() == relation_node.FAILURE
    assert "no kernel image" in in_process._assess(None)[0]


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_an_unused_gpu_is_warned_of_unless_the_cpu_was_chosen(in_process, monkeypatch, device):
    in_process.set_parameters([rclpy.Parameter("device", value=device)])
    in_process.trigger_configure()
    in_process.trigger_activate()
    if in_process._pipeline.predictor.device != "cpu":
        pytest.skip("the GPU is in use")
    monkeypatch.setattr(relation_node, "gpu_present", lambda: True)
    assert ("There is a GPU" in in_process._assess(Mock(full=False))[1]) == (device == "auto")
