"""Names that every PDDL reader accepts."""

import re
import unicodedata

SAFE_NAME = re.compile(r"[a-z][a-z0-9_]*")


def safe_stem(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:200].casefold()).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall(r"[a-z0-9]+", letters))[:40].rstrip("_")
    return stem if SAFE_NAME.fullmatch(stem) else f"object_{stem}".rstrip("_")
