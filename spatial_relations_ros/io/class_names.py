"""Files that name a detector's numeric classes."""

import csv
import re
from pathlib import Path

from ..core.errors import InputError
from ..core.files import read_json, read_text, read_yaml_value

_KEYS = ("names", "classes", "class_names", "labels", "id2label", "categories", "mappings")
_NUMBERED = re.compile(r"(\d+)(?:\s*[:=.)]\s*|\s+)(?=\S)(.*?),?")
_HEADING = re.compile(r"((class|category|object|label|display)[ _-]?)?(name|label|class|category)(e?s)?|categories")
_TITLE = re.compile(r"\b(classes|labels|names|categories|dataset|detector|model|export|list|table \d|v\d)\b|:$")
_FORMS = (
    "give one name a line, lines of `0 person`, CSV with a number and a name, "
    "or a list or `number: name` entries in YAML or JSON"
)


def read_class_names(path: Path) -> dict[str, str]:
    """By the class's number, as text."""
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml", ".json"):
        pairs = _from_data(read_json(path) if suffix == ".json" else read_yaml_value(path))
    else:
        lines = [line.strip() for line in read_text(path).splitlines()]
        pairs = _from_table(lines) if suffix in (".csv", ".tsv") else _from_lines(lines)
    if not pairs or not all(str(number).isdecimal() and isinstance(name, str | int) for number, name in pairs):
        raise InputError(f"{path} holds no class names that can be read; {_FORMS}")
    names = {str(int(str(number))): str(name).strip() for number, name in pairs}
    if len(names) < len(pairs):
        raise InputError(f"{path} gives a class number twice")
    return {number: name for number, name in names.items() if name}


def _from_data(content: object) -> list[tuple[object, object]]:
    while isinstance(content, dict) and (key := next((key for key in _KEYS if key in content), None)):
        content = content[key]
    if isinstance(content, list):
        return [
            (item.get("id"), item.get("name")) if isinstance(item, dict) else (n, item)
            for n, item in enumerate(content)
        ]
    if not isinstance(content, dict):
        return []
    is_reversed = not any(str(key).isdecimal() for key in content)
    return [(value, key) if is_reversed else (key, value) for key, value in content.items()]


def _from_lines(lines: list[str]) -> list[tuple[object, object]]:
    lines = [line for line in lines if not line.startswith("#")]
    numbered = [
        _NUMBERED.fullmatch(line.replace(",", " ", 1) if re.match(r"\d+,", line) else line) for line in lines if line
    ]
    if all(numbered):
        return [(found[1], found[2].strip("\"' ")) for found in numbered if found]
    # Half numbered, or some other format, such as a label map of TensorFlow.
    if 2 * sum(map(bool, numbered)) > len(numbered) or any(line.endswith(("{", "[", "}", "]")) for line in lines):
        return []
    return list(enumerate(lines))


def _without_heading(names: list[str]) -> list[str]:
    """With no numbers, a row too many or too few shifts every label, so a doubtful first row is refused."""
    headings = [n for n, name in enumerate(names[:3]) if _HEADING.fullmatch(name.lower())]
    first = names[0].lower() if names else ""
    if first == "label" or (not headings and _TITLE.search(first)) or (headings[:1] not in ([], [0])):
        raise InputError(
            f"the first rows of the class names ({', '.join(names[:2])}) may be a heading or classes; "
            "add a column with each class's number, or list only the classes in a .txt file"
        )
    return names[1:] if headings else names


def _from_table(lines: list[str]) -> list[tuple[object, object]]:
    delimiter = max(",;\t", key="".join(lines).count)
    table = [
        [" ".join(cell.split()) for cell in row] for row in csv.reader(map("{}\n".format, lines), delimiter=delimiter)
    ]
    rows = [cells for row in table if (cells := [cell for cell in row if cell])]  # spreadsheets pad with empty cells
    if all(len(row) == 1 for row in rows):
        names = [row[0] for row in rows]
        if names and names[-1].isdecimal() and all(map(str.isdecimal, names[1:])):
            return []  # only numbers, perhaps under a heading
        return list(enumerate(_without_heading(names)))
    while rows and not any(cell.isdecimal() for cell in rows[0]):
        rows = rows[1:]
    rows = [row for row in rows if not (len(row) == 1 and row[0].isdecimal())]  # a number that is not in use
    if any(len(row) != 2 for row in rows):
        return []
    return [(row[0], row[1]) if row[0].isdecimal() else (row[1], row[0]) for row in rows]
