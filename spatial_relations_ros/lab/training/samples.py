"""From examples to batches. A frozen backbone sees each view once; its features are then read from disk."""

import hashlib
import random
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from ...apps.scoring.examples import Example
from ...core.files import replacing
from ...core.predicates import UNKNOWN
from ...io.photos import read_photo
from ...models.base import Batch, RelationModel
from ...models.runtimes.onnx_export import export_frozen_stage
from ...models.runtimes.onnx_session import Session
from ...models.spec import ModelSpec
from ...models.views import NO_OWNER, PER_OBJECT, Arrays, batch_of, layout, prepare
from .augment import detected, miscut_boxes, noisy_boxes, scrap_boxes, vary_view
from .recipe import Augmentation

Sample = tuple[Arrays, np.ndarray]  # a scene's input, and its (N, N, P) labels
UNCHANGED = Augmentation()


class Samples:
    """The examples of one source, each drawn with fresh augmentation."""

    def __init__(self, spec: ModelSpec, examples: Sequence[Example], augmentation: Augmentation = UNCHANGED):
        self.examples = examples
        self._spec = spec
        self._augmentation = augmentation

    def draw(self, index: int, rng: np.random.Generator) -> Sample:
        arrays, labels = self._view(index, rng)
        kept = detected(arrays["boxes"], self._augmentation.drop, rng)
        arrays |= {name: arrays[name][kept] for name in PER_OBJECT if name in arrays}
        arrays["boxes"] = noisy_boxes(arrays["boxes"], np.ones(4), self._augmentation.box_noise, rng)
        arrays["boxes"] = miscut_boxes(arrays["boxes"], self._augmentation.box_errors, rng)
        if "words" in arrays and (chance := self._augmentation.drop_words):
            arrays["words"] = arrays["words"] * (rng.random() >= chance) * (rng.random(len(kept)) >= chance / 2)
        if "zoom_owners" in arrays:
            renumbered = np.full(len(labels) + 1, NO_OWNER)
            renumbered[kept] = np.arange(len(kept))
            arrays["zoom_owners"] = renumbered[arrays["zoom_owners"]]
        labels = labels[kept][:, kept]
        if self._augmentation.scraps:
            scraps = scrap_boxes(arrays["boxes"], self._augmentation.scraps, rng)
            added = {"boxes": scraps, "valid": np.ones(len(scraps), "f4"), "words": np.zeros(len(scraps), np.int64)}
            arrays |= {name: np.concatenate([arrays[name], added[name]]) for name in PER_OBJECT if name in arrays}
            labels = np.pad(labels, [(0, len(scraps))] * 2 + [(0, 0)], constant_values=UNKNOWN)
        return arrays, labels

    def _view(self, index: int, rng: np.random.Generator) -> Sample:
        example = self.examples[index]
        rgb = read_photo(example.image) if self._spec.backbone and example.image else None
        example, rgb = vary_view(example, rgb, self._augmentation, self._spec.meanings, rng)
        if rgb is None:
            return layout(self._spec, example.width, example.height, example.boxes, example.names), example.labels
        # The windows follow noisy boxes, as they will on a robot; `draw` adds the noise that the model is shown.
        limits = np.array([example.width, example.height] * 2, np.float32)
        arrays = prepare(
            self._spec, rgb, noisy_boxes(example.boxes, limits, self._augmentation.box_noise, rng), example.names
        )
        return arrays | {"boxes": example.boxes / limits}, example.labels


class EncodedSamples(Samples):
    """Samples whose pixels are replaced by the frozen backbone's features."""

    def __init__(
        self, spec: ModelSpec, examples: Sequence[Example], augmentation: Augmentation, views: int, cache: Path
    ):
        super().__init__(spec, examples, augmentation)
        pixel_changes = (augmentation.crop, augmentation.flip, augmentation.colour, augmentation.degrade)
        setup = repr(
            (spec.backbone, spec.preprocessing, spec.meanings, spec.vocabulary, pixel_changes, augmentation.drop_arms)
        )
        keys = [_fingerprint(example, setup) for example in examples]
        self._files = [[cache / f"{key}-{view}.safetensors" for view in range(views)] for key in keys]

    def encode_missing(self, encode: Callable[[Arrays], Arrays]) -> None:
        missing = [(index, file) for index, files in enumerate(self._files) for file in files if not file.exists()]
        random.Random().shuffle(missing)  # so that runs which share the cache also share the work
        for index, file in tqdm(missing, "encoding", unit="view", disable=not missing):
            if not file.exists():
                arrays, labels = super()._view(index, np.random.default_rng(list(file.stem.encode())))
                features = encode(batch_of([arrays]))
                features["tokens"] = features["tokens"][0]
                stored = {name: array for name, array in arrays.items() if name not in ("image", "zoom_images")}
                stored |= {name: array.astype(np.float16) for name, array in features.items()} | {"labels": labels}
                with replacing(file) as scratch:
                    save_file({name: array.copy(order="C") for name, array in stored.items()}, scratch)

    def _view(self, index: int, rng: np.random.Generator) -> Sample:
        arrays = load_file(self._files[index][rng.integers(len(self._files[index]))])
        return arrays, arrays.pop("labels")


class Encoder:
    """Runs a model's frozen stage: on a CPU with int8 products, as the Predictor will, and at twice the speed."""

    def __init__(self, model: RelationModel, stage: torch.nn.Module, device: torch.device):
        self._spec, self._stage, self._device = model.spec, stage, device
        self._session: Session | None = None
        # Two backbones may share a name, as a checkpoint's path is used again, so the cache goes by the weights.
        weights = b"".join(tensor.cpu().numpy().tobytes() for tensor in stage.state_dict().values())
        self.fingerprint = hashlib.sha1(weights).hexdigest()[:12]

    def __call__(self, batch: Arrays) -> Arrays:
        if self._device.type != "cpu":
            with torch.no_grad(), torch.autocast(self._device.type, torch.float16):
                features = self._stage(
                    {name: torch.from_numpy(array).to(self._device) for name, array in batch.items()}
                )
            return {name: tensor.cpu().numpy() for name, tensor in features.items()}
        if self._session is None:
            with tempfile.TemporaryDirectory() as folder:
                export_frozen_stage(self._stage, self._spec, Path(folder) / "stage.onnx")
                self._session = Session(Path(folder) / "stage.onnx", torch.get_num_threads())
        return self._session.run(batch)


def collate(samples: Sequence[Sample], unlabelled: bool = False) -> tuple[Batch, torch.Tensor, torch.Tensor]:
    """The batch, its labelled pairs (or all, with `unlabelled`), and their (pairs, P) labels."""
    pairs, targets = [], []
    for scene, (_, labels) in enumerate(samples):
        known = ~np.eye(len(labels), dtype=bool) if unlabelled else (labels != UNKNOWN).any(-1)
        pairs.append(np.insert(np.argwhere(known), 0, scene, axis=1))
        targets.append(labels[known])
    batch = {name: torch.from_numpy(array) for name, array in batch_of([arrays for arrays, _ in samples]).items()}
    return batch, torch.from_numpy(np.concatenate(pairs)), torch.from_numpy(np.concatenate(targets))


def _fingerprint(example: Example, setup: str) -> str:
    pixels = example.image.read_bytes() if example.image else b""
    return hashlib.sha1(
        pixels + example.boxes.tobytes() + example.labels.tobytes() + repr((example.names, setup)).encode()
    ).hexdigest()[:20]
