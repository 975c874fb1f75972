"""The entry point. A subcommand's module is imported only when it runs, so that each needs only its own extras."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .. import __version__
from ..core.errors import SpatialRelationsError, explain
from ..core.threads import keep_numpy_on_one_thread

COMMANDS = {
    "predict": "relations in one image",
    "replay": "the facts in a video or a bag, as the nodes would have published them",
    "judge": "whether goals were met in recordings, when, and what went wrong",
    "ground": "your PDDL problem, with the state that photos or a recording show",
    "watch": "a live page for a camera or a recording, on which you show and correct objects",
    "show": "keep a box of a photo or a recording as an example of a label",
    "mcp": "the facts as tools for a language-model agent",
    "verify": "a vision-language model's opinion on one relation",
    "review": "check and correct labels in a browser",
    "simulate": "labelled scenes or a labelled bag, from MuJoCo",
    "train": "train a model, or adapt one to your robot",
    "evaluate": "score models or saved predictions on labelled data",
    "compare": "train and score several designs over seeds",
    "evaluate-vlm": "score prompting methods on questions with known answers",
    "evaluate-verifier": "replay a labelled recording with and without the verifier",
    "export": "a model or the detector, for a robot with no network",
    "benchmark": "speed and memory on this computer",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # records are UTF-8, whatever the locale
    # OpenCV's own complaints about a bad image would bury our one line.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    keep_numpy_on_one_thread()
    logging.basicConfig(format="%(message)s")
    # The hub's client logs every retry, which would bury our one line.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    parser = _Parser(prog="spatial-relations", description="Which objects are on, in, behind or next to which.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            if name in arguments[:1]:
                module = import_module(f".{name.replace('-', '_')}", __package__)
                module.add_arguments(command)
                command.set_defaults(run=module.run, arguments=arguments)
        options = parser.parse_args(arguments)
        return options.run(options) or 0
    except BrokenPipeError:
        return 141
    except (SpatialRelationsError, ModuleNotFoundError, OSError) as error:
        print(f"spatial-relations: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("spatial-relations: interrupted", file=sys.stderr)
        return 130
