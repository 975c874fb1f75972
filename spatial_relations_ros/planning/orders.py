"""Tasks as people order them, such as `put the cup on the plate`, reworded as the state that they end in."""

import re
from collections.abc import Collection
from functools import partial

_TAKE = r"(?:pick and place|pick up|pick|pickup|grasp|grab|take|lift|get|fetch)"
_PUT = r"(?:put|place|drop|set|stack|insert|move|bring|carry|throw|lay|leave|return|transfer)"
_WHERE = r"(?:on|in|to|next to|left of|right of|in front of|behind|under|above)"
_SYNONYMS = {
    r"(?:on|at) (?:the )?top of|on to|onto|upon|atop": "on",
    r"inside of|inside|in to|into|within": "in",
    r"(?:to|on|at) the (left|right)(?: side)? of": r"\1 of",
    r"near to|near|beside|close to": "next to",
    r"underneath|beneath|below": "under",
}
# What these order does not end with one thing on or in another. The second kind may also begin a label.
OTHER_VERBS = "pour|wipe|fold|unfold|rotate|sweep|unplug|tidy|arrange|remove|unstack|push|pull"
MAYBE_VERBS = "open|close|shut|press|flip|hang|sort|slide|stir|scoop|hold|do|make|point|touch|reach|clean|turn"
_HOW = r" (?:with|using) (?:the |your )?(?:left |right |robot |both )?(?:arm|gripper|hand)s?\b"


def plain_prepositions(text: str, predicates: Collection[str]) -> str:
    """A user's own predicate, such as `inside`, keeps its meaning."""
    for pattern, ours in _SYNONYMS.items():
        reword = partial(
            lambda ours, found: found[0] if found[0].replace(" ", "_") in predicates else found.expand(ours), ours
        )
        text = re.sub(rf"(?<= )(?:{pattern})(?= )", reword, text)
    return text


def as_state(text: str) -> str:
    """`text` is in lower case, with plain prepositions. What is no order stays as it is."""
    text = re.sub(r"^please |,? please$", "", re.sub(_HOW, "", text))
    if not re.match(rf"(?:{_TAKE}|{_PUT}) (?!of |is |are |mat\b|{_WHERE} )", text):
        return text
    states, thing = list[str](), ""
    for step in re.split(rf"(?:[,;.] |,? and |,? then )+(?:then )?(?=(?:{_TAKE}|{_PUT}) )(?<!^pick and )", text):
        step = re.sub(r" (?:up|down|back|away)(?= |$)(?! of)", "", step)
        if put := re.fullmatch(rf"(?:{_PUT}|pick and place) (?:(.+?) )??(?:from .+? )?({_WHERE}) (.+)", step):
            subject, where = thing if put[1] in (None, "it", "them") else put[1], put[2]
            states = [state for state in states if state != f"{thing} held"]
            states.append(f"{subject} {'on or in' if where == 'to' else where} {put[3]}")
        elif take := re.fullmatch(rf"{_TAKE} (?!and )(.+?)(?: (?:from|out of|off of|off|on|in) .+)?", step):
            thing = take[1]
            states.append(f"{thing} held")
        else:
            return text
    return ", ".join(states)
