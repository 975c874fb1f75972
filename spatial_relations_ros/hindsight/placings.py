"""Whether a thing was put on or in another, when, and if not what happened instead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.geometry.boxes import centre, extent
from ..facts.board import Board
from ..facts.model import TRUE
from ..io.lerobot.rows import Grasp
from ..labels.kinds import can_contain, is_surface
from .cues import Cues, arrival, cues_of, departure
from .last_look import LastLook, LastPicture
from .recording import Recording
from .things import Thing, things_called
from .verdicts import FAILURE, NOT_KNOWN, SUCCESS, Verdict
from .weighing import FAILURE_UP_TO, SUCCESS_FROM, shipped_weights

_IF_MISTAKEN = 0.45  # The probability of success if we have followed the wrong things, and the target has changed.
_ADVICE = "--report offers the likeliest things, with a command that adds one to --examples"


@dataclass(frozen=True)
class Question:
    subject: str
    predicates: tuple[str, ...]  # `on`, `in` or both.
    target: str
    stated: tuple[bool | None, bool | None]  # What the facts said at the start and at the end.
    last_picture: LastPicture


@dataclass(frozen=True)
class Placing:
    verdict: Verdict
    subject: Thing | None = None
    target: Thing | None = None
    cues: Cues | None = None
    predicate: str = ""
    carry: tuple[float, float] | None = None  # When it was last picked and let go, if that is known.


def judge_placing(question: Question, recording: Recording, board: Board, grasps: Sequence[Grasp] | None) -> Placing:
    """With several things of a label, any one will do."""
    subjects, targets = (things_called(label, recording) for label in (question.subject, question.target))
    pairs = [(s, t) for s in [*subjects] or (None,) for t in targets if s is None or s.names != t.names]
    if not pairs:
        missing = [label for label, found in ((question.subject, subjects), (question.target, targets)) if not found]
        return Placing(Verdict(NOT_KNOWN, _IF_MISTAKEN, _not_found(missing or [f"second {question.target}"])))
    placings = (_of_pair(question, *pair, recording, board, grasps) for pair in pairs)
    return max(placings, key=lambda placing: placing.verdict.probability)


def _of_pair(
    question: Question,
    subject: Thing | None,
    target: Thing,
    recording: Recording,
    board: Board,
    grasps: Sequence[Grasp] | None,
) -> Placing:
    look = question.last_picture.look(subject, target) if subject else LastLook()
    cues = cues_of(subject, target, recording, question.stated, look)
    if subject is None:
        if cues.target_unchanged and target.probability >= SUCCESS_FROM:
            reason = f"nothing was put {question.predicates[0]} {target.name}, which is unchanged"
            return Placing(
                Verdict(FAILURE, shipped_weights().probability(replace(cues, ends_away=1)), reason), None, target
            )
        return Placing(Verdict(NOT_KNOWN, _IF_MISTAKEN, _not_found([question.subject])), None, target)
    placed_s = arrival(subject, recording)
    picked_s = departure(subject, placed_s)
    # The gripper's own column knows better than the pictures when it took hold and let go.
    grasp = min(
        grasps or (),
        key=lambda g: abs((recording.last_frames[-1].seconds if g[1] is None else g[1]) - placed_s),
        default=None,
    )
    if grasps is not None and not (grasp and grasp[1] is None):
        cues = replace(cues, touched=0.0, parted=max(cues.parted, 1 - cues.at_home), at_the_lens=0.0)
    carry = None
    if grasp and grasp[1] and not cues.at_home and (placed_s > picked_s or subject.sightings[0].seconds > grasp[0]):
        picked_s, placed_s = carry = grasp[0], grasp[1]
    is_gripped = bool(grasp and grasp[1] is None and not cues.at_home)
    placed = 0.03 if is_gripped else shipped_weights().probability(cues)
    are_right = subject.probability * target.probability
    otherwise = placed if cues.target_unchanged or is_gripped else _IF_MISTAKEN
    probability = are_right * placed + (1 - are_right) * otherwise
    predicate = _predicate(question, subject, target, board)
    if are_right * placed >= SUCCESS_FROM:
        # If its box has hardly moved, the facts know better since when it holds.
        carry = (picked_s, placed_s) if placed_s > picked_s else None
        seconds = round(placed_s, 2) if carry or placed_s > subject.sightings[0].seconds else None
        verdict = Verdict(SUCCESS, probability, f"{subject.name} is {predicate} {target.name}", seconds)
    elif probability <= FAILURE_UP_TO:
        verdict = Verdict(FAILURE, probability, _why_not(subject, target, predicate, cues, is_gripped, board))
    else:
        verdict = Verdict(NOT_KNOWN, probability, _why_unknown(question, subject, target, cues, placed))
    return Placing(verdict, subject, target, cues, predicate, carry)


def _predicate(question: Question, subject: Thing, target: Thing, board: Board) -> str:
    is_inside = (subject.name, "in", target.name) in _resting(board) or can_contain(question.target)
    return (
        "in" if "in" in question.predicates and (is_inside or len(question.predicates) == 1) else question.predicates[0]
    )


def _resting(board: Board) -> list[tuple[str, str, str]]:
    return [fact.triple for name in ("in", "on") for fact in board.query(("", name, "")) if fact.truth == TRUE]


def _why_not(subject: Thing, target: Thing, predicate: str, cues: Cues, is_gripped: bool, board: Board) -> str:
    home, labels = subject.sightings[0].box, {item.name: item.sighting.label for item in board.objects}
    has_moved = any(np.linalg.norm(centre(each.box) - centre(home)) > extent(home) for each in subject.sightings)
    if is_gripped or cues.at_the_lens or (has_moved and cues.touched and cues.still < 0.5 and not cues.at_home):
        return f"still held: {subject.name} was not let go"
    if cues.at_home and not (cues.target_unchanged or target.sightings[-1].is_touched):
        return f"another object: {subject.name} stayed where it was, and something else is {predicate} {target.name}"
    if cues.at_home or not has_moved:
        return f"never grasped: {subject.name} stayed where it was, which is not {predicate} {target.name}"
    for name, own, other in _resting(board):
        if name in subject.names and other not in target.names and not is_surface(labels[other]):
            return f"put elsewhere: {subject.name} is {own} {other}"
    if subject.is_seen_at_end and subject.sightings[-1].rests_on_a_thing:
        return f"put elsewhere: {subject.name} rests on something that is not {target.name}"
    return f"dropped: {subject.name} was moved, and did not end {predicate} {target.name}"


def _why_unknown(question: Question, subject: Thing, target: Thing, cues: Cues, placed: float) -> str:
    thing, label = min((subject, question.subject), (target, question.target), key=lambda each: each[0].probability)
    if not FAILURE_UP_TO < placed < SUCCESS_FROM or thing.probability < SUCCESS_FROM:
        return f"what was taken for the {label} may be something else; {_ADVICE}"
    if cues.touched:
        return f"the arm is still at {subject.name}, which may or may not be let go; record for a second longer"
    if not subject.is_seen_at_end:
        return f"{subject.name} was last seen at {subject.sightings[-1].seconds:.1f} s; mark this one in --report"
    return f"the end does not show clearly whether {subject.name} rests on {target.name}; mark this one in --report"


def _not_found(labels: Sequence[str]) -> str:
    return f"no {' and no '.join(labels)} was found; {_ADVICE}"
