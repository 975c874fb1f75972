"""Self-contained HTML reports. Everything that is not our own markup passes through `escape`."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.files import replacing
from .tables import Table, cell_text

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1040px; margin: 2em auto; padding: 0 1em; color: #1c2128; }
h1, h2 { font-weight: 600; overflow-wrap: anywhere; } h2 { margin-top: 1.8em; } p { color: #444c56; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { padding: .25em .8em; border-bottom: 1px solid #d0d7de; text-align: right; font-variant-numeric: tabular-nums; }
th:first-child, td:first-child { text-align: left; } img { max-width: 100%; }
figure { display: inline-block; width: 500px; margin: 0 12px 16px 0; vertical-align: top; overflow-wrap: anywhere; }
figcaption { white-space: pre-line; font-size: 13px; }
"""


def jpeg_of(rgb: np.ndarray, longest: int = 800) -> bytes:
    factor = min(1, longest / max(rgb.shape[:2]))
    small = cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small[..., ::-1])[1].tobytes()


def new_figure(width: float, height: float) -> Any:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["text.parse_math"] = False  # a label with dollar signs is still just text
    return Figure((width, height), layout="constrained")


class Report:
    def __init__(self, title: str):
        self._title = title
        self._parts = [f"<h1>{escape(title)}</h1>"]

    def section(self, heading: str, text: str = "") -> None:
        self._parts.append(f"<h2>{escape(heading)}</h2>" + (f"<p>{escape(text)}</p>" if text else ""))

    def table(self, table: Table) -> None:
        def row(tag: str, cells: Iterable[Any]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell_text(cell))}</{tag}>" for cell in cells) + "</tr>"

        self.section(table.title, table.note)
        self._parts.append(
            f"<table>{row('th', table.header)}{''.join(row('td', cells) for cells in table.rows)}</table>"
        )

    def plot(self, figure: Any, description: str) -> None:
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=100, metadata={"Software": None})
        self._parts.append(f"<p>{_image(png.getvalue(), 'png', description)}</p>")

    def pictures(self, captioned: Sequence[tuple[bytes, str]]) -> None:
        self._parts += [
            f"<figure>{_image(jpeg, 'jpeg', text)}<figcaption>{escape(text)}</figcaption></figure>"
            for jpeg, text in captioned
        ]

    def write(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_text(page_head(self._title) + "\n".join(self._parts), "utf-8")


def page_head(title: str, more_style: str = "") -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    return f'<!doctype html><html lang="en">{head}<title>{escape(title)}</title><style>{_STYLE}{more_style}</style>\n'


def _image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'
