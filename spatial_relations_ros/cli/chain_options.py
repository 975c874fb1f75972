"""From the flags of a command that runs the whole chain to its settings."""

from argparse import Namespace
from dataclasses import replace

from ..apps.replay.player import Selection
from ..apps.replay.shown import Shown
from ..config import Config, read_config
from .options import chain_overrides, given_settings


def chain_from(options: Namespace, keeps_shown: bool = True, **defaults: object) -> tuple[Config, Selection]:
    """From the flags of `add_chain` and `add_reading`."""
    overrides = chain_overrides(options)
    config = replace(read_config(options.config, defaults | overrides), store=options.store and options.store.resolve())
    selection = Selection(**given_settings(options, Selection), shown=Shown.read(options.objects, keeps_shown))
    return config, replace(selection, detect=selection.detect or bool({"classes", "present"} & overrides.keys()))
