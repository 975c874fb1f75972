import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ..apps.judge import results as written
from ..apps.judge.annotate import annotate, data_set_of
from ..apps.judge.batch import Batch, default_workers
from ..apps.judge.episodes import episodes_in
from ..apps.judge.jobs import Goals, Job, jobs_for
from ..apps.judge.kept import kept_answers
from ..apps.judge.page import write_page
from ..apps.judge.sheets import read_goals, read_verdicts
from ..core.errors import InputError
from ..core.outputs import guard_outputs
from ..models.runtimes.hardware import usable_cores
from ..planning.plans import read_plan
from .chain_options import chain_from
from .options import add_chain, add_overwrite, add_reading, positive

_LISTED_WARNINGS = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="videos, bags, folders of either, or LeRobot data sets"
    )
    parser.add_argument("--goal", action="append", default=[], help="as in 'corn on plate'; give it once for each")
    parser.add_argument("--goals", type=Path, metavar="CSV", help="each episode's own: the columns source and goal")
    parser.add_argument(
        "--verdicts", type=Path, metavar="CSV", help="yours, which then count: the columns source and verdict"
    )
    parser.add_argument("--plan", type=Path, help="a plan for --problem, to say when each of its steps happened")
    parser.add_argument("--camera", help="which camera of a data set or a folder, or which image topic of a bag")
    add_chain(parser)
    add_reading(parser)

    group = parser.add_argument_group("what to write")
    group.add_argument("--json", type=Path, help="the outcomes and the events")
    group.add_argument("--csv", type=Path, help="the outcomes")
    group.add_argument("--report", type=Path, help="one HTML page, on which you can settle the rest")
    group.add_argument("--annotate", type=Path, metavar="COPY", help="a copy of a LeRobot data set, with our labels")
    add_overwrite(parser)

    group = parser.add_argument_group("where to work")
    group.add_argument(
        "--jobs", type=positive, help="processes on this computer; by default one for each core, up to 4"
    )
    group.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files")


def run(options: Namespace) -> int:
    if options.examples and not Path(options.examples).expanduser().is_dir():
        raise InputError(f"there is no folder {options.examples}; `spatial-relations show` and `watch` make one")
    episodes = [episode for source in options.sources for episode in episodes_in(source, options.camera)]
    workers = options.jobs or default_workers(chain_from(options, False)[0], len(episodes))
    threads = 1 if options.cluster else min(max(1, usable_cores() // workers), 4)
    config, selection = chain_from(options, False, **({"threads": threads} if workers > 1 or options.cluster else {}))
    read = [*(e.take.root if e.take else e.path for e in episodes), *config.files, *selection.shown.files]
    read += [options.goals, options.verdicts, options.config, options.plan]
    guard_outputs([options.json, options.csv, options.report, options.annotate], read, options.overwrite)
    if options.annotate and options.annotate.resolve().is_relative_to(data_set_of(episodes).resolve()):
        raise InputError("--annotate must name a folder outside the data set, which is never changed")

    config = replace(config, facts=replace(config.facts, memory_file="")).absolute()
    config = config if config.store or options.cluster else replace(config, store=kept_answers(config))
    selection, goals = replace(selection, image_topic=options.image_topic or options.camera), Goals(config.facts)
    if options.plan and not goals.task:
        raise InputError("--plan needs --domain and --problem")
    plan = read_plan(options.plan, goals.task) if options.plan and goals.task else ()
    own_goals = read_goals(options.goals, episodes) if options.goals else {}
    jobs, notes = jobs_for(
        episodes, options.goal, own_goals, Job(episodes[0], (), config, selection, options.fps, plan)
    )
    by_source = {job.episode.source: job.goals for job in jobs}
    verdicts = read_verdicts(options.verdicts, episodes, by_source, goals.understood) if options.verdicts else {}
    for note in [goals.task.summary()] if goals.task else notes:
        print(note, file=sys.stderr)

    batch = Batch(jobs)
    batch.run(workers, options.cluster)
    results: list[written.Result] = [
        batch.result(number) | {"pictures": [], "taken": [], "offers": []} for number in range(len(jobs))
    ]
    if options.json:
        written.write_json(options.json, results)
    if options.csv:
        written.write_csv(options.csv, results)
    if options.report:
        write_page(options.report, results, batch.result, verdicts, ["spatial-relations", *options.arguments])
    if options.annotate:
        annotate(options.annotate, episodes, results, [written.outcome_of(result, verdicts) for result in results])
    warnings = Counter(text for result in results for text in result["warnings"] if not text.startswith("Never found"))
    for text, count in warnings.most_common(_LISTED_WARNINGS):
        print(f"In {count} of the episodes: {text}", file=sys.stderr)
    print(
        written.table_of(results),
        "",
        *written.summary(results, verdicts),
        *written.to_delete(results, verdicts),
        sep="\n",
    )
    return int(any(result["error"] for result in results))
