"""The launched nodes, timed from a camera's frames to changed facts, and fact_node's queries under load."""

import itertools
import statistics
import struct
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack

import numpy as np
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image

from spatial_relations_ros.msg import FactArray, FactChanges, RelationArray
from spatial_relations_ros.srv import QueryFacts

from ...core.scene import SECOND, Scene
from ...io.messages.kit import ROS
from ...io.messages.sensors import to_image
from ...ros.client import wait_until
from ...ros.messages.relations import to_relation_array
from .node_process import processor_seconds, running_node
from .probe import Probe, isolate

_NOISE = 3.0  # of 255, as a webcam has indoors
_STILL_SECONDS, _SETTLE_SECONDS, _CUTS, _QUERIES = 8, 3, 4, 150


def time_launched(
    frames: Sequence[tuple[int, np.ndarray]],
    parameters: Mapping[str, Mapping[str, object]],
    memory_of: Callable[[int], float | None],
) -> dict[str, float | None]:
    """The video plays at its own rate, its last frame stands still, and then the picture cuts between its ends."""
    isolate()
    period, rng = (frames[-1][0] - frames[0][0]) / (len(frames) - 1) / SECOND, np.random.default_rng(0)
    first, last = (
        [np.clip(rgb + rng.normal(0, _NOISE, rgb.shape), 0, 255).astype(np.uint8) for _ in range(5)]
        for _, rgb in (frames[0], frames[-1])
    )
    with ExitStack() as stack:
        nodes = [stack.enter_context(running_node(name, values)) for name, values in parameters.items()]
        probe = stack.enter_context(Probe())
        camera, relations, changed_at = (
            probe.publisher(Image, "image", readers=2),
            probe.listen(RelationArray, "relations", keep=1),
            list[float](),
        )

        def on_changes(message: FactChanges) -> None:
            if any(fact.predicate in ("on", "in") for fact in message.facts):
                changed_at.append(time.monotonic())

        def play(pictures: Iterable[np.ndarray], seconds: float = np.inf) -> float:
            """Returns the share of one core that the nodes took."""
            started, used = time.monotonic(), sum(map(processor_seconds, nodes))
            for number, rgb in enumerate(pictures, 1):
                camera.publish(to_image(ROS, rgb, ROS.header(probe.now(), "camera")))
                time.sleep(max(0, started + number * period - time.monotonic()))
                if number * period >= seconds:
                    break
            return (sum(map(processor_seconds, nodes)) - used) / (time.monotonic() - started)

        probe.node.create_subscription(FactChanges, "fact_changes", on_changes, 100)
        wait_until(lambda: play(first) is not None and bool(relations), "the nodes to start", 600)
        play(itertools.cycle(first), _SETTLE_SECONDS)
        busy = play(rgb for _, rgb in frames)
        play(itertools.cycle(last), _SETTLE_SECONDS)
        still, delays = play(itertools.cycle(last), _STILL_SECONDS), []
        for pictures in itertools.islice(itertools.cycle((first, last)), _CUTS):
            cut_at = time.monotonic()
            play(itertools.cycle(pictures), _SETTLE_SECONDS + 1)
            delays += [at - cut_at for at in changed_at if at > cut_at][:1]
        return {
            "cores busy during the video": busy,
            "cores busy on a still scene": still,
            "still over video": still / busy,
            "from a cut in the picture to a changed on or in (s)": statistics.median(delays) if delays else None,
            "memory of all nodes (MB)": sum(memory_of(node) or 0 for node in nodes),
        }


def time_queries(few: Scene, many: Scene) -> dict[str, float | None]:
    """One triple is asked: with few objects and no input, and with many at 10 Hz while `facts` is being read."""
    isolate()
    with running_node("fact_node", {}), Probe() as probe:
        publisher, client = (
            probe.publisher(RelationArray, "relations"),
            probe.node.create_client(QueryFacts, "query_facts"),
        )

        def send(scene: Scene, go_on: Callable[[], bool]) -> None:
            data = bytearray(
                serialize_message(to_relation_array(ROS, scene))
            )  # once, or this process would be the slow one
            while go_on():
                struct.pack_into("<iI", data, 4, *divmod(probe.now(), SECOND))
                publisher.publish(bytes(data))
                time.sleep(0.1)

        def query() -> float:
            time.sleep(0.037)  # out of step with the frames
            answered, started = threading.Event(), time.perf_counter()
            request = QueryFacts.Request(subject="block_1", predicate="on", object="block_2")
            (future := client.call_async(request)).add_done_callback(lambda _: answered.set())
            if not (answered.wait(30) and future.result().success):
                raise RuntimeError("fact_node did not answer a query")
            return 1000 * (time.perf_counter() - started)

        client.wait_for_service()
        send(few, iter([True] * 15 + [False]).__next__)
        idle = [query() for _ in range(_QUERIES)]
        probe.node.create_subscription(FactArray, "facts", lambda _: None, 1, raw=True)
        done = threading.Event()
        (sender := threading.Thread(target=send, args=(many, lambda: not done.is_set()))).start()
        try:
            time.sleep(3)
            loaded = [query() for _ in range(_QUERIES)]
        finally:
            done.set()
            sender.join()
    return {
        f"a query at {len(few.objects)} objects, idle (ms)": statistics.median(idle),
        f"a query at {len(many.objects)} objects, under load (ms)": statistics.median(loaded),
        "the same, 95th percentile (ms)": float(np.percentile(loaded, 95)),
        "loaded over idle": statistics.median(loaded) / statistics.median(idle),
        "the 95th percentile over idle": float(np.percentile(loaded, 95)) / statistics.median(idle),
    }
