"""Asking what an object is, and whether it is held.

Each is a choice that is asked twice, with the options in opposite orders. A model that guesses, or that always takes
the first option, then contradicts itself and changes nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.names import plain_words
from ..core.scene import SceneObject
from ..facts.model import CONFIRMED, REJECTED, UNVERIFIED
from .client import Reply, ServerError
from .questions import MARKS, Question
from .replies import visible_text
from .verifier import Outcome, Verifier, costs_of

NONE_OF_THESE = "none of these"
HELD_OPTIONS = ("held by a gripper or a hand", "resting on or in something", "falling or flying", "not to be seen")
_MOST_LABELS, _REPLY_TOKENS = 8, 48


def ask_label(verifier: Verifier, rgb: np.ndarray, item: SceneObject, labels: Sequence[str]) -> Outcome:
    own = plain_words(item.label)
    others = [label for label in dict.fromkeys(map(plain_words, labels)) if label != own][: _MOST_LABELS - 1]
    options = [*sorted([own, *others]), NONE_OF_THESE]
    outcome, choice = _choose(verifier, rgb, item, f"What is the thing in the {MARKS['A'][0]} box?", options, own)
    return replace(outcome, label=next((label for label in labels if plain_words(label) == choice != own), ""))


def ask_held(verifier: Verifier, rgb: np.ndarray, item: SceneObject) -> Outcome:
    text = f'Which describes the "{plain_words(item.label)}" in the {MARKS["A"][0]} box?'
    return _choose(verifier, rgb, item, text, HELD_OPTIONS, HELD_OPTIONS[0], silent=HELD_OPTIONS[-1])[0]


def _choose(
    verifier: Verifier,
    rgb: np.ndarray,
    item: SceneObject,
    text: str,
    options: Sequence[str],
    confirming: str,
    silent: str = "",
) -> tuple[Outcome, str | None]:
    picture, replies, choices = verifier.picture_of(Question(rgb, text, marked={"A": item})), list[Reply](), set()
    try:
        for order in (options, options[::-1]):
            prompt = "\n".join([text, *(f"- {option}" for option in order), "Answer with the words of one option."])
            replies.append(verifier.client.ask(picture, prompt, _REPLY_TOKENS))
            choices.add(None if replies[-1].problem else _option_in(replies[-1].text, options))
    except ServerError as error:
        return Outcome(UNVERIFIED, str(error), "", None, *costs_of(replies), server_failed=True), None
    transcript, choice = "\n".join(reply.text for reply in replies), choices.pop()
    if choices or choice in (None, silent):
        return Outcome(UNVERIFIED, "the two replies name no single option", transcript, None, *costs_of(replies)), None
    verdict = CONFIRMED if choice == confirming else REJECTED
    return Outcome(verdict, f"the model chose: {choice}", transcript, choice == confirming, *costs_of(replies)), choice


def _option_in(reply: str, options: Sequence[str]) -> str | None:
    named = [option for option in options if re.search(rf"(?<!\w){re.escape(option)}(?!\w)", visible_text(reply), re.I)]
    named = [option for option in named if not any(option != other and option in other for other in named)]
    return named[0] if len(named) == 1 else None
