"""The verifier's word on a goal that ends unknown or doubtful."""

from dataclasses import replace

import numpy as np

from ...core.names import plain_words
from ...facts.verdicts import DOUBTFUL_MARGIN
from ...hindsight.passes import Hindsight
from ...hindsight.verdicts import FAILURE, NOT_KNOWN, SUCCESS, Verdict
from ...io.rotation import upright
from ...planning.goals import Literal
from ...verify.methods import parse_method
from ...verify.questions import PHRASES, Question
from ...verify.verifier import requests_needed


def with_opinion(goal: str, verdict: Verdict, hindsight: Hindsight) -> Verdict:
    """Where the objects were found, the verdicts enter the facts. Otherwise there is only the bare picture to ask
    about, and an answer that no object bears out is noted, or taken only with `overrule`.
    """
    chain, is_open = hindsight.chain, verdict.outcome == NOT_KNOWN
    assert chain.verifier
    facts = hindsight.answer(goal).facts
    chain.verifier.settle([f.triple for f in facts if is_open or abs(f.confidence - 0.5) <= 2 * DOUBTFUL_MARGIN])
    verdict, literals = hindsight.verdict(goal), hindsight.literals[goal]
    if verdict.outcome != NOT_KNOWN or not literals or any(each.predicate not in PHRASES for each in literals):
        return verdict
    rgb = upright(hindsight.recording.last_frames[-1].rgb, np.zeros((0, 4)), chain.config.relations.rotation)[0]
    method, opinions = parse_method(chain.config.verifier.method), []
    for literal in literals:
        said = chain.verifier.verifier.verify(Question(rgb, _question(literal), literal.predicate), method)
        chain.verifier.count(said, requests_needed(method, literal.predicate))
        if said.verdict == "unverified":
            return verdict
        opinions.append(said.answer != literal.is_denied)
    opinion = SUCCESS if all(opinions) else FAILURE
    verdict = replace(verdict, reason=f"{verdict.reason}. The verifier takes it for a {opinion}")
    return hindsight.timed(goal, replace(verdict, outcome=opinion)) if chain.config.facts.overrule else verdict


def _question(literal: Literal) -> str:
    claims = (
        f"{'every' if o.every else 'the'} {plain_words(o.subject)} {PHRASES[o.predicate]} the {plain_words(o.object)}"
        for o in literal.options
        if o.predicate in PHRASES
    )
    return f"Is {' or '.join(claims)}?"
