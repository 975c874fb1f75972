"""Rewrite the settings tables in docs/ from the dataclasses that declare them."""

import re
from dataclasses import MISSING, fields, is_dataclass
from importlib import import_module
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
_TABLE = re.compile(r"(<!-- settings: ([\w.]+)\.(\w+) -->\n)(?:\|.*\n)*")


def _shown(value: object) -> str:
    if value is MISSING or value is None or is_dataclass(value):
        return ""
    if isinstance(value, tuple):
        return f"`[{', '.join(value)}]`"
    return f"`{str(value).lower() if isinstance(value, bool) else value or repr(value)}`".replace("''", '""')


def table(kind: type) -> str:
    live = any(item.metadata.get("live") for item in fields(kind))
    rows = [["Name", "Default", "Range", *["Live"] * live, "Meaning"], ["---"] * (4 + live)]
    for item in fields(kind):
        about = item.metadata
        limits = ", ".join(map(str, about.get("choices", ()))) or " to ".join(
            f"{v:g}" for v in about.get("bounds") or ()
        )
        rows.append(
            [
                f"`{item.name}`",
                _shown(item.default),
                limits,
                *["yes" * about.get("live", 0)] * live,
                about["description"],
            ]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def updated(text: str) -> str:
    return _TABLE.sub(lambda m: m[1] + table(getattr(import_module(f"spatial_relations_ros.{m[2]}"), m[3])), text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(updated(page.read_text()))
