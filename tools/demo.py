"""Plays a bundled clip and a photo through the real nodes over DDS, and prints what arrives."""

import sys
import time
from pathlib import Path

from launch_xml import Launch
from sensor_msgs.msg import Image

from spatial_relations_ros.core.predicates import EXCLUSIVE
from spatial_relations_ros.core.records import read_records
from spatial_relations_ros.core.scene import SECOND
from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.io.detections import read_detections
from spatial_relations_ros.io.images import decode_image
from spatial_relations_ros.io.messages.kit import nanoseconds
from spatial_relations_ros.io.photos import read_photo, write_photo
from spatial_relations_ros.lab.harness.probe import Probe, isolate
from spatial_relations_ros.msg import Fact, FactChanges, RelationArray

ROOT = Path(__file__).resolve().parents[1]
DEMO, OUT = ROOT / "examples" / "demo", ROOT / "out"
TRUTHS = {Fact.IS_TRUE: "true", Fact.IS_FALSE: "false", Fact.IS_UNKNOWN: "unknown"}


def play(probe: Probe) -> None:
    probe.publisher(Image, "image")
    relations, changes = probe.listen(RelationArray, "relations"), probe.listen(FactChanges, "fact_changes")
    overlays = probe.listen(Image, "overlay", keep=5)
    time.sleep(1)

    print("A simulated clip in which a gripper restacks blocks. On /fact_changes:")
    start = probe.now()
    with Bag(DEMO / "clip") as bag:
        messages = [message for _, _, message in bag.messages(bag.topics)]
    for number, (image, detections) in enumerate(zip(messages[::2], messages[1::2], strict=True)):
        # Frame by frame, so that a slow computer shows the same as a fast one.
        stamp = probe.send_frame(decode_image(image), read_detections(detections), start + number * SECOND // 10)
        probe.answer_to(relations, stamp)
        while changes:
            change = changes.popleft()
            for fact in (fact for fact in change.facts if fact.predicate in ("on", "in")):
                seconds = (nanoseconds(change.header.stamp) - start) / SECOND
                print(f"  {seconds:4.1f} s  {fact.subject} {fact.predicate} {fact.object}: {TRUTHS[fact.truth]}")
    write_photo(OUT / "demo_clip.png", decode_image(probe.answer_to(overlays, stamp)))

    print("A photo. On /relations:")
    stamp = probe.send_frame(
        read_photo(DEMO / "coffee.jpg"), next(read_records(DEMO / "coffee.json")).objects, stamp + SECOND
    )
    for relation in sorted(probe.answer_to(relations, stamp).relations, key=lambda r: r.predicate not in EXCLUSIVE):
        print(f"  {relation.subject_id} {relation.predicate} {relation.object_id} ({relation.confidence:.2f})")
    write_photo(OUT / "demo.png", decode_image(probe.answer_to(overlays, stamp)))
    print("The overlays are in out/demo.png and out/demo_clip.png.")


if __name__ == "__main__":
    isolate()
    print("Starting relation_node and fact_node. The first start downloads an 88 MB backbone.", file=sys.stderr)
    with Launch() as nodes, Probe() as client:
        try:
            nodes.wait_for_log("relation_node", "Loaded", seconds=1800)
        except RuntimeError:
            sys.exit(nodes.log("relation_node").splitlines()[-1])
        play(client)
