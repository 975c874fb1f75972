import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..core.records import check_image_size, find_object
from ..core.scene import boxes_of
from ..io.box_files import boxes_for_image
from ..io.photos import read_photo
from ..models.predictor import checked_boxes
from ..verify.methods import METHODS, parse_method
from ..verify.questions import marked_question
from ..verify.settings import ClientSettings
from ..verify.verifier import Verifier
from .options import add_settings, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    parser.add_argument("--boxes", type=Path, metavar="RECORD", required=True)
    parser.add_argument("--relation", nargs=3, metavar=("SUBJECT", "PREDICATE", "OBJECT"), required=True)
    parser.add_argument("--method", default="combined", help=f"{', '.join(METHODS)}; variants follow colons")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_settings(parser, ClientSettings, required=("base_url", "vlm"))


def run(options: Namespace) -> None:
    rgb, record, method = (
        read_photo(options.image),
        boxes_for_image(options.boxes, options.image),
        parse_method(options.method),
    )
    check_image_size(record, options.image, *rgb.shape[1::-1])
    checked_boxes(boxes_of(record.objects), *rgb.shape[1::-1])
    subject, predicate, other = options.relation
    question = marked_question(
        rgb, record.objects, find_object(record, subject), predicate, find_object(record, other), method
    )
    settings = settings_from(options, ClientSettings)
    outcome = Verifier(settings).verify(question, method)
    if options.format == "text":
        print(f"{outcome.verdict}: {outcome.reason}")
        return
    usage = {"prompt_tokens": outcome.prompt_tokens, "completion_tokens": outcome.completion_tokens}
    print(
        json.dumps(
            {
                "verdict": outcome.verdict,
                "reason": outcome.reason,
                "reply": outcome.reply,
                **usage,
                "cost": settings.cost(**usage),
            }
        )
    )
