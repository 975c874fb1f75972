import importlib.util
import itertools
import multiprocessing
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import median

from ..apps.reports.tables import Table, table_of
from ..config import read_config
from ..core.errors import InputError
from ..core.outputs import guard_outputs
from ..lab.evaluation import chain_speed, speed
from ..models.predictor import Predictor
from ..models.runtimes.hardware import cpu_name, default_threads
from ..seeing.pipeline import ModelSettings
from .options import add_classes, add_overwrite, add_settings, given_classes, positive, settings_from, write_json

_MAX_FRAMES = 600  # all are held in memory, so that decoding is not timed
_NODE_FRAMES_PER_REPEAT = 10  # what the node or the memory adds is a small difference, which needs more frames


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, ModelSettings)
    parser.add_argument("--video", type=Path, help="time the whole chain on this video, with --classes")
    add_classes(parser)
    parser.add_argument("--objects", nargs="+", type=positive, default=[2, 10, 30, 100])
    parser.add_argument("--repeats", type=positive, default=30)
    parser.add_argument(
        "--no-published", action="store_true", help="skip the published RelatiViT and OWL-ViT, which are slow"
    )
    parser.add_argument("--no-node", action="store_true", help="skip the live nodes")
    parser.add_argument("--json", type=Path, help="write the figures here")
    add_overwrite(parser)


def run(options: Namespace) -> None:
    guard_outputs([options.json], [options.video, options.model], options.overwrite)
    settings = settings_from(options, ModelSettings)
    settings = replace(settings, threads=settings.threads or default_threads())
    if options.video or options.classes:
        _run_chain(options, settings)
    else:
        _run_model(options, settings)


def _run_chain(options: Namespace, settings: ModelSettings) -> None:
    if not (options.video and options.classes):
        raise InputError("timing the whole chain takes both --video and --classes")
    config = read_config(None, given_classes(options) | {"device": settings.device, "threads": settings.threads})
    from ..io.videos import Footage  # a GPU machine that only times the models needs no PyAV

    read = itertools.islice(Footage(options.video).frames(), _MAX_FRAMES)
    frames = [(stamp, rgb) for stamp, rgb in read if not isinstance(rgb, InputError)]
    if len(frames) < 2:
        raise InputError(f"{options.video} has fewer than two frames")
    predictor, nodes = settings.load(), dict[str, float | None]()
    reference = (
        None
        if options.no_published
        else chain_speed.plain_detector(config.detector.classes, predictor.device, settings.threads)
    )
    stages = chain_speed.time_chain(frames, config, predictor, reference)
    if reference:
        stages["times faster than OWL-ViT alone"] = stages["OWL-ViT alone"] / stages["whole chain"]
    stages["30 drawn things over 5"] = chain_speed.crowd_ratio(config, predictor, 5 * options.repeats)
    if not options.no_node and _has_ros():
        from ..lab.harness.chain_timing import time_launched

        detector = {name: getattr(config.detector, name) for name in ("model", "classes", "device")}
        parameters = {
            "detector_node": detector | {"classes": list(config.detector.classes)},
            "relation_node": asdict(settings),
            "fact_node": {},
        }
        nodes = time_launched(frames, parameters, partial(speed.memory_mb, "VmRSS"))
    title = f"{predictor}, {settings.threads} threads of {cpu_name()}"
    print(_listing(f"{title}\nMean milliseconds for each of {len(frames)} frames", stages))
    if nodes:
        print(_listing("The launched nodes", nodes))
    if options.json:
        write_json(options.json, {"setup": title, "frame_count": len(frames), "chain": stages, "nodes": nodes})


def _run_model(options: Namespace, settings: ModelSettings) -> None:
    predictor, counts = (
        settings.load(),
        sorted({max(2, count) for count in options.objects} | {speed.REFERENCE_OBJECTS}),
    )
    peaks = speed.peak_memory(predictor, counts)
    has_nodes = not options.no_node and _has_ros()
    node = (
        _node_figures(settings, _NODE_FRAMES_PER_REPEAT * options.repeats) | _query_figures(predictor)
        if has_nodes
        else {}
    )
    timers = {"plain": speed.plain_pass_timer(predictor, settings.threads)}
    if not options.no_published:
        timers["published"] = speed.published_timer(predictor.device)
    if 30 in counts:
        timers["facts"] = speed.fact_update_timer(predictor, 30)
    frames, turns = speed.time_frames(predictor, counts, options.repeats, timers)
    ten = turns[speed.REFERENCE_OBJECTS]

    figures: dict[str, float | str | None] = {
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
    added = chain_speed.memory_overhead(predictor, _NODE_FRAMES_PER_REPEAT * options.repeats)
    figures[f"what depth, places and {chain_speed.REMEMBERED} remembered objects add (%)"] = 100 * added
    figures |= node
    if predictor.device != "cpu" and predictor.runtime.backend == "torch":
        import torch

        figures["GPU"] = torch.cuda.get_device_name(predictor.device)
    by_count = {str(count): times | {"peak_MB": peaks[count]} for count, times in frames.items()}
    title = f"{predictor}, {settings.threads} threads of {cpu_name()}"
    print(table_of(f"{title}\nMilliseconds for a 640x480 frame", "objects", by_count))
    print(_listing("At ten objects, unless it says otherwise", figures))
    if options.json:
        write_json(options.json, {"setup": title, "frames": by_count, "at_ten_objects": figures})


def _listing(title: str, figures: Mapping[str, float | str | None]) -> Table:
    return Table(
        title,
        ["", ""],
        [[name, f"{value:.2f}" if isinstance(value, float) else value] for name, value in figures.items()],
    )


def _has_ros() -> bool:
    if all(map(importlib.util.find_spec, ("rclpy", "vision_msgs", "spatial_relations_ros.msg"))):
        return True
    print("The live nodes are not timed, as ROS 2 and the built package are not sourced.", file=sys.stderr)
    return False


def _query_figures(predictor: Predictor) -> dict[str, float | None]:
    from ..lab.harness.chain_timing import time_queries

    return time_queries(speed.crowded_scene(predictor, 5), speed.crowded_scene(predictor, 64))


def _node_figures(settings: ModelSettings, repeats: int) -> dict[str, float | None]:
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
    from ..lab.harness.timing import large_image_transport, time_node

    predictor, frame = settings.load(), speed.crowded_frame(speed.REFERENCE_OBJECTS)
    with large_image_transport() if large_images else nullcontext():
        return time_node(
            asdict(settings),
            *frame,
            repeats,
            lambda: speed.milliseconds(lambda: predictor.predict(*frame)),
            lambda pid: speed.memory_mb("VmRSS", pid),
        )
