"""Folders written by the SGDET-Annotate labelling tool."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...apps.scoring.examples import Dataset, example_of, labels_of, naming_entry
from ...core.errors import InputError
from ...core.files import read_json
from ...core.predicates import PREDICATES, meanings_of
from ...core.records import Record
from ...core.scene import Relation, SceneObject
from ...io.photos import photo_size

NAMES_FILE = "relationships.json"
_STRETCHES = 5  # a lone folder is one recording; it is split into this many runs of consecutive frames


def read_sgdet(folders: Sequence[Path], complete: Sequence[str] = ()) -> Dataset:
    examples, ignored = [], Counter[str]()
    for folder in folders:
        with naming_entry(str(folder)):
            classes, predicates = (
                {number: name for name, number in read_json(folder / file).items()}
                for file in ("labels.json", NAMES_FILE)
            )
        meaning = {name: "under" if name == "under" else meanings_of([name])[0] for name in predicates.values()}
        files = [
            file for file in sorted(folder.glob("*.json")) if file.stem not in ("labels", "relationships", "attributes")
        ]
        for number, file in enumerate(files):
            with naming_entry(str(file)):
                content = read_json(file)
                image = next(
                    (
                        path
                        for path in sorted(folder.glob(f"{file.stem}.*"))
                        if path.suffix.lower() in (".jpg", ".jpeg", ".png")
                    ),
                    None,
                )
                if image is None:
                    raise InputError(f"there is no {file.stem}.jpg or .png beside it")
                size = photo_size(image)
                centres, sizes = np.hsplit(np.reshape(content["boxes_1024"], (-1, 4)) * max(size) / 1024, 2)
                boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).tolist()
                objects = tuple(
                    SceneObject(str(i), classes[label], tuple(box))
                    for i, (label, box) in enumerate(zip(content["labels"], boxes, strict=True))
                )
                stated = [
                    (objects[s].id, predicates[p], objects[o].id)
                    for (s, o), p in zip(content["relationships"], content["predicates"], strict=True)
                ]
                ignored.update(name for _, name, _ in stated if not meaning[name])
                true = {(s, meaning[name], o) for s, name, o in stated if meaning[name] and s != o}
                # `a under b` says that b is on or above a, so neither may be taken as false.
                open_ = {(o, name, s) for s, said, o in true if said == "under" for name in ("on", "above")} - true
                relations = (
                    *(Relation(*triple) for triple in true),
                    *(Relation(*triple, holds=None) for triple in open_),
                )
                record = Record(objects, relations, tuple(complete))
                sequence = str(folder) if len(folders) > 1 else f"{folder.name}#{number * _STRETCHES // len(files)}"
                examples.append(example_of(record, image, size, labels_of(record, PREDICATES, PREDICATES), sequence))
    if ignored:
        logging.getLogger(__name__).warning(
            "Left out labels that are none of our predicates: %s", ", ".join(f"{n} ({c})" for n, c in ignored.items())
        )
    return Dataset(PREDICATES, PREDICATES, examples)
