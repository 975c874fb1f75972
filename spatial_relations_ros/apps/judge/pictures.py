"""The pictures of one episode for the report: its ends, its events, and what was or might be taken for each label."""

import base64
import shlex
from collections.abc import Sequence

import cv2
import numpy as np

from ...drawing.state import draw_snapshot
from ...facts.events import PICKED, PLACED, RELEASED, Event
from ...hindsight.passes import Hindsight
from ...hindsight.verdicts import NOT_KNOWN, Verdict
from ...io.rotation import upright
from ...labels.examples import Cutout
from ..reports.html import jpeg_of
from .jobs import Job

_BETWEEN, _LARGE, _SMALL = 5, 720, 320


def pictures_of(
    job: Job, hindsight: Hindsight, events: Sequence[Event], verdicts: Sequence[Verdict]
) -> dict[str, list]:
    if not hindsight.recording.frames:
        return {}
    frames, rotation = hindsight.recording.all_frames, job.config.relations.rotation

    def at(seconds: float) -> np.ndarray:
        return hindsight.recording.frame_at(seconds).rgb

    def encoded(rgb: np.ndarray, side: int) -> str:
        return base64.b64encode(jpeg_of(upright(rgb, np.zeros((0, 4)), rotation)[0], side)).decode()

    def crop(rgb: np.ndarray, box: np.ndarray) -> str:
        view = Cutout.of(rgb, box)
        scale = 160 / max(view.rgb.shape)
        large, corners = cv2.resize(view.rgb, None, fx=scale, fy=scale), (view.box * scale).astype(int).tolist()
        return encoded(cv2.rectangle(large, corners[:2], corners[2:], (255, 196, 0), 2), _SMALL)

    start, end = frames[0].seconds, frames[-1].seconds
    moves = [(e.seconds, f": {e}") for e in events if e.kind in (PICKED, PLACED, RELEASED)][-_BETWEEN:]
    between = moves or [(start + share * (end - start), "") for share in (0.25, 0.5, 0.75)]
    last = draw_snapshot(frames[-1].rgb, hindsight.chain.knowledge.board.outline, rotation)
    things = (thing for placing in hindsight.placings for thing in (placing.subject, placing.target) if thing)
    taken = {thing.name: thing.sightings[0] for thing in things}
    view = hindsight.first_view if any(verdict.outcome == NOT_KNOWN for verdict in verdicts) else None
    return {
        "pictures": [
            (encoded(frames[0].rgb, _LARGE), f"{start:.1f} s: the start"),
            *((encoded(at(seconds), _SMALL), f"{seconds:.1f} s{words}") for seconds, words in between),
            (base64.b64encode(jpeg_of(last, _LARGE)).decode(), f"{end:.1f} s: the end"),
        ],
        "taken": [(crop(at(seen.seconds), seen.box), f"taken for {name}") for name, seen in taken.items()],
        "offers": [
            (crop(frames[0].rgb, np.array(offer.box)), offer.label, _command(job, start, offer.label, offer.box))
            for offer in (view.offers if view else ())
        ],
    }


def _command(job: Job, seconds: float, label: str, box: Sequence[float]) -> str:
    take, camera = job.episode.take, job.selection.image_topic
    source: list[object] = (
        [take.root, "--episode", take.number, "--camera", take.camera] if take else [job.episode.path]
    )
    source += ["--camera", camera] if camera and not take else []
    source += ["--at", f"{seconds:g}", "--fps", f"{job.fps:g}"] if seconds else []
    thing = [f"--label={label}", "--box", *(round(value) for value in box)]
    return shlex.join(
        map(
            str,
            ["spatial-relations", "show", *source, *thing, "--examples", job.config.detector.examples or "examples"],
        )
    )
