"""Tune image encoders on an archive, to predict findings or to retrieve like cases."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from foreread.archive.images.decode import middle_frame
from foreread.runtime.cache import check_room
from foreread.runtime.devices import device
from foreread.runtime.parallel import in_order
from foreread.runtime.progress import Progress
from foreread.runtime.trainer import tune_model
from foreread.study import File, Flags
from foreread.vision.finetune.encoder import TunableEncoder
from foreread.vision.finetune.settings import TuningSettings
from foreread.vision.heads import losses
from foreread.vision.heads.classifier_training import label_frequency
from foreread.vision.heads.columns import LabelColumns
from foreread.vision.trunk.backbone import Backbone
from foreread.vision.trunk.session import square

_CHUNK = 8  # images that pass through the frozen blocks at a time
_MOST_IMAGES = 16  # of a case in one step, which bounds the memory


class TuningCase(NamedTuple):
    """One section of one study. Each image has its encoder's number."""

    section: int
    images: tuple[tuple[File, int], ...]
    truth: Flags


@dataclass(frozen=True, slots=True)
class LossConstants:
    """The plan's settings that the tuning loss uses. Those of the other loss are 0."""

    logit_adjustment: float
    contrastive_weight: float
    temperature: float


class _Network(nn.Module):
    """The encoders' means side by side, and a head for each section."""

    def __init__(
        self,
        settings: TuningSettings,
        constants: LossConstants,
        encoders: int,
        truths: dict[int, Flags],
    ) -> None:
        super().__init__()
        self._loss, self._constants = settings.loss, constants
        tunables: Any = nn.ModuleList(TunableEncoder(settings) for _ in range(encoders))
        self.encoders = tunables
        width = encoders * tunables[0].width
        self.heads = nn.ModuleDict(
            {str(n): nn.Linear(width, t.shape[1]) for n, t in truths.items()}
        )
        self._frequency = {n: label_frequency(t, np.ones_like(t)) for n, t in truths.items()}

    def forward(self, inputs: list[Tensor], shares: list[Tensor], cases: list[Any]) -> Tensor:
        """`shares[encoder][case, image]` is that image's weight in that case's mean."""
        means = [
            share @ encoder(images).float()
            if len(images)
            else share.new_zeros(len(share), encoder.width)
            for encoder, images, share in zip(self.encoders, inputs, shares, strict=True)
        ]
        embeddings, total = torch.cat(means, 1), []
        for section in sorted({section for section, _ in cases}):
            rows = [n for n, (number, _) in enumerate(cases) if number == section]
            truth = torch.stack([cases[n][1] for n in rows])
            total.append(len(rows) / len(cases) * self._section(section, embeddings[rows], truth))
        return torch.stack(total).sum()

    def _section(self, section: int, embeddings: Tensor, truth: Tensor) -> Tensor:
        scores, constants = self.heads[str(section)](embeddings), self._constants
        if self._loss == "findings":
            frequency = scores.new_tensor(self._frequency[section])
            return losses.logit_adjusted_loss(
                scores, truth.float(), frequency, constants.logit_adjustment
            ).mean()
        return losses.retriever_loss(
            losses.contrastive_loss(
                embeddings, LabelColumns.abnormal(truth), constants.temperature
            ),
            losses.abnormal_aware_loss(LabelColumns.abnormal(scores), LabelColumns.abnormal(truth)),
            constants.contrastive_weight,
        )


def tune(
    examples: Sequence[TuningCase],
    encoders: int,
    settings: TuningSettings,
    constants: LossConstants,
    seed: int,
    folder: Path,
    progress: Progress,
) -> list[Backbone]:
    """`folder` keeps the checkpoints, so a stopped run resumes."""
    torch.manual_seed(seed)
    sections = sorted({example.section for example in examples})
    truths = {n: np.stack([e.truth for e in examples if e.section == n]) for n in sections}
    network = _Network(settings, constants, encoders, truths).to(device())
    files = list(dict.fromkeys(file for example in examples for file, _ in example.images))
    rows = {file: row for row, file in enumerate(files)}
    with tempfile.NamedTemporaryFile(dir=folder) as scratch:
        prepared = _prepare(network, files, settings.image_size, scratch.name, progress)

        def collate(batch: list[TuningCase]) -> dict[str, Any]:
            inputs, shares = [], []
            for encoder in range(encoders):
                chosen = [_some([rows[f] for f, n in e.images if n == encoder]) for e in batch]
                inputs.append(torch.from_numpy(prepared[[row for some in chosen for row in some]]))
                weights = (torch.ones(1, len(some)) / max(len(some), 1) for some in chosen)
                shares.append(torch.block_diag(*weights))  # type: ignore[no-untyped-call]
            cases = [(example.section, torch.from_numpy(example.truth)) for example in batch]
            return {"inputs": inputs, "shares": shares, "cases": cases}

        tune_model(
            network,
            examples,
            collate,
            lambda model, batch: model(**batch),
            settings.schedule,
            seed,
            folder / "checkpoints",
            progress,
            "Tuning the encoder",
        )
    return [encoder.backbone.cpu() for encoder in network.encoders]


def _some(rows: list[int]) -> list[int]:
    return [rows[n] for n in torch.randperm(len(rows))[:_MOST_IMAGES]]


def _prepare(network: _Network, files: list[File], size: int, path: str, progress: Progress) -> Any:
    """Each image as the part that learns takes it, on the disk. The frozen parts are all alike."""

    def pixels(file: File) -> Tensor:
        return torch.tensor(square(middle_frame(file), size))

    for encoder in network.encoders:
        sample = encoder.prepare(pixels(files[0])[None].to(device())).cpu().numpy()
    check_room(len(files) * sample.nbytes, "Tuning")
    prepared = np.memmap(path, sample.dtype, "w+", shape=(len(files), *sample.shape[1:]))
    decoded = iter(progress(in_order(pixels, files), "Preparing images", len(files)))
    for start in range(0, len(files) + 1, _CHUNK):
        if chunk := list(islice(decoded, _CHUNK)):
            ready = network.encoders[0].prepare(torch.stack(chunk).to(device()))
            prepared[start : start + _CHUNK] = ready.cpu().numpy()
    return prepared
