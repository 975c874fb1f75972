"""Names that every PDDL reader accepts."""

import re
import unicodedata
from functools import lru_cache

SAFE_NAME = re.compile(r"[a-z][a-z0-9_]*")


def safe_stem(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:200].casefold()).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall(r"[a-z0-9]+", letters))[:40].rstrip("_")
    return stem if SAFE_NAME.fullmatch(stem) else f"object_{stem}".rstrip("_")


@lru_cache(1024)
def plain_label(label: str) -> str:
    """Equal for labels that differ only in case, spacing or the form of their letters, in any script."""
    return " ".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", label).casefold())).strip()


def plain_words(label: str) -> str:
    """A label may be anything, so only a few plain words of it reach a prompt or a comment."""
    kept = (letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in label[:200])
    return " ".join("".join(kept).split()[:4])[:40] or "object"
