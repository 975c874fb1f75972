import importlib.util
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..evaluation import speed
from ..evaluation.tables import Table, table_of
from ..models.hardware import cpu_name, default_threads
from ..models.predictor import Predictor
from ..pipeline import ModelSettings
from .options import add_settings, positive, settings_from, write_json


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
    node = None if options.no_node else _time_node(settings, predictor, options.repeats)
    frames, plain = speed.time_frames(predictor, counts, options.repeats, settings.threads)
    ten = frames[speed.REFERENCE_OBJECTS]["median"]

    figures: dict[str, Any] = {
        "one plain float32 backbone pass at 224x224 (ms)": plain,
        "time over that pass": ten / plain,
    }
    if not options.no_published:
        published = speed.time_published(predictor.device)
        figures |= {
            "published RelatiViT, scaled up from 4 of 90 pairs (ms)": published,
            "speed-up over it": published / ten,
        }
    if 30 in frames:
        figures["time at 30 objects over time at 10"] = frames[30]["median"] / ten
    if node:
        figures["node, publish to receipt (ms)"] = node["latency"]
        figures["what the node adds (%)"] = 100 * (node["latency"] / node["model"] - 1)
        figures["resident memory of the node (MB)"] = node["memory"]
    if predictor.device != "cpu" and predictor.runtime.backend == "torch":
        import torch

        figures["GPU"] = torch.cuda.get_device_name(predictor.device)
    by_count = {str(count): times | {"peak_MB": peaks[count]} for count, times in frames.items()}
    title = f"{predictor}, {settings.threads} threads of {cpu_name()}"
    print(table_of(f"{title}\nMilliseconds for a 640x480 frame", "objects", by_count))
    print(
        Table(
            "At ten objects",
            ["", ""],
            [[name, f"{value:.2f}" if isinstance(value, float) else value] for name, value in figures.items()],
        )
    )
    if options.json:
        write_json(options.json, {"setup": title, "frames": by_count, "at_ten_objects": figures})


def _time_node(settings: ModelSettings, predictor: Predictor, repeats: int) -> dict[str, Any] | None:
    if not all(map(importlib.util.find_spec, ("rclpy", "vision_msgs", "spatial_relations_ros.msg"))):
        print("The live node is not timed, as ROS 2 and the built package are not sourced.", file=sys.stderr)
        return None
    from ..nodes.timing import time_node

    frame = speed.crowded_frame(speed.REFERENCE_OBJECTS)
    return time_node(
        asdict(settings),
        *frame,
        repeats,
        lambda: speed.milliseconds(lambda: predictor.predict(*frame)),
        lambda pid: speed.memory_mb("VmRSS", pid),
    )
