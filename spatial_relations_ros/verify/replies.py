"""Reading a reply, and holding it to the constraints that the prompt could only ask for."""

import re
from dataclasses import dataclass, field

from .prompts import DETAILS

_SIGNS = {
    "horizontal": {-1: r"left", 1: r"right", 0: r"aligned|in line|same|level"},
    "vertical": {-1: r"below|under|beneath|lower", 1: r"above|over|on top|higher", 0: r"level|same|aligned"},
    "depth": {-1: r"front|nearer|closer", 1: r"behind|further|farther", 0: r"as far|same|level|aligned"},
}
# The side on which A must lie. The camera-relative predicates also follow from it; the others only need it.
DECIDED_BY = {
    "left_of": ("horizontal", -1),
    "right_of": ("horizontal", 1),
    "in_front_of": ("depth", -1),
    "behind": ("depth", 1),
}
NEEDS = {"on": ("vertical", 1), "above": ("vertical", 1), "under": ("vertical", -1)}
_YES_OR_NO = r"(yes|no)\b(?![ \t]*(?:or\b|[/|]|idea|clue|way\b|answer))"
_STATEMENT = re.compile(r"\b([ABC]) is (.+?) (?:[Oo]bject )?([ABC])\b")
_TABLE_ROW = re.compile(r"\W*([ABC])\b[^|ABC]*\|?\s*([ABC])\s*\|(.*)")
_AXIS = re.compile(r"[\W\d]*(horizontal|vertical|depth)", re.I)
_NO_CLAIM = re.compile(r"\b(not|neither|slightly|barely|marginally|a (little|bit)|almost|roughly)\b", re.I)


@dataclass
class Reading:
    answer: bool | None = None
    signs: dict[tuple[str, str], int] = field(default_factory=dict)  # by pair and axis
    detail: bool | None = None
    reasoning: str = ""
    cannot_tell: bool = False


def visible_text(reply: str) -> str:
    """Without the model's private thinking, its Markdown emphasis, and the markers that it sets around an answer."""
    text = reply.rpartition("</think>")[2].partition("<think>")[0]
    text = re.sub(r"<answer>\s*(?=(yes|no)\W*</answer>)", "\nAnswer: ", text, flags=re.I)
    text = re.sub(r"\$?\\boxed\{(?:\\text\{)?(\w+)\}+\$?", r"\1", text)
    return re.sub(r"<\|[\w ]+\|>|</?answer>|[*_`]", "", text).strip()


def read_reply(reply: str, predicate: str = "") -> Reading:
    text = visible_text(reply)
    reading = Reading(_field(text, r"(?:final )?answer"))
    if bare := re.fullmatch(r"(yes|no)[.!]?", text, re.I):
        reading.answer = bare[1].lower() == "yes"
    reading.cannot_tell = bool(re.search(r"answer:\W*(unknown|unsure|unclear|cannot)\W*$", text, re.I))
    for line in re.sub(r" ?\([^()\n]*\)", "", re.split(r"reasoning\W*[:\n]", text, flags=re.I)[0]).splitlines():
        reading.signs |= _signs_in(line)
    if predicate in DETAILS:
        reading.detail = _field(text, DETAILS[predicate][0])
    if found := re.search(r"reasoning:(.*?)(?:answer:|\Z)", text, re.I | re.S):
        reading.reasoning = " ".join(found[1].split())
    return reading


def _signs_in(line: str) -> dict[tuple[str, str], int]:
    """Of a sentence, or of a table's row. A hedged side is none, as the definitions ask for a clear one."""
    statements, named, signs = _STATEMENT.findall(line), _AXIS.match(line), {}
    if not statements and (row := _TABLE_ROW.match(line)):
        statements = [(row[1], cell, row[2]) for cell in row[3].split("|")]
    for first, phrase, second in statements:
        for axis in [named[1].lower()] if named else _SIGNS:
            # Words such as `level` fit any axis, so they count only where the line names one.
            said = [s for s, words in _SIGNS[axis].items() if (s or named) and re.search(words, phrase, re.I)]
            if len(said) == 1 and not _NO_CLAIM.search(phrase):
                signs[first + second, axis] = said[0]
    return signs


def _field(text: str, name: str) -> bool | None:
    """A field at the start of a line outranks a mention inside a sentence. Two different values are no value."""
    for start in (r"^[ \t#>\d.-]*", r"\b"):
        values = {
            value.lower() for value in re.findall(rf"{start}{name}[ \t]*:[\s\"'<\[]*{_YES_OR_NO}", text, re.I | re.M)
        }
        if values:
            return values == {"yes"} if len(values) == 1 else None
    return None


def contradiction(reading: Reading, predicate: str = "") -> str:
    """Empty if the reply agrees with itself."""
    direct: dict[str, int] = {}
    for axis in _SIGNS:
        ab, ba, ac, bc = (reading.signs.get((pair, axis)) for pair in ("AB", "BA", "AC", "BC"))
        if ab is not None and ba is not None and ab != -ba:
            return f"its {axis} relation of B to A is not the converse of A to B"
        stated = ab if ab is not None else -ba if ba is not None else None
        through_c = ac if ac and bc == -ac else None
        if through_c is not None and stated not in (None, through_c):
            return f"its {axis} relations to C contradict that of A to B"
        if (known := stated if stated is not None else through_c) is not None:
            direct[axis] = known

    axis, side = (DECIDED_BY | NEEDS).get(predicate, ("", 0))
    if axis in direct and reading.answer is not None:
        if predicate in DECIDED_BY and reading.answer != (direct[axis] == side):
            return f"its answer contradicts the {axis} relation that it stated"
        if reading.answer and direct[axis] == -side:
            return f"its answer contradicts the {axis} relation that it stated"
    if reading.detail is not None and reading.answer is not None:
        needed = predicate != "above"
        if (reading.answer and reading.detail != needed) or (predicate == "in" and reading.answer != reading.detail):
            return f"its answer contradicts its own line `{DETAILS[predicate][0]}`"
    return ""
