"""English plurals, as far as goals need them."""

import re
from collections.abc import Collection

from ..core.names import plain_label

_IRREGULAR = {"people": "person", "men": "man", "women": "woman", "children": "child", "mice": "mouse", "feet": "foot"}
_ONE_THING = ("scissors", "pliers", "tongs", "tweezers", "glasses", "goggles", "headphones", "pants", "lens", "canvas")
# The first of these that fits gives the likeliest singular, and each gives a possible one.
_ENDINGS = (
    (r"(cook|brown|smooth|vegg|hood|^t|^p|^d)ies$", r"\1ie"),
    (r"ies$", "y"),
    (r"(kni|wi)ves$", r"\1fe"),
    (r"(shel|hal|lea|loa|scar|wol|cal)ves$", r"\1f"),
    (r"(ch|sh|x|ss|[a-z]to|go|bus)es$", r"\1"),
    (r"(?<![su])s$", ""),
)


def singular(words: str, labels: Collection[str] = ()) -> str:
    """`red cups` as `red cup`, and `cans of soda` as `can of soda`. A known label stays as it is."""
    known, plain = set(map(plain_label, labels)), plain_label(words)
    front, noun, rest = re.fullmatch(r"(.*?)(\S*)((?: of .*| with .*)?)", plain).groups()  # type: ignore[union-attr]
    forms = (
        [_IRREGULAR[noun]] if noun in _IRREGULAR else [re.sub(a, b, noun) for a, b in _ENDINGS if re.search(a, noun)]
    )
    forms = [front + form + rest for form in forms if form]
    if plain in known or not forms:
        return words
    return next((form for form in forms if form in known), words if noun in _ONE_THING else forms[0])
