"""From the last facts to a verdict, for goals that the cues are not made for. A failure needs evidence too."""

from collections.abc import Collection

from ..core.predicates import UNKNOWN
from ..core.scene import SECOND
from ..facts.board import Board
from ..facts.model import CLEAR, FALSE, HELD, TRUE, Fact
from ..planning.inquiry import Answer
from ..world.objects import Sight
from .verdicts import FAILURE, NOT_KNOWN, SUCCESS, Verdict

_MOST_REASONS = 3
_LAST_LOOK_NS = SECOND  # A video may fade out for this long, and still show how it ended.


def verdict_of(answer: Answer, board: Board, held: Collection[str]) -> Verdict:
    """`held` are the objects that were held in the last real frame, before it was shown again to settle the facts."""
    outcome, reason = _outcome(answer, board, held)
    # How far the least sure of the deciding facts is from a coin's toss.
    sure = min((min(max(fact.confidence, 1 - fact.confidence), 0.97) for fact in answer.facts), default=0.9)
    return Verdict(outcome, {SUCCESS: sure, FAILURE: 1 - sure, NOT_KNOWN: 0.5}[outcome], reason)


def _outcome(answer: Answer, board: Board, held: Collection[str]) -> tuple[str, str]:
    if answer.truth == UNKNOWN and answer.missing:
        return NOT_KNOWN, f"no {' and no '.join(answer.missing)} was found; if it is there, give it with --examples"
    if answer.doubts:
        return NOT_KNOWN, "; ".join(answer.doubts[:_MOST_REASONS])
    outline = board.outline
    if outline.blindness and all(outline.stamp_ns - fact.last_seen_ns > _LAST_LOOK_NS for fact in answer.facts):
        return NOT_KNOWN, f"the end was not seen: {outline.blindness[0]}"
    objects, facts = {item.name: item for item in board.objects}, answer.facts
    for item in (objects[fact.subject] for fact in facts if fact.subject and fact.truth != TRUE):
        if item.sight in (Sight.MISSING, Sight.OUT_OF_VIEW) and not item.place:
            return NOT_KNOWN, f"{item.name} went out of sight, and nothing shows where"
    for fact in (fact for fact in facts if fact.subject and fact.predicate != HELD):
        now = board.query((fact.subject, HELD, ""))[0]
        if now.confidence < 1 if now.truth == TRUE else fact.subject in held and answer.truth == TRUE:
            return NOT_KNOWN, f"the arm is still at {fact.subject}, which may or may not be let go; record for longer"
    if answer.truth == UNKNOWN:
        unclear = " or ".join(" ".join(fact.triple).strip() for fact in facts[:_MOST_REASONS])
        return NOT_KNOWN, f"the last frames do not show whether {unclear}"
    reasons = (
        list(dict.fromkeys(_in_words(fact, board) for fact in facts)) or [*answer.failing, "as the problem says"][:1]
    )
    return SUCCESS if answer.truth == TRUE else FAILURE, "; ".join(reasons[:_MOST_REASONS])


def _in_words(fact: Fact, board: Board) -> str:
    if not fact.subject:
        return f"{fact.predicate} is {'true' if fact.truth == TRUE else 'false'}"
    phrase = f"{fact.predicate.replace('_', ' ')} {fact.object}".strip()
    if fact.truth == FALSE and fact.predicate == CLEAR and board.query((fact.subject, HELD, ""))[0].truth != TRUE:
        on_it = [each.subject for each in board.query(("", "on", fact.subject)) if each.truth == TRUE]
        return f"{next(iter(on_it), 'something')} is on {fact.subject}"
    if fact.truth != FALSE or fact.predicate not in ("on", "in"):
        return f"{fact.subject} is {'not ' * (fact.truth == FALSE)}{phrase}"
    if board.query((fact.subject, HELD, ""))[0].truth == TRUE:
        return f"{fact.subject} is still held"
    instead = [f for name in ("in", "on") for f in board.query((fact.subject, name, "")) if f.truth == TRUE]
    return f"{fact.subject} is {''.join(f'{f.predicate} {f.object}, ' for f in instead[:1])}not {phrase}"
