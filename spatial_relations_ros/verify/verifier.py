"""From a question to a verdict."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.files import read_text
from ..core.names import plain_words
from ..facts.model import CONFIRMED, REJECTED, UNVERIFIED
from .client import Client, Reply, ServerError
from .methods import Method
from .pictures import close_up, picture
from .prompts import AXES, DEFAULT_TEMPLATE, DETAILS, build_prompt, check_template
from .questions import MARKS, PHRASES, Question
from .replies import DECIDED_BY, NEEDS, Reading, contradiction, read_reply, visible_text
from .settings import ClientSettings

_CHOICE_TOKENS = 48


@dataclass(frozen=True)
class Outcome:
    verdict: str
    reason: str
    reply: str = ""
    answer: bool | None = None  # the yes or no alone, whatever the constraints say
    prompt_tokens: int = 0
    completion_tokens: int = 0
    retries: int = 0  # of the requests that got a reply in the end
    server_failed: bool = False
    label: str = ""  # that the model chose in place of the object's own


def requests_needed(method: Method, predicate: str) -> int:
    if method.name != "stepwise":
        return 1
    return 1 + len(method.direct) * (predicate in DECIDED_BY | NEEDS) + (predicate in DETAILS)


class Verifier:
    def __init__(self, settings: ClientSettings, cache: Path | None = None):
        self.client = Client(settings, cache)
        self.image_size = settings.image_size
        self._template = (
            check_template(read_text(Path(settings.template).expanduser())) if settings.template else DEFAULT_TEMPLATE
        )

    def picture_of(self, question: Question) -> np.ndarray:
        return picture(close_up(question), self.image_size)[0]

    def verify(self, question: Question, method: Method) -> Outcome:
        rgb, scale = picture(question := close_up(question), self.image_size)
        replies: list[Reply] = []
        try:
            if method.name == "stepwise":
                reading, text = self._step_by_step(rgb, question, method, replies)
            else:
                replies.append(self.client.ask(rgb, build_prompt(method, question, self._template, scale)))
                text = replies[0].text
                reading = Reading() if replies[0].problem else read_reply(text, question.predicate)
        except ServerError as error:
            return Outcome(UNVERIFIED, str(error), "", None, *costs_of(replies), server_failed=True)
        if reading.cannot_tell:
            verdict, reason = UNVERIFIED, "the model cannot see enough to tell"
        elif reading.answer is None:
            verdict, reason = (
                UNVERIFIED,
                replies[-1].problem or "the reply has no clear line `Answer: yes` or `Answer: no`",
            )
        elif broken := contradiction(reading, question.predicate):
            verdict, reason = UNVERIFIED, f"the reply contradicts itself: {broken}"
        else:
            verdict = CONFIRMED if reading.answer else REJECTED
            reason = reading.reasoning[:500] or f"the model answered {'yes' if reading.answer else 'no'}"
            if (method.direct or method.transitive) and method.name != "stepwise" and not reading.signs:
                reason += " (the reply's relations could not be read, so it was not checked against them)"
        return Outcome(verdict, reason, text, reading.answer, *costs_of(replies))

    def _step_by_step(
        self, rgb: np.ndarray, question: Question, method: Method, replies: list[Reply]
    ) -> tuple[Reading, str]:
        """One short forced choice for each relation that bears on the question, for models that follow no format."""
        transcript = []

        def choose(prompt: str, options: tuple[str, str]) -> int | None:
            replies.append(self.client.ask(rgb, prompt, _CHOICE_TOKENS))
            transcript.append(f"{prompt}\n> {replies[-1].text}")
            said = [
                n for n, word in enumerate(options) if re.search(rf"\b{word}\b", visible_text(replies[-1].text), re.I)
            ]
            return said[0] if len(said) == 1 and not replies[-1].problem else None

        def yes_or_no(prompt: str) -> bool | None:
            choice = choose(f"{prompt} Answer yes or no.", ("no", "yes"))
            return None if choice is None else bool(choice)

        reading, predicate, asked = Reading(), question.predicate, question.text
        if question.marked:
            name = {
                letter: f"the {plain_words(item.label)} in the {MARKS[letter][0]} box"
                for letter, item in question.marked.items()
            }
            if predicate in DECIDED_BY | NEEDS:
                axis = (DECIDED_BY | NEEDS)[predicate][0]
                low, _, high = AXES[axis]
                words = tuple(phrase.removeprefix("in ").removesuffix(" of") for phrase in (low, high))
                for a, b in map(tuple, method.direct):
                    choice = choose(
                        f"Is {name[a]} {low} or {high} {name[b]}? Answer {words[0]} or {words[1]}.",
                        (words[0], words[1]),
                    )
                    if choice is not None:
                        reading.signs[a + b, axis] = 2 * choice - 1
            if predicate in DETAILS:
                reading.detail = yes_or_no(re.sub(r"\b[AB]\b", lambda letter: name[letter[0]], DETAILS[predicate][1]))
            asked = f"Is {name['A']} {PHRASES[predicate]} {name['B']}?"
        reading.answer = yes_or_no(asked)
        return reading, "\n".join(transcript)


def costs_of(replies: list[Reply]) -> tuple[int, int, int]:
    return (
        sum(reply.prompt_tokens for reply in replies),
        sum(reply.completion_tokens for reply in replies),
        sum(reply.retries for reply in replies),
    )
