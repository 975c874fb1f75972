"""Judging one episode. A job has all that a worker needs, so that it can run in another process or computer."""

import threading
from dataclasses import replace
from typing import Any

from ...chain import Chain, Models
from ...core.errors import InputError, SpatialRelationsError, explain
from ...hindsight.passes import Hindsight
from ...hindsight.verdicts import NOT_KNOWN, SUCCESS, Verdict
from ...io.lerobot.rows import grasps_of
from ...io.videos import Footage
from ...io.view_tiles import holds_several_views
from ..replay.player import Player
from .jobs import Job
from .pictures import pictures_of

Result = dict[str, Any]  # An entry of the JSON's `episodes`, with what the report needs besides.
_TILED = "the picture seems to hold several views side by side; crop it to one"
_MODELS: dict[str, Models] = {}  # A worker keeps those of its last job.
_IN_USE = threading.Lock()  # A Dask worker has several threads, and a model on a GPU has one set of buffers.


def judge(job: Job) -> Result:
    """An episode that cannot be read gives its error, and costs no other."""
    try:
        with _IN_USE:
            return failed(job, job.refusal) if job.refusal else _judge(job)
    except (SpatialRelationsError, OSError, ModuleNotFoundError) as error:
        return failed(job, explain(error))


def failed(job: Job, error: str) -> Result:
    unread = {"outcome": NOT_KNOWN, "seconds": None, "reason": "it was not read", "probability": None}
    return {
        "source": job.episode.source,
        "number": job.episode.take.number if job.episode.take else None,
        "error": error,
        "goals": [{"goal": goal, **unread} for goal in job.goals],
        "is_incomplete": False,
        **{key: [] for key in ("events", "warnings", "pictures", "taken", "offers")},
    }


def first_pass(job: Job) -> tuple[Hindsight, list[str], list[str]]:
    """With the warnings, and what is damaged."""
    config, detector = job.config, replace(job.config.detector, classes=(), present=(), expected=())
    if (key := repr((config.relations, detector, config.store))) not in _MODELS:
        _MODELS.clear()
        _MODELS[key] = Models(config)
    with job.episode.open(job.fps) as source:
        if isinstance(source, Footage) and any(config.facts.grippers):
            raise InputError("`grippers` names topics, and only a bag has those; a data set's gripper is read unasked")
        chain = Chain(Hindsight.config_for(config, source.seconds), _MODELS[key])
        hindsight = Hindsight(chain, job.goals, job.plan, grasps_of(job.episode.take) if job.episode.take else None)
        player = Player(source, chain.config, job.selection, chain=chain, shows_progress=False)
        for step in player.steps_with_hindsight():
            hindsight.add(
                step.seconds,
                step.view if step.is_related else None,
                step.rgb,
                step.events,
                bool(step.changes),
                step.is_held,
            )
    return hindsight, player.warnings(), list(dict.fromkeys(source.damage))


def _judge(job: Job) -> Result:
    hindsight, warnings, damage = first_pass(job)
    if damage:  # What is lost of a damaged file may be its end, which is what goals are judged on.
        return failed(job, "; ".join(damage))
    verdicts, frames, verifier = (
        list(map(hindsight.verdict, job.goals)),
        hindsight.recording.frames,
        hindsight.chain.verifier,
    )
    if verifier and frames:
        from .goal_opinion import with_opinion  # This needs the `vlm` extra.

        verdicts = [with_opinion(goal, verdict, hindsight) for goal, verdict in zip(job.goals, verdicts, strict=True)]
    if frames and holds_several_views(frames[0].rgb):
        warnings.append(_TILED)
        # Each thing is then there twice, and the one in the left view is to the left of all in the right.
        verdicts = [
            Verdict(NOT_KNOWN, 0.5, _TILED) if hindsight.is_about_sides(g) else v
            for g, v in zip(job.goals, verdicts, strict=True)
        ]
    unanswered = verifier.verifier.client.last_error if verifier and "the verifier gave" not in str(warnings) else ""
    warnings += [f"the verifier gave no answer: {unanswered}"] * bool(unanswered)
    events = hindsight.events()
    return (
        failed(job, "")
        | pictures_of(job, hindsight, events, verdicts)
        | {
            "error": None,
            "goals": [
                {
                    "goal": goal,
                    "outcome": v.outcome,
                    "seconds": v.seconds if v.outcome == SUCCESS else None,
                    "reason": v.reason,
                    "probability": round(v.probability, 3),
                }
                for goal, v in zip(job.goals, verdicts, strict=True)
            ],
            "events": [event.fields() | {"seconds": round(event.seconds, 2)} for event in events],
            "warnings": warnings,
            "is_incomplete": bool(verifier and verifier.has_failed),
            **({"steps": hindsight.steps()} if job.plan else {}),
        }
    )
