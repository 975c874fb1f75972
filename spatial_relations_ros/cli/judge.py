import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..apps.judge import results as written
from ..apps.judge.batch import Batch
from ..apps.judge.episodes import episodes_in
from ..apps.judge.judging import Job, Result, with_goal_labels
from ..apps.judge.page import write_page
from ..apps.judge.sheets import read_goals, read_verdicts
from ..apps.replay.player import Selection
from ..apps.replay.shown import Shown
from ..config import Config, read_config
from ..core.errors import InputError
from ..core.outputs import guard_outputs
from .options import add_chain, add_overwrite, add_reading, chain_overrides, given_settings, positive


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="videos, bags, folders of either, or LeRobot data sets"
    )
    parser.add_argument("--goal", action="append", default=[], help="as in 'corn on plate'; give it once for each")
    parser.add_argument("--goals", type=Path, metavar="CSV", help="each episode's own: the columns source and goal")
    parser.add_argument(
        "--verdicts", type=Path, metavar="CSV", help="yours, to compare: the columns source and verdict"
    )
    parser.add_argument("--camera", help="which camera of a LeRobot data set, or which image topic of a bag")
    add_chain(parser)
    add_reading(parser)

    group = parser.add_argument_group("what to write")
    group.add_argument("--json", type=Path, help="the outcomes and the events")
    group.add_argument("--csv", type=Path, help="the outcomes")
    group.add_argument("--report", type=Path, help="one HTML page, with the frames of picks and places")
    add_overwrite(parser)

    group = parser.add_argument_group("where to work")
    group.add_argument("--jobs", type=positive, default=1, help="processes on this computer")
    group.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files")


def run(options: Namespace) -> int:
    episodes = [episode for source in options.sources for episode in episodes_in(source, options.camera)]
    read = [*(episode.path for episode in episodes), options.goals, options.verdicts, options.config, options.objects]
    guard_outputs([options.json, options.csv, options.report], [*read, options.examples], options.overwrite)
    own_goals = read_goals(options.goals, episodes) if options.goals else {}
    verdicts = read_verdicts(options.verdicts, episodes) if options.verdicts else {}
    overrides = chain_overrides(options)
    if options.jobs > 1 or options.cluster:
        cores = 1 if options.cluster else max(1, len(os.sched_getaffinity(0)) // options.jobs)
        overrides = {"threads": min(cores, 4)} | overrides
    config = replace(read_config(options.config, overrides), store=options.store and options.store.resolve())
    selection = Selection(**given_settings(options, Selection), shown=Shown.read(options.objects, keep=False))
    selection = replace(
        selection, detect=selection.detect or "classes" in overrides, image_topic=options.image_topic or options.camera
    )

    @cache
    def config_for(goals: tuple[str, ...]) -> Config:
        return with_goal_labels(config, goals, selection)

    jobs = []
    for episode in episodes:
        if not (goals := (*options.goal, *own_goals.get(episode.source, ()))):
            raise InputError(f"{episode.source} has no goal; give --goal, or a row for it in --goals")
        jobs.append(Job(episode, goals, config_for(goals), selection, options.fps))
    batch = Batch(jobs)
    batch.run(options.jobs, options.cluster)
    results: list[Result] = [batch.result(number) | {"pictures": []} for number in range(len(jobs))]
    if options.json:
        written.write_json(options.json, results)
    if options.csv:
        written.write_csv(options.csv, results)
    if options.report:
        write_page(options.report, results, batch.result, verdicts)
    print(written.table_of(results), "", *written.summary(results, verdicts), sep="\n")
    return int(any(result["error"] for result in results))
