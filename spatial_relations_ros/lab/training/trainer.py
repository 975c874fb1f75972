"""The training loop: resumable, in one process or under torchrun."""

import hashlib
import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from timm.scheduler import CosineLRScheduler
from torch import distributed
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ...apps.scoring.examples import Dataset
from ...apps.scoring.metrics import scores_by_predicate, summary
from ...core.errors import InputError, ModelError
from ...core.files import replacing
from ...core.outputs import guard_outputs
from ...core.predicates import EXCLUSIVE
from ...models.locate import locate_model
from ...models.runtimes.torch_runtime import choose_device
from ...models.weights import learned_state, save_model
from .adaptation import GeneralScenes, Start
from .augment import shifted_features
from .calibrate import calibrated
from .epochs import Epoch, epoch_size
from .objective import Objective, make_optimiser
from .recipe import Recipe, expanded
from .setup import initial_model, make_feeds, read_sources
from .validate import Outputs, calibration_evidence, joined, judged, validation_outputs

MODEL_FILE = "model.safetensors"


@dataclass
class Progress:
    epochs_done: int = 0
    best_epoch: int = 0
    best_score: float = -math.inf
    best_state: dict[str, torch.Tensor] = field(default_factory=dict)


def train(
    recipe: Recipe, output: Path, device: str = "auto", cache: Path | None = None, workers: int = 0
) -> dict[str, Any]:
    """Write `output`/model.safetensors, and return the validation scores. Under torchrun, only rank 0 has scores."""
    chosen = choose_device(device)
    if "RANK" not in os.environ:
        return Trainer(recipe, output, chosen, cache, workers).run()
    if chosen.type == "cuda":
        chosen = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(chosen)
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo", timeout=timedelta(hours=6))
    try:
        return Trainer(recipe, output, chosen, cache, workers).run()
    finally:
        distributed.destroy_process_group()


class Trainer:
    def __init__(self, recipe: Recipe, output: Path, device: torch.device, cache: Path | None, workers: int):
        self._recipe, self._output, self._device, self._workers = recipe, output, device, workers
        self._checkpoint = output / "checkpoint.pt"
        parallel = distributed.is_available() and distributed.is_initialized()
        self._rank, self._processes = (distributed.get_rank(), distributed.get_world_size()) if parallel else (0, 1)
        saved = self._read_checkpoint()
        # A run may replace its own result, which its checkpoint rebuilds, and no other model.
        start = recipe.start_from and locate_model(str(expanded(recipe.start_from)))
        guard_outputs([output / MODEL_FILE], [start], overwrite=True)
        if not saved and (output / MODEL_FILE).exists():
            raise InputError(f"{output} holds a model that this run did not make; choose a new --output")

        datasets = read_sources(recipe)
        self._data = _fingerprint(datasets)
        if saved and saved.get("data", self._data) != self._data:
            raise InputError(f"the data have changed since the run in {output} began; choose a new --output")
        torch.manual_seed(recipe.seed)
        self.model = initial_model(recipe, datasets).to(device).eval()
        self._start = Start(self.model)
        self._feeds = make_feeds(recipe, datasets, self.model, device, cache or output / "features")
        if recipe.select != "last" and not any(feed.validation.examples for feed in self._feeds):
            raise InputError(
                f"`select: {recipe.select}` needs validation examples; give the data at least two sequences"
            )
        self._before = self._scores(self._validate()) if recipe.start_from and not self._rank else None
        is_guarded = recipe.keep and recipe.start_from and set(EXCLUSIVE) & set(self.model.spec.meanings)
        self._general = GeneralScenes(recipe, self.model, device, cache or output / "features") if is_guarded else None
        self._objective = Objective(recipe, self.model, self._feeds, device)
        self._optimiser = make_optimiser(recipe, self.model)
        self._scaler = torch.amp.GradScaler(enabled=device.type == "cuda")
        self._steps = math.ceil(epoch_size(recipe, self._feeds) / recipe.batch_size)
        self._schedule = CosineLRScheduler(
            self._optimiser,
            max(2, recipe.epochs * self._steps),
            warmup_t=round(recipe.warmup_epochs * self._steps),
            t_in_epochs=False,
        )
        self._progress = Progress()
        if saved:
            self.model.load_state_dict(saved["model"], strict=False)
            self._optimiser.load_state_dict(saved["optimiser"])
            self._scaler.load_state_dict(saved["scaler"])
            self._progress = Progress(**saved["progress"])
        self._stepped: torch.nn.Module = self.model
        if parallel:
            self._stepped = torch.nn.parallel.DistributedDataParallel(self.model, find_unused_parameters=True)

    def run(self) -> dict[str, Any]:
        recipe, progress = self._recipe, self._progress
        while (
            progress.epochs_done < recipe.epochs
            and not 0 < recipe.patience <= progress.epochs_done - progress.best_epoch
        ):
            loss = self._train_epoch(progress.epochs_done)
            progress.epochs_done += 1
            scores = summary(judged(self.model.spec, joined(self._validate())))
            score = [progress.epochs_done if recipe.select == "last" else scores[recipe.select] or 0.0]
            if self._processes > 1:
                distributed.broadcast_object_list(score)  # all must agree on when to stop
            if score[0] > progress.best_score:
                progress.best_score, progress.best_epoch = score[0], progress.epochs_done
                progress.best_state = {name: value.cpu().clone() for name, value in learned_state(self.model).items()}
            if not self._rank:
                self._write_checkpoint()
                with SummaryWriter(str(self._output / "logs")) as log:
                    for name, value in {"loss": loss, **scores}.items():
                        if value is not None:
                            log.add_scalar(name, value, progress.epochs_done)
        return {} if self._rank else self._finish()

    def _train_epoch(self, number: int) -> float:
        recipe, device, total = self._recipe, self._device, 0.0
        torch.manual_seed(hash((recipe.seed, number, self._rank)))
        epoch = Epoch(recipe, self._feeds, number, self._rank, self._processes)
        loader = torch.utils.data.DataLoader(epoch, batch_size=None, num_workers=self._workers)
        self._stepped.train()
        bar = tqdm(loader, f"epoch {number + 1}/{recipe.epochs}", unit="step", disable=bool(self._rank), mininterval=1)
        for step, (batch, pairs, labels) in enumerate(bar):
            batch, pairs = {name: tensor.to(device) for name, tensor in batch.items()}, pairs.to(device)
            batch = shifted_features(batch, recipe.feature_shift)
            self._schedule.step_update(number * self._steps + step)
            with torch.autocast(device.type, torch.float16, enabled=device.type == "cuda"):
                loss = self._objective(self._stepped(batch, pairs), labels.to(device), batch, pairs)
            self._optimiser.zero_grad()
            self._scaler.scale(loss).backward()
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 2.0)
            self._scaler.step(self._optimiser)
            self._scaler.update()
            total += loss.item()
            bar.set_postfix(loss=f"{total / (step + 1):.4f}", refresh=False)
        if not math.isfinite(total):
            raise ModelError(f"the loss is {total} in epoch {number + 1}; lower learning_rate")
        return total / len(epoch)

    def _validate(self) -> list[Outputs]:
        return [validation_outputs(self.model, feed, self._device, self._recipe.batch_size) for feed in self._feeds]

    def _scores(self, outputs: list[Outputs]) -> dict[str, Any]:
        parts = zip(self._feeds, outputs, strict=True)
        return {feed.source.path: scores_by_predicate(judged(self.model.spec, part)) for feed, part in parts}

    def _finish(self) -> dict[str, Any]:
        model = self.model
        model.load_state_dict(self._progress.best_state, strict=False)
        self._start.blender()(self._recipe.kept_change)
        general = self._general.limit_forgetting(self._start.blender()) if self._general else None
        outputs = self._validate()
        if self._recipe.calibrate:
            model.spec = calibrated(model.spec, calibration_evidence(model.spec, self._feeds, outputs))
        origin = {"recipe": json.dumps(asdict(self._recipe)), "data": self._data} if self._recipe.note else {}
        save_model(model, self._output / MODEL_FILE, origin=origin)
        report = {"epoch": self._progress.best_epoch, "before": self._before, "after": self._scores(outputs)}
        report["general"] = general
        (self._output / "validation.json").write_text(json.dumps(report, indent=1))
        return report

    def _read_checkpoint(self) -> dict[str, Any] | None:
        if not self._checkpoint.exists():
            return None
        saved = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        changed = [name for name, value in asdict(self._recipe).items() if saved["recipe"].get(name, value) != value]
        if changed := [name for name in changed if name != "note"]:
            raise InputError(f"{self._output} holds a run with another `{changed[0]}`; choose a new --output")
        return saved

    def _write_checkpoint(self) -> None:
        content = {
            "recipe": asdict(self._recipe),
            "data": self._data,
            "model": learned_state(self.model),
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
            "progress": vars(self._progress),
        }
        with replacing(self._checkpoint) as scratch:
            torch.save(content, scratch)


def _fingerprint(datasets: Iterable[Dataset]) -> str:
    digest = hashlib.sha256()
    for example in (example for dataset in datasets for example in dataset.examples):
        digest.update(example.boxes.tobytes() + example.labels.tobytes())
    return digest.hexdigest()
