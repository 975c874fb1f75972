"""Training several designs over seeds and training set sizes, and scoring them alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...apps.scoring.examples import Dataset
from ...apps.scoring.matching import score_model
from ...apps.scoring.metrics import mean_of
from ...models.predictor import Predictor
from ..evaluation.model_report import figures_of, worst_mistakes
from .recipe import Recipe
from .trainer import train


@dataclass
class Comparison:
    results: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    mistakes: dict[str, list[tuple[bytes, str]]] = field(default_factory=dict)
    sweep: dict[str, dict[float, float]] = field(default_factory=dict)


def compare(
    recipes: Mapping[str, Recipe],
    test: Dataset,
    output: Path,
    seeds: int,
    fractions: Sequence[float],
    swap_images: bool,
    device: str,
    workers: int,
) -> Comparison:
    """Each run has its own folder, so a stopped comparison goes on where it was."""
    comparison = Comparison()
    for name, recipe in recipes.items():
        for fraction in sorted(fractions, reverse=True):
            title = name if len(fractions) == 1 else f"{name} ({fraction:.0%})"
            runs = comparison.results[title] = []
            for seed in range(seeds):
                folder = output / name / f"fraction-{fraction:g}-seed-{seed}"
                train(replace(recipe, seed=seed, fraction=fraction), folder, device, output / "features", workers)
                scored = score_model(title, Predictor.load(folder, device), test, swap_images)
                runs.append(figures_of(scored))
                comparison.mistakes.setdefault(name, worst_mistakes(scored, 4))
            if len(fractions) > 1:
                comparison.sweep.setdefault(name, {})[fraction] = mean_of(run["overall"]["f1"] for run in runs) or 0.0
    return comparison
