"""The model and the data that a recipe asks for."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ...apps.scoring.examples import Dataset, Example, split
from ...core.errors import InputError
from ...core.predicates import UNKNOWN
from ...models.backbones import load_pretrained
from ...models.base import RelationModel
from ...models.checkpoints import read_tensors
from ...models.locate import locate_model
from ...models.spec import ModelSpec
from ...models.weights import build_model, load_model
from ..datasets.readers import read_dataset
from .glove import RANDOM, name_vectors, random_vectors
from .recipe import Augmentation, Recipe, Source, expanded
from .samples import UNCHANGED, EncodedSamples, Encoder, Samples

_MANY_IMAGES, _HELD_OUT_OF_ONE = 10, 4


@dataclass(frozen=True)
class Feed:
    source: Source
    training: Samples
    validation: Samples


def read_sources(recipe: Recipe) -> list[Dataset]:
    if not recipe.data:
        raise InputError("there is nothing to train on; name a data set with --data, or under `data` in the recipe")
    return [_read_source(source, recipe.keep > 0) for source in recipe.data]


def _read_source(source: Source, is_adapting: bool) -> Dataset:
    dataset = read_dataset(expanded(source.path), expanded(source.images) if source.images else None, source.complete)
    sizes = Counter(example.sequence for example in dataset.examples)
    # The records may call a predicate complete too. In data for adapting, which is small, that is as suspect.
    for name in sorted({*source.complete, *(dataset.complete if is_adapting else ())} & set(dataset.predicates)):
        column = dataset.predicates.index(name)
        labelled = {example.sequence for example in dataset.examples if (example.labels[..., column] == 1).any()}
        if bare := [
            sequence
            for sequence, size in sizes.items()
            if (is_adapting or size >= _MANY_IMAGES) and sequence not in labelled
        ]:
            logging.getLogger(__name__).warning(
                "`%s` is called complete, and no image of %s has one. If it was just not labelled there, leave that "
                "data out or drop `complete`: every pair is being taught as false.",
                name,
                ", ".join(bare[:5]),
            )
    return dataset


def initial_model(recipe: Recipe, datasets: list[Dataset]) -> RelationModel:
    if recipe.start_from:
        return load_model(locate_model(str(expanded(recipe.start_from))))
    names = {name.lower() for dataset in datasets for example in dataset.examples for name in example.names}
    vocabulary = tuple(sorted(names)) if recipe.glove else recipe.words
    vectors = None
    if recipe.glove:
        vectors = (
            random_vectors(vocabulary) if recipe.glove == RANDOM else name_vectors(expanded(recipe.glove), vocabulary)
        )
    options = recipe.options if vectors is None else recipe.options | {"word_size": vectors.shape[1]}
    first = datasets[0]
    model = build_model(
        ModelSpec(
            recipe.architecture,
            first.predicates,
            first.meanings,
            recipe.backbone,
            recipe.preprocessing,
            options,
            vocabulary,
        )
    )
    if recipe.backbone:
        load_pretrained(model.backbone, recipe.backbone)
    if vectors is not None:
        model.get_buffer("word_vectors")[1:] = torch.from_numpy(vectors)
    for head, source in enumerate(recipe.warm_start):
        own, tensors = model.state_dict(), read_tensors(locate_model(str(expanded(source))))
        offered = tensors | {f"heads.{head}.{name.removeprefix('heads.0.')}": value for name, value in tensors.items()}
        fitting = {
            name: value
            for name, value in offered.items()
            if name in own and own[name].shape == value.shape and (not head or name.startswith(f"heads.{head}."))
        }
        if not fitting:
            raise InputError(f"no tensor of {source} fits {recipe.architecture}")
        model.load_state_dict(fitting, strict=False)
    return model


def _with_its_end_held_out(examples: list[Example], source: Source) -> tuple[list[Example], list[Example]]:
    """A user who teaches often has one recording. Its last frames are the least like the others."""
    if not (count := len(examples) // _HELD_OUT_OF_ONE):
        logging.getLogger(__name__).warning(
            "%s has too few frames to hold any out, so it will not be known whether the new model is better on them. "
            "Confirm at least %d.",
            source.path,
            _HELD_OUT_OF_ONE,
        )
    return examples[: len(examples) - count], examples[len(examples) - count :]


def make_feeds(
    recipe: Recipe, datasets: list[Dataset], model: RelationModel, device: torch.device, cache: Path
) -> list[Feed]:
    spec, stage = model.spec, model.frozen_stage()
    encoder = Encoder(model, stage, device) if stage else None

    def samples(examples: list[Example], augmentation: Augmentation, views: int) -> Samples:
        if encoder is None:
            return Samples(spec, examples, augmentation)
        encoded = EncodedSamples(spec, examples, augmentation, views, cache / encoder.fingerprint)
        encoded.encode_missing(encoder)
        return encoded

    feeds = []
    for source, dataset in zip(recipe.data, datasets, strict=True):
        examples = [e for e in dataset.for_model(spec.predicates, spec.meanings) if (e.labels != UNKNOWN).any()]
        if spec.backbone and not all(example.image for example in examples):
            raise InputError(f"{source.path} has records with no image, and {spec.architecture} needs one")
        training, validation = split(examples, source.held_out)
        if recipe.keep and source.held_out and not validation:
            training, validation = _with_its_end_held_out(training, source)
        if not training:
            raise InputError(f"{source.path} has no labelled pair to train on")
        if not recipe.epochs:
            training = training[:1]  # none will be drawn, so encoding them would be wasted
        if recipe.fraction < 1:
            order = np.random.default_rng(recipe.seed).permutation(len(training))
            training = [training[index] for index in order[: max(1, round(recipe.fraction * len(training)))]]
        feeds.append(
            Feed(source, samples(training, recipe.augmentation, source.views), samples(validation, UNCHANGED, 1))
        )
    return feeds
