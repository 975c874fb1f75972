import importlib.util
import multiprocessing
import sys
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import Any

from ..evaluation import speed
from ..evaluation.tables import Table, table_of
from ..models.runtimes.hardware import cpu_name, default_threads
from ..pipeline import ModelSettings
from .options import add_settings, positive, settings_from, write_json

_NODE_FRAMES_PER_REPEAT = 10  # what the node adds is a small difference, which needs more frames


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, ModelSettings)
    parser.add_argument("--objects", nargs="+", type=positive, default=[2, 10, 30, 100])
    parser.add_argument("--repeats", type=positive, default=30)
    parser.add_argument("--no-published", action="store_true", help="skip the published RelatiViT, which is slow")
    parser.add_argument("--no-node", action="store_true", help="skip the live node")
    parser.add_argument("--json", type=Path, help="write the figures here")


def run(options: Namespace) -> None:
    settings = settings_from(options, ModelSettings)
    settings = replace(settings, threads=settings.threads or default_threads())
    predictor, counts = (
        settings.load(),
        sorted({max(2, count) for count in options.objects} | {speed.REFERENCE_OBJECTS}),
    )
    peaks = speed.peak_memory(predictor, counts)
    node = {} if options.no_node else _node_figures(settings, _NODE_FRAMES_PER_REPEAT * options.repeats)
    timers = {"plain": speed.plain_pass_timer(predictor, settings.threads)}
    if not options.no_published:
        timers["published"] = speed.published_timer(predictor.device)
    if 30 in counts:
        timers["facts"] = speed.fact_update_timer(predictor, 30)
    frames, turns = speed.time_frames(predictor, counts, options.repeats, timers)
    ten = turns[speed.REFERENCE_OBJECTS]

    figures: dict[str, Any] = {
        "one plain float32 backbone pass at 224x224 (ms)": median(turns["plain"]),
        "time over that pass": speed.typical_ratio(ten, turns["plain"]),
    }
    if published := turns.get("published"):
        figures |= {
            f"published RelatiViT, scaled up from {speed.PUBLISHED_PAIRS} of 90 pairs (ms)": median(published),
            "speed-up over it": speed.typical_ratio(published, ten),
        }
    if 30 in frames:
        figures["time at 30 objects over time at 10"] = speed.typical_ratio(turns[30], ten)
        figures["fact update at 30 objects over that frame's time"] = speed.typical_ratio(turns["facts"], turns[30])
    figures |= node
    if predictor.device != "cpu" and predictor.runtime.backend == "torch":
        import torch

        figures["GPU"] = torch.cuda.get_device_name(predictor.device)
    by_count = {str(count): times | {"peak_MB": peaks[count]} for count, times in frames.items()}
    title = f"{predictor}, {settings.threads} threads of {cpu_name()}"
    print(table_of(f"{title}\nMilliseconds for a 640x480 frame", "objects", by_count))
    print(
        Table(
            "At ten objects, unless it says otherwise",
            ["", ""],
            [[name, f"{value:.2f}" if isinstance(value, float) else value] for name, value in figures.items()],
        )
    )
    if options.json:
        write_json(options.json, {"setup": title, "frames": by_count, "at_ten_objects": figures})


def _node_figures(settings: ModelSettings, repeats: int) -> dict[str, float | None]:
    if not all(map(importlib.util.find_spec, ("rclpy", "vision_msgs", "spatial_relations_ros.msg"))):
        print("The live node is not timed, as ROS 2 and the built package are not sourced.", file=sys.stderr)
        return {}
    figures: dict[str, float | None] = {}
    for transport, large_images in (("with large_images.xml", True), ("with DDS as it is set up", False)):
        # Fast DDS reads its profile once in a process.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            live, alone, memory = process.submit(_time_node, settings, repeats, large_images).result()
        figures[f"node, publish to receipt, {transport} (ms)"] = median(live)
        figures[f"what the node adds, {transport} (%)"] = 100 * (speed.typical_ratio(live, alone) - 1)
    return figures | {"resident memory of the node (MB)": memory}


def _time_node(
    settings: ModelSettings, repeats: int, large_images: bool
) -> tuple[list[float], list[float], float | None]:
    from ..harness.timing import large_image_transport, time_node

    predictor, frame = settings.load(), speed.crowded_frame(speed.REFERENCE_OBJECTS)
    with large_image_transport() if large_images else nullcontext():
        return time_node(
            asdict(settings),
            *frame,
            repeats,
            lambda: speed.milliseconds(lambda: predictor.predict(*frame)),
            lambda pid: speed.memory_mb("VmRSS", pid),
        )
