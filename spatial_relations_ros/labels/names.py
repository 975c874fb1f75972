"""The names that planners use. A name is an alias of an object's id, and is never given to another object."""

from collections import Counter
from collections.abc import Collection, Mapping

from ..core.names import plain_label, safe_stem

_MAX_STEMS = 4096


class Names:
    def __init__(self, prefix: str, numbers: Mapping[str, int]):
        self.numbers = Counter(numbers)  # The last number that each stem was given.
        self._prefix = f"{safe_stem(prefix)}_" if prefix else ""

    def new(self, label: str, reserved: Collection[str] = ()) -> str:
        stem = safe_stem(label)
        if stem not in self.numbers and len(self.numbers) >= _MAX_STEMS:
            stem = "object"
        self.numbers[stem] += 1
        name = f"{self._prefix}{stem}_{self.numbers[stem]}"
        return self.new(label, reserved) if name in reserved else name


def own_name(labels: Mapping[str, str], label: str, taken: Collection[str]) -> str:
    """The first free one of the user's names for this label. A thing that was shown under such a name gets that."""
    free, plain = [name for name in labels if name not in taken], plain_label(label)
    shown = [name for name in free if plain_label(name) == plain]
    return next(iter([name for name in free if plain_label(labels[name]) == plain] + shown), "")
