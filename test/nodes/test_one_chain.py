"""Whichever way in, the same facts and events."""

import threading
import time

import pytest
from bags import records_in, write_bag
from helpers import DEMO, KIT
from launch_xml import Launch
from live import launch
from rcl_interfaces.srv import GetParameters
from selenium.webdriver import Keys
from sensor_msgs.msg import Image
from watching import watching

from spatial_relations_ros import Observer
from spatial_relations_ros.apps.live.remote import RemoteSession
from spatial_relations_ros.core.scene import SECOND, boxes_of
from spatial_relations_ros.io.messages.kit import ROS, nanoseconds
from spatial_relations_ros.io.messages.sensors import to_detections, to_image
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.lab.simulation.workcell import clip
from spatial_relations_ros.msg import Event, FactArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED
from spatial_relations_ros.srv import QueryFacts


def test_the_nodes_replay_and_observer_agree_on_one_recording(probe, cli, tmp_path):
    shots = [(SECOND + n * SECOND // 5, shot) for n, shot in enumerate(clip(1, 25, rate=5))]
    rows = [("/image", stamp, to_image(KIT, shot.rgb, KIT.header(stamp, "camera"))) for stamp, shot in shots]
    rows += [
        ("/boxes", stamp, to_detections(KIT, shot.detections, KIT.header(stamp, "camera"))) for stamp, shot in shots
    ]
    outputs = ("--facts", tmp_path / "facts", "--events", tmp_path / "events")
    assert cli("replay", write_bag(tmp_path / "bag", rows), "--model", "boxes", *outputs)[0] == 0
    replayed = [
        {tuple(r[key] for key in ("subject", "predicate", "object")) for r in state["relations"]}
        for state in records_in(tmp_path / "facts")
    ]

    observer = Observer(model="boxes")
    observed = [
        observer.observe(s.rgb, stamp / SECOND, boxes=boxes_of(s.detections), labels=[o.label for o in s.detections])
        for stamp, s in shots
    ]

    published = []
    with launch(probe, model="boxes", use_sim_time=True) as nodes:
        nodes.wait_for_log("relation_node", "Loaded")
        events, facts = probe.listen(Event, "events"), probe.listen(FactArray, "facts", LATCHED)
        wait_until(lambda: probe.node.count_publishers(probe.node.resolve_topic_name("events")) and facts, "fact_node")
        time.sleep(1.5)  # The nodes must find each other too, as no frame may be lost.
        for stamp, shot in shots:
            probe.set_clock(stamp, readers=2)
            probe.send_frame(shot.rgb, shot.detections, stamp)
            wait_until(
                lambda stamp=stamp: (
                    nanoseconds(probe.call(QueryFacts, "query_facts", predicate="hand_empty").facts[0].last_seen)
                    == stamp
                ),
                "the frame",
            )
            answer = probe.call(QueryFacts, "query_facts").facts
            published.append({(f.subject, f.predicate, f.object) for f in answer if f.truth == f.IS_TRUE and f.object})
        wait_until(lambda: len(events) >= len(observer.events), "the events")

    assert published == replayed == [{fact for fact in state.facts if len(fact) == 3} for state in observed]
    words = [(e.kind, e.subject, e.predicate, e.object) for e in observer.events]
    assert words == [(e.kind, e.subject, e.predicate, e.object) for e in events]
    assert words == [
        tuple(e.get(k, "") for k in ("kind", "subject", "predicate", "object")) for e in records_in(tmp_path / "events")
    ]
    assert published[-1] != published[8] != set()


def test_what_is_shown_on_the_page_is_followed_by_the_nodes_and_again_after_their_restart(probe, browser, tmp_path):
    rgb, done = read_photo(DEMO / "coffee.jpg"), threading.Event()
    camera = probe.publisher(Image, "image", readers=0)

    def send():
        while not done.wait(0.2):
            camera.publish(to_image(ROS, rgb, ROS.header(probe.now(), "camera")))

    (thread := threading.Thread(target=send)).start()
    try:
        with watching(RemoteSession(probe.node.get_namespace(), None)) as server:
            browser.get(server.url)
            with launch(probe, model="boxes", examples=tmp_path) as nodes:
                nodes.wait_for_log("detector_node", "Loaded")
                browser.until(lambda: not browser.text("#notice") and browser.all("#frame[href]"))
                browser.drag((170, 16), (411, 308))
                browser.type("gear", Keys.ENTER)
                browser.shows("gear_1", "#boxes")
            browser.shows("No fact_node is running", "#notice")
            with launch(probe, model="boxes", examples=tmp_path):
                facts = probe.listen(FactArray, "facts", LATCHED, keep=1)
                wait_until(lambda: facts and any(o.name == "gear_1" and o.seen for o in facts[-1].objects), "it", 120)
                browser.until(lambda: not browser.text("#notice"))
                # The page gets the box a moment after this test does.
                browser.until(lambda: browser.drag((290, 160), (290, 160)) or browser.all("#reject")[0].is_displayed())
                browser.all("#reject")[0].click()
                wait_until(lambda: not facts[-1].objects, "it to be rejected")
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize(("namespace", "outer"), [("robot", "/robot"), ("/", "/"), ("/robot/", "/robot")])
def test_a_second_camera_is_one_namespace_down(namespace, outer):
    given = {"fixed_frame": "map", "second_image": "/b", "second_depth": "/d"}
    commands = Launch("two_cameras.launch.xml", namespace=namespace, **given).commands
    spaces = {
        name: next(word[6:] for word in command if word.startswith("__ns:=")) for name, command in commands.items()
    }
    assert spaces == {"relation_node": outer, "fact_node": outer, "second_relation_node": f"{outer.rstrip('/')}/second"}


def test_a_launch_argument_wins_over_the_config_file(probe):
    with launch(probe, "fact_node", fixed_frame="odom", parameters={"fact_node": {"fixed_frame": "map"}}):
        assert (
            probe.call(GetParameters, "fact_node/get_parameters", 60, names=["fixed_frame"]).values[0].string_value
            == "odom"
        )
