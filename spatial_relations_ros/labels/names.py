"""The names that planners use. A name is an alias of an object's id, and is never given to another object."""

from collections import Counter
from collections.abc import Mapping

from ..core.names import safe_stem

_MAX_STEMS = 4096


class Names:
    def __init__(self, prefix: str, numbers: Mapping[str, int]):
        self.numbers = Counter(numbers)  # The last number that each stem was given.
        self._prefix = f"{safe_stem(prefix)}_" if prefix else ""

    def new(self, label: str) -> str:
        stem = safe_stem(label)
        if stem not in self.numbers and len(self.numbers) >= _MAX_STEMS:
            stem = "object"
        self.numbers[stem] += 1
        return f"{self._prefix}{stem}_{self.numbers[stem]}"
