"""Prompts with the structure of constraint-aware prompting: instructions, an output format, and the question."""

from string import Template

from ..core.errors import InputError
from ..core.names import plain_words
from ..core.predicates import DEFINITIONS
from .methods import REFERENCES, Method
from .questions import MARKS, PHRASES, Question

# For each axis: the words for lower, equal and higher.
AXES = {
    "horizontal": ("left of", "aligned with", "right of"),
    "vertical": ("below", "level with", "above"),
    "depth": ("in front of", "as far as", "behind"),
}
# The three axes can only rule these predicates out, so one more thing is asked.
DETAILS = {
    "on": ("Contact", "Do A and B touch?"),
    "above": ("Contact", "Do A and B touch?"),
    "in": ("Enclosed", "Is at least half of A inside B?"),
    "next_to": ("Close", "Is the gap between A and B smaller than the smaller of the two?"),
}
ANSWER_RULE = "End with a last line that reads `Answer: yes` or `Answer: no`."
_MAY_DECLINE = " If you cannot see a boxed object, end with `Answer: unknown`."
DEFAULT_TEMPLATE = "$instructions\n\n$format\n\n$question"


def check_template(template: str) -> str:
    try:
        filled = Template(template).substitute(instructions="", format="", question="\0")
    except (KeyError, ValueError) as error:
        raise InputError(f"a prompt template may use only $instructions, $format and $question, not {error}") from error
    if "\0" not in filled:
        raise InputError("a prompt template must contain $question")
    return template


def _stated_pairs(method: Method) -> tuple[str, ...]:
    return (("AC", "BC") if method.transitive else ()) + method.direct


def build_prompt(method: Method, question: Question, template: str = DEFAULT_TEMPLATE, scale: float = 1.0) -> str:
    pairs = _stated_pairs(method)
    context = [describe_marks(question)] if question.marked else []
    if method.name == "definitions":
        context = [_definitions(question, scale), *context]
    elif pairs and question.marked:
        context.append(f'Here "A is {PHRASES[question.predicate]} B" means that A {_meaning(question.predicate)}.')
    steps = _steps(method, question, pairs) if pairs else []
    instructions = "\n".join([*context, *(f"{number}. {step}" for number, step in enumerate(steps, 1))])
    layout = (
        "\n".join(["Reply in exactly these lines:", *_lines(method, question, pairs), ""])
        if pairs and method.structure
        else ""
    )
    filled = Template(template).substitute(
        instructions=instructions,
        format=layout + ANSWER_RULE + _MAY_DECLINE * bool(question.marked),
        question=f"Question: {question.text}",
    )
    return filled.strip() if "Answer:" in filled else f"{filled.strip()}\n{ANSWER_RULE}"


def describe_marks(question: Question) -> str:
    return " ".join(
        f'{letter} is the "{plain_words(item.label)}" in the {MARKS[letter][0]} box.'
        for letter, item in question.marked.items()
    )


def _meaning(predicate: str) -> str:
    return " ".join(
        "B" + word[2:] if word.rstrip(",;") == "it" else word for word in DEFINITIONS[predicate].split()
    ).replace(" its ", " B's ")


def _definitions(question: Question, scale: float) -> str:
    lines = ["Use these meanings:", *(f"- A is {PHRASES[name]} B: A {_meaning(name)}." for name in DEFINITIONS)]
    for letter, item in question.marked.items():
        x0, y0, x1, y1 = (round(value * scale) for value in item.box)
        lines.append(f"The box of {letter} runs from pixel ({x0}, {y0}) to ({x1}, {y1}).")
    return "\n".join(lines)


def _steps(method: Method, question: Question, pairs: tuple[str, ...]) -> list[str]:
    steps = [] if question.marked else ["Call the first object that the question mentions A, and the second B."]
    if method.transitive and "C" not in question.marked:
        steps.append(
            f"From the other objects in the image, take {REFERENCES[method.reference or 'random']}, and call it C."
        )
    order = ", then ".join(f"{first} relative to {second}" for first, second in map(tuple, pairs))
    # A camera that looks down shows what is further away as higher up, and `on` is checked against real height.
    axes = "horizontally, vertically and in depth as the camera sees it"
    if question.marked:
        axes = "horizontally and in depth as the camera sees it, and vertically by real height above the ground"
    steps.append(f"Say where each object is, {axes}: {order}.")
    if question.marked and question.predicate in DETAILS:
        steps.append(DETAILS[question.predicate][1])
    steps.append(
        "Reason step by step from those relations, and then answer."
        if method.reasoning
        else "Answer from those relations."
    )
    return steps


def _lines(method: Method, question: Question, pairs: tuple[str, ...]) -> list[str]:
    lines = [
        f"Object {letter}: <name>" for letter in ("ABC" if method.transitive else "AB") if letter not in question.marked
    ]
    lines += [
        f"{axis.capitalize()}: {a} is <{' | '.join(words)}> {b}"
        for a, b in map(tuple, pairs)
        for axis, words in AXES.items()
    ]
    if question.marked and question.predicate in DETAILS:
        lines.append(f"{DETAILS[question.predicate][0]}: <yes | no>")
    return [*lines, "Reasoning: <your steps>"] if method.reasoning else lines
