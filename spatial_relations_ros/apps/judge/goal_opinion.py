"""The verifier's word on a goal that ends unknown or doubtful."""

from collections.abc import Callable

import numpy as np

from ...chain import Chain
from ...core.names import plain_words
from ...facts.verdicts import DOUBTFUL_MARGIN
from ...io.rotation import upright
from ...planning.goals import Literal
from ...verify.methods import parse_method
from ...verify.questions import PHRASES, Question
from ...verify.verifier import requests_needed
from ..replay.player import Step
from .outcomes import FAILURE, NOT_KNOWN, SUCCESS


def with_opinion(goal: str, decide: Callable[[], tuple[str, str]], chain: Chain, last: Step) -> tuple[str, str]:
    """Where the objects were found, the verdicts enter the facts. Otherwise there is only the bare picture to ask
    about, and an answer that no object bears out is noted, or taken only with `overrule`.
    """
    assert chain.verifier and last.rgb is not None
    answer, is_open = chain.knowledge.inquiry.goal(goal), decide()[0] == NOT_KNOWN
    chain.verifier.settle([f.triple for f in answer.facts if is_open or abs(f.confidence - 0.5) <= 2 * DOUBTFUL_MARGIN])
    outcome, reason = decide()
    literals = chain.knowledge.inquiry.literals(goal)
    if outcome != NOT_KNOWN or any(literal.predicate not in PHRASES for literal in literals):
        return outcome, reason
    rgb, method = (
        upright(last.rgb, np.zeros((0, 4)), last.scene.rotation)[0],
        parse_method(chain.config.verifier.method),
    )
    opinions = []
    for literal in literals:
        said = chain.verifier.verifier.verify(Question(rgb, _question(literal), literal.predicate), method)
        chain.verifier.count(said, requests_needed(method, literal.predicate))
        if said.verdict == "unverified":
            return outcome, reason
        opinions.append(said.answer != literal.is_denied)
    opinion = SUCCESS if all(opinions) else FAILURE
    return opinion if chain.config.facts.overrule else outcome, f"{reason}. The verifier takes it for a {opinion}"


def _question(literal: Literal) -> str:
    subject, other = plain_words(literal.subject), plain_words(literal.object)
    return f"Is {'every' if literal.every else 'the'} {subject} {PHRASES[literal.predicate]} the {other}?"
