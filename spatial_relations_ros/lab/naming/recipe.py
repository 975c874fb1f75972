"""The recipe of `naming.safetensors`. Each stage learns from the held-out answers of the stage before it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from scipy.special import expit, logit
from tqdm import tqdm

from ...core.files import read_text, replacing
from ...io.photos import read_photo
from ...labels.assignment import distinct
from ...labels.features import TRAITS, WHOLE, Labels, checker_features, gate_features, trait_features
from ...labels.shortlist import LEAST_GATE_LOGIT, shortlist
from ...labels.weights import VERSION, NamingWeights, Network
from ...models.finders.owl.finder import OwlFinder
from ...models.finders.proposals import ARM_LABELS, Proposals
from ...models.siglip.checker import Checker
from ...models.store import AnswerStore
from ...models.towers.text import Vocabulary, unit
from ...seeing.settings import CHECKER_MODEL, OPEN_VOCABULARY_MODEL
from ..training.calibrate import platt
from .networks import FOLDS, Fit, figures, fit_with_folds
from .photos import ABSENT, Photo, read_photos, rendered_photos, varied

_FITS = {
    "traits": Fit(hidden=64, steps=2500, decay=0.3, dropout=0.15, members=2),
    "gate": Fit(hidden=24, steps=2500, decay=0.05, members=2),
    "label": Fit(hidden=12, steps=1500, decay=0.3, members=8),
}
_EASY_SHARE = 0.1  # of the plainly wrong rows, this share is kept, with a weight that makes up for the rest
_PHOTOS_OF_A_SEQUENCE, _REFERENCES = 4, 640


@dataclass(frozen=True)
class _Shortlist:
    photo: Photo
    size: tuple[int, int]
    boxes: np.ndarray
    first_opinion: np.ndarray  # the gate's features and its logit, for each box and label
    embeddings: np.ndarray
    is_second: np.ndarray  # whether each is only a second choice


class NamingRecipe:
    def __init__(self, data: Path, images: Path, work: Path, threads: int = 0):
        """`data` has real-train/scenes.jsonl and everyday-words.txt. `work` keeps the models' answers, to resume."""
        words = [
            word.strip() for line in read_text(data / "everyday-words.txt").splitlines() for word in line.split(",")
        ]
        labels_file = data / "real-train" / "scenes.jsonl"
        used = {item["label"] for line in read_text(labels_file).splitlines() for item in json.loads(line)["objects"]}
        everything = sorted({*words, *used})
        self._checker = Checker(CHECKER_MODEL, "auto", threads, {})
        checker_words = _embedded(self._checker.vocabulary, everything, work / "checker_words.npz")
        plain_finder = OwlFinder(OPEN_VOCABULARY_MODEL, "auto", threads, {})
        finder_words = _embedded(plain_finder.vocabulary, everything, work / "finder_words.npz")
        self.weights = NamingWeights(
            {},
            {w: finder_words[w] for w in words},
            {w: checker_words[w] for w in words},
            np.zeros((0, len(checker_words[words[0]])), np.float32),
            (),
        )
        self._finder = OwlFinder(OPEN_VOCABULARY_MODEL, "auto", threads, self.weights.finder_words)
        self._finder.vocabulary.learn(finder_words)
        for model in (self._finder, self._checker):
            AnswerStore(work / "answers").serve(model)
        self._mean_word = np.mean(list(self.weights.checker_words.values()), 0)
        self.photos = read_photos(labels_file, images, self._likeness)
        self._rendered = rendered_photos(work)
        self.scores: dict[str, Any] = {}
        self._rng = np.random.default_rng(0)

    def run(self) -> None:
        traits = self._fit_traits()
        self._fit_labels(self._shortlists(traits, self._fit_gate(traits)))

    def save(self, path: Path, commit: str) -> None:
        weights = self.weights
        tensors = {
            f"{name}.{part}": np.ascontiguousarray(value, np.float32)
            for name, network in weights.networks.items()
            for part, value in vars(network).items()
        }
        tensors |= {n: np.array(list(getattr(weights, n).values()), "f2") for n in ("finder_words", "checker_words")}
        tensors["references"] = weights.references.astype("f2")
        about = {"version": VERSION, "words": list(weights.finder_words), "reference_labels": weights.reference_labels}
        about |= {
            "calibrations": weights.calibrations,
            "scores": self.scores,
            "data": f"real-train, {len(self.photos)} model-labelled photos; {len(self._rendered)} rendered ones",
            "commit": commit,
        }
        with replacing(path) as scratch:
            save_file(tensors, scratch, {key: json.dumps(value) for key, value in about.items()})
            scratch.chmod(0o644)

    def _likeness(self, first: Sequence[str], second: Sequence[str]) -> np.ndarray:
        if not second:
            return np.zeros((len(first), 0))
        ours, theirs = (unit(self._checker.vocabulary.embed(each) - self._mean_word) for each in (first, second))
        return ours @ theirs.T

    def _look_at(self, photo: Photo, more: Sequence[str] = ()) -> tuple[np.ndarray, Proposals, tuple[int, int]]:
        rgb = read_photo(photo.path)
        return rgb, self._finder.propose(rgb, [*photo.labels, *more] or ARM_LABELS), (rgb.shape[1], rgb.shape[0])

    def _labels(self, labels: Sequence[str], weights: NamingWeights | None = None) -> Labels:
        return Labels.of(labels, self._checker.vocabulary.embed(labels), weights or self.weights)

    def _fit(self, name: str, rows: Sequence[tuple[np.ndarray, ...]], fit: Fit) -> tuple[list[Network], np.ndarray]:
        """Each of `rows` is a photo's features, targets, weights and folds. Also returns the held-out logits."""
        features, targets, weights, folds = map(np.concatenate, zip(*rows, strict=True))
        self.weights.networks[name], blind = fit_with_folds(features, targets, weights, folds, fit)
        return blind, np.concatenate([blind[row[3][0]](row[0]) for row in rows if len(row[0])])

    def _thinned(self, features: np.ndarray, targets: np.ndarray, weights: np.ndarray, easy: np.ndarray) -> Any:
        kept = ~easy | (self._rng.random(len(easy)) < _EASY_SHARE)
        return features[kept], targets[kept], (weights / np.where(easy, _EASY_SHARE, 1)[:, None])[kept]

    def _fit_traits(self) -> list[np.ndarray]:
        rows, everything = [], []
        for photo in tqdm([*self.photos, *self._rendered], "finding", disable=None):
            _, proposals, size = self._look_at(photo)
            features, (targets, weights) = trait_features(proposals, size), photo.trait_targets(proposals.boxes)
            assert proposals.everyday_logits is not None
            best, counts = proposals.everyday_logits.max(1), weights.any(1)
            is_easy = ~targets.any(1) & (best < np.quantile(best, 0.8))
            kept = self._thinned(features[counts], targets[counts], weights[counts], is_easy[counts])
            rows.append((*kept, np.full(len(kept[0]), photo.fold)))
            everything += [features.astype(np.float32)] * (not photo.is_rendered)
        blind, logits = self._fit("traits", rows, _FITS["traits"])
        true, real = np.concatenate([row[1] for row in rows]) > 0.4, sum(len(r[0]) for r in rows[: len(everything)])
        for trait, name in enumerate(TRAITS):
            self.scores[name] = figures(logits[:real, trait], true[:real, trait], true[:real, trait].sum())
        self.scores["whole_rendered"] = figures(logits[real:, WHOLE], true[real:, WHOLE], true[real:, WHOLE].sum())
        return [blind[photo.fold](features) for photo, features in zip(self.photos, everything, strict=True)]

    def _fit_gate(self, traits: list[np.ndarray]) -> list[Network]:
        rows = []
        for photo, own in zip(tqdm(self.photos, "gating", disable=None), traits, strict=True):
            _, proposals, size = self._look_at(photo)
            features = gate_features(proposals, own, self._labels(photo.labels), size)
            known = photo.label_targets(proposals.boxes, photo.labels, self._likeness)
            _, targets, weights = (each.reshape(-1, 1) for each in known)
            easy = (targets[:, 0] == 0) & np.repeat(own[:, 0] < -3, len(photo.labels))
            kept = self._thinned(features.reshape(len(targets), -1), targets, weights, easy)
            rows.append((*kept, np.full(len(kept[0]), photo.fold)))
        return self._fit("gate", rows, _FITS["gate"])[0]

    def _shortlists(self, traits: list[np.ndarray], gates: list[Network]) -> list[_Shortlist]:
        traits_of, found = {photo.path: own for photo, own in zip(self.photos, traits, strict=True)}, []
        for photo in tqdm(varied(self.photos, _PHOTOS_OF_A_SEQUENCE), "checking", disable=None):
            rgb, proposals, size = self._look_at(photo, photo.more_absent)
            labels = self._labels(photo.labels + photo.more_absent)
            gate = gates[photo.fold](features := gate_features(proposals, traits_of[photo.path], labels, size))
            whole = traits_of[photo.path][:, WHOLE]
            chosen = shortlist(
                rgb, proposals.boxes, gate[:, : len(photo.labels), 0], photo.labels, whole, LEAST_GATE_LOGIT
            )
            best, is_second = list(chosen), np.array(list(chosen.values()))
            boxes, opinion = proposals.boxes[best], np.concatenate([features[best], gate[best]], -1)
            found.append(_Shortlist(photo, size, boxes, opinion, self._checker.embed(rgb, boxes), is_second))
        return found

    def _choose_references(self, shortlists: list[_Shortlist]) -> list[NamingWeights]:
        """Also returns, for each fold, the weights without its own crops among them."""
        crops = [(each, row) for each in shortlists for row in range(len(each.boxes))]
        chosen = [crops[n] for n in self._rng.permutation(len(crops))[:_REFERENCES]]

        def with_references(left_out: int | None) -> NamingWeights:
            own = [(each, row) for each, row in chosen if each.photo.fold != left_out]
            labels = tuple(each.photo.label_at(each.boxes[row]) for each, row in own)
            references = np.array([each.embeddings[row] for each, row in own])
            return replace(self.weights, references=references, reference_labels=labels)

        self.weights = with_references(None)
        return list(map(with_references, range(FOLDS)))

    def _fit_labels(self, shortlists: list[_Shortlist]) -> None:
        things, shortlists = sum(each.photo.things for each in shortlists), [s for s in shortlists if len(s.boxes)]
        blind, both, alone = self._choose_references(shortlists), [], []
        for each in shortlists:
            photo, labels = each.photo, each.photo.labels + each.photo.more_absent
            second = checker_features(each.embeddings, each.boxes, self._labels(labels, blind[photo.fold]), each.size)
            true, _, counts = photo.label_targets(each.boxes, labels, self._likeness)
            # The further absent labels show more of the ways to be wrong. They must not make wrong more common.
            is_absent = np.arange(len(labels)) >= len(photo.labels) - ABSENT
            weights = counts * np.where(is_absent, ABSENT / is_absent.sum(), 1)
            rest = true.reshape(-1, 1), weights.reshape(-1, 1), np.full(true.size, photo.fold)
            both.append((np.concatenate([each.first_opinion, second], -1).reshape(true.size, -1), *rest))
            alone.append((second.reshape(true.size, -1), *rest))
        self._score("finder_alone", shortlists, [each.first_opinion[..., -1] for each in shortlists], things)
        for name, rows in (("label_any_finder", alone), ("label", both)):
            networks = self._fit(name, rows, _FITS["label"])[0]
            self._score(name, shortlists, [networks[row[3][0]](row[0]) for row in rows], things)

    def _score(self, name: str, shortlists: list[_Shortlist], logits: list[np.ndarray], things: int) -> None:
        """As the detector would report them: one label a box, and one box a thing."""
        outcomes = []
        for each, own in zip(shortlists, logits, strict=True):
            labels = each.photo.labels
            alone = own.reshape(len(each.boxes), -1)[:, : len(labels)]
            rows = self._labels(labels).competing(alone, each.boxes, each.embeddings, each.is_second)
            true, _, counts = each.photo.label_targets(each.boxes, labels, self._likeness)
            best = [(labels[column], box) for column, box in zip(rows.argmax(1), each.boxes, strict=True)]
            for row in distinct({row: best[row] for row in np.argsort(-rows.max(1), kind="stable").tolist()}):
                cell = row, rows[row].argmax()
                outcomes += [(expit(rows[cell]), true[cell])] * int(counts[cell])
        said, right = np.array(outcomes).T
        scale, bias = self.weights.calibrations[name] = platt(logit(said), right == 1)
        said = expit(scale * logit(said) + bias)
        bands = np.digitize(said, [0.1, 0.3, 0.5, 0.7, 0.9])
        calibration = [[round(float(v[bands == band].mean()), 2) for v in (said, right)] for band in np.unique(bands)]
        self.scores[name] = figures(said, right, things) | {"said_and_true": calibration}


def _embedded(vocabulary: Vocabulary, words: list[str], file: Path) -> dict[str, np.ndarray]:
    if file.exists():
        with np.load(file) as stored:
            vocabulary.learn(dict(zip(stored["words"].tolist(), stored["embeddings"], strict=True)))
    embeddings = np.concatenate([vocabulary.embed(words[start : start + 64]) for start in range(0, len(words), 64)])
    with replacing(file) as scratch:
        np.savez(scratch, words=words, embeddings=embeddings)
    return dict(zip(words, embeddings, strict=True))
