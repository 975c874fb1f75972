import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..config import config_from
from ..core.errors import InputError, ModelError
from ..core.outputs import guard_outputs
from ..core.records import Record, check_image_size, find_object, parse_record, record_of
from ..core.scene import Scene, boxes_of
from ..drawing.attention import draw_attention
from ..drawing.overlay import draw_scene, undrawable
from ..io.box_files import boxes_for_image
from ..io.photos import read_photo, write_photo
from ..io.selection import SelectionSettings, select_objects
from ..models.predictor import Predictor
from ..models.views import all_pairs
from ..planning.mapping import read_mapping
from ..planning.pddl import snapshot_of, write_problem
from ..seeing.detector import Detector
from ..seeing.pipeline import ModelSettings
from ..seeing.settings import DetectorSettings
from .options import (
    add_classes,
    add_overwrite,
    add_published,
    add_settings,
    given_classes,
    published_from,
    settings_from,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    parser.add_argument(
        "--boxes",
        type=Path,
        metavar="RECORD",
        help="a scene record, or COCO, YOLO or labelme boxes; without it, the detector finds the objects",
    )
    parser.add_argument("--format", choices=("text", "json", "pddl"), default="text")
    parser.add_argument("--overlay", type=Path, metavar="OUT", help="draw the result into this picture")
    parser.add_argument("--all", action="store_true", help="also list the relations that do not hold")
    parser.add_argument("--goal", default="", help="for pddl, as in '(on cup_1 book_1)'")
    parser.add_argument("--mapping", default="", help="for pddl: a mapping onto your own domain")
    add_classes(parser)
    parser.add_argument(
        "--min-score", type=float, default=DetectorSettings.min_score, help="for a detector with fixed classes"
    )
    parser.add_argument(
        "--attention", nargs=3, metavar=("SUBJECT", "OBJECT", "OUT"), help="draw where RelatiViT or CrossAttnViT looks"
    )
    add_settings(parser, ModelSettings)
    add_overwrite(parser)
    add_published(parser)


def run(options: Namespace) -> None:
    rgb = read_photo(options.image)
    height, width = rgb.shape[:2]
    written = [options.overlay, options.attention and Path(options.attention[2])]
    guard_outputs(written, [options.image, options.boxes], options.overwrite)
    if options.boxes and options.classes:
        raise InputError("give --boxes or --classes, not both")
    mapping = read_mapping(options.mapping) if options.format == "pddl" else None
    given = boxes_for_image(options.boxes, options.image) if options.boxes else _detected(rgb, options)
    check_image_size(given, options.image, width, height)
    predictor = settings_from(options, ModelSettings).load(**published_from(options))
    prediction = predictor.predict(rgb, boxes_of(given.objects), labels=[item.label for item in given.objects])
    scene = Scene(given.objects, prediction, width, height)
    if options.overlay:
        write_photo(options.overlay, draw_scene(rgb, scene))
        if lost := undrawable([item.label for item in scene.objects]):
            print(f"The overlay's font has only Latin letters, and cannot draw: {', '.join(lost)}", file=sys.stderr)
    if options.attention:
        _draw_attention(predictor, rgb, given, *options.attention)
    if mapping:
        print(write_problem(snapshot_of(scene, mapping), mapping, options.goal).text, end="")
    elif options.format == "json":
        # Absolute, because the record may be saved anywhere.
        kept = {
            "image": str(options.image.resolve()),
            "stamp_ns": given.stamp_ns,
            "sequence": given.sequence,
            "extra": given.extra,
        }
        print(replace(record_of(scene, options.all), **kept).to_json())  # type: ignore[arg-type]
    else:
        relations = sorted(
            scene.relations(options.all), key=lambda relation: prediction.predicates.index(relation.predicate)
        )
        for relation in relations:
            print(*relation.triple, f"({relation.confidence:.2f})", *([] if relation.holds else ["does not hold"]))
        if not relations:
            print(f"No relation holds among {len(scene.objects)} objects.", file=sys.stderr)


def _detected(rgb: np.ndarray, options: Namespace) -> Record:
    given = given_classes(options) | {"detector_node.min_score": options.min_score, "device": options.device or "auto"}
    detector = Detector(config_from([], given).detector)
    found = detector.detect_once(rgb)
    if missing := detector.never_found():
        print(missing, file=sys.stderr)
    objects = select_objects(found, SelectionSettings(), {}, rgb.shape[1], rgb.shape[0]).objects
    return parse_record(
        {"objects": [{"label": item.label, "box": list(item.box), "score": item.score} for item in objects]}
    )


def _draw_attention(
    predictor: Predictor, rgb: np.ndarray, record: Record, subject: str, other: str, output: str
) -> None:
    attention = getattr(getattr(predictor.runtime, "model", None), "attention", None)
    if attention is None:
        raise ModelError("attention maps are drawn for RelatiViT and CrossAttnViT; name one with --model")
    boxes = boxes_of(record.objects)[[find_object(record, subject), find_object(record, other)]]
    maps = attention(predictor.runtime.inputs(rgb, boxes, None, all_pairs(2)), 0, 1)
    write_photo(Path(output), draw_attention(rgb, boxes, maps.cpu().numpy()))
