"""Train attention heads for every fold in one pass, reading patches from the cache as it goes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from foreread.runtime.devices import device
from foreread.study import Floats, Indices, Patches
from foreread.vision.heads.attention import LOUDEST, Attention
from foreread.vision.heads.attention_settings import AttentionSettings

_BATCH = 10  # cases a step
_MOST_IMAGES = 12  # of a case in one step, so that a long study takes no longer
_FEWEST_STEPS = 100  # on a small archive, the plan's epochs would be too few steps to learn in
_FEWEST_PATCHES = 32  # of an image in one step: a share of a coarse grid would leave too little
_SAMPLE = 200  # images that give each channel's mean and spread
# Both keep the heads from memorising a few hundred cases.
_DROPPED_CHANNELS, _WEIGHT_DECAY = 0.2, 0.05
# What a patch outside a label's region weighs: not 0, since a coarse grid may have none inside.
_OUTSIDE = 1e-9
_WARM_UP = 0.15  # the share of the steps in which the learning rate rises


@dataclass(frozen=True, slots=True)
class PatchBags:
    """The patches of each case's images, read on demand.

    `cases` lists each case's images as (number, modality). `patches` gives those of an image's
    frames, by its number.
    """

    cases: Sequence[Sequence[tuple[int, int]]]
    patches: Callable[[int], Patches]
    modalities: int = 1


class _Members(nn.Module):
    def __init__(
        self,
        sample: Floats,
        members: int,
        width: int,
        modalities: int,
        bias: Floats,
        focus: Floats,
        halved: int,
        seed: int,
    ) -> None:
        super().__init__()
        self._random = torch.Generator().manual_seed(seed)
        _, patches, channels = sample.shape
        # A patch's place, as five smooth functions of it, each near a mean of 0 and a spread of 1.
        side = torch.linspace(-1.5, 1.5, math.isqrt(patches))
        y, x = (axis.flatten() for axis in torch.meshgrid(side, side, indexing="ij"))
        self.grid = nn.Buffer(torch.stack([x, y, x * x - 0.8, y * y - 0.8, x * y], 1))
        self.mean = nn.Buffer(torch.from_numpy(sample.mean((0, 1))))
        self.spread = nn.Buffer(torch.from_numpy(sample.std((0, 1))) + 1)
        whole = len(bias) - halved
        copied = [*range(whole), *(column for column in range(whole, len(bias)) for _ in "lr")]
        self.copies = nn.Buffer(torch.eye(len(bias))[:, copied])
        self.focus = nn.Buffer(torch.from_numpy(focus) @ self.copies)
        halves = torch.stack([x <= 0, x >= 0], 1).repeat(1, halved)
        self.regions = nn.Buffer(torch.cat([torch.ones(patches, whole), halves], 1).clamp(_OUTSIDE))
        self._is_halved = bool(halved)

        def uniform(fan_in: int, *shape: int) -> nn.Parameter:
            return nn.Parameter((2 * torch.rand(shape, generator=self._random) - 1) / fan_in**0.5)

        self.hidden = uniform(channels, channels, members * width)
        self.place = uniform(5, 5, members * width)
        self.modalities = nn.Parameter(torch.zeros(modalities, members * width))
        self.weights, self.votes = (uniform(width, members, width, len(bias)) for _ in range(2))
        self.bias = nn.Parameter(torch.from_numpy(bias).repeat(members, 1))

    def forward(
        self, patches: Tensor, places: Tensor, modalities: Tensor, owners: Tensor
    ) -> Tensor:
        """Scores as members x cases x labels. `owners[case, image]` is 1 for the case's own."""
        drawn = torch.rand(len(self.spread), generator=self._random).to(self.spread.device)
        kept = (drawn >= _DROPPED_CHANNELS) / (1 - _DROPPED_CHANNELS) / self.spread
        layer = self.hidden * kept[:, None]
        added = (
            self.grid[places] @ self.place + (self.modalities - self.mean @ layer)[modalities, None]
        )
        hidden = (patches.float() @ layer).add_(added).relu_()
        (members, width, _), labels = self.weights.shape, self.copies.shape[1]
        outputs = torch.cat([self.weights @ self.focus, self.votes @ self.copies], 2)
        both = hidden.view(-1, members, width).transpose(0, 1) @ outputs
        both = both.view(members, len(patches), -1, 2 * labels)
        weights = both[..., :labels].clamp(-LOUDEST, LOUDEST).exp() * self.regions[places]
        return (
            owners @ (weights * both[..., labels:]).sum(2) / (owners @ weights.sum(2))
            + (self.bias @ self.copies)[:, None]
        )

    @torch.no_grad()
    def stored(self) -> Attention:
        layer = self.hidden / self.spread[:, None]
        arrays = {
            "hidden": layer,
            "places": self.grid @ self.place,
            "modalities": self.modalities - self.mean @ layer,
            "weights": self.weights @ self.focus,
            "votes": self.votes @ self.copies,
            "bias": self.bias @ self.copies,
        } | ({"regions": self.regions} if self._is_halved else {})
        return Attention(**{name: array.detach().cpu().numpy() for name, array in arrays.items()})


def train_attention(
    bags: PatchBags,
    loss: Callable[[Tensor, Indices], Tensor],
    bias: Floats,
    parents: Sequence[int | None],
    folds: Indices,
    settings: AttentionSettings,
    seed: int,
    halved: int = 0,
) -> tuple[Attention, Floats]:
    """The heads, and each case's scores from the one that never saw its fold.

    `loss` takes members x cases x labels and those cases' numbers, and gives members x cases. A
    label with a parent starts from where the parent looks: a side is that of the finding. Each
    of the last `halved` labels gets two scores from the same weights: that of the image's left
    half, and that of its right.
    """
    random, folds = np.random.default_rng(seed), np.unique(folds, return_inverse=True)[1]
    members, count = int(folds.max()) + 1, len(folds)
    sampled = [bags.cases[n][0][0] for n in random.permutation(count)[:_SAMPLE]]
    sample = np.stack([bags.patches(image)[0, :] for image in sampled]).astype(np.float32)
    focus = np.eye(len(bias), dtype=np.float32)
    for column, parent in enumerate(parents):
        focus[:, column] += focus[:, parent] if parent is not None else 0
    steps = min(max(round(settings.epochs * count / _BATCH), _FEWEST_STEPS), settings.most_steps)
    order = np.concatenate([random.permutation(count) for _ in range(steps * _BATCH // count + 1)])
    network = _Members(sample, members, settings.width, bags.modalities, bias, focus, halved, seed)
    network.to(device())
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, steps, pct_start=_WARM_UP
    )
    for rows in order[: steps * _BATCH].reshape(steps, -1):
        batch = _batch(bags, rows, sample.shape[1], settings.patch_share, random)
        scores = network(*(torch.from_numpy(array).to(device()) for array in batch))
        learns = torch.from_numpy(np.arange(members)[:, None] != folds[rows])
        optimiser.zero_grad()
        (loss(scores.cpu(), rows) * learns).mean().backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        pace.step()
    attention = network.stored()
    return attention, _held_out(attention, bags, folds)


def _batch(
    bags: PatchBags, rows: Indices, patches: int, share: float, random: np.random.Generator
) -> tuple[Patches, Indices, Indices, Floats]:
    """One frame of each image, and a random share of the places: quicker, and hard to memorise."""
    places = np.sort(
        random.permutation(patches)[: max(round(share * patches), min(patches, _FEWEST_PATCHES))]
    )
    images = [
        (case, *bags.cases[row][n])
        for case, row in enumerate(rows)
        for n in random.permutation(len(bags.cases[row]))[:_MOST_IMAGES]
    ]
    cases, numbers, modalities = np.array(images).T
    frames = map(bags.patches, numbers.tolist())
    chosen = np.stack([image[random.integers(len(image)), places] for image in frames])
    return chosen, places, modalities, (np.arange(len(rows))[:, None] == cases).astype(np.float32)


def _held_out(attention: Attention, bags: PatchBags, folds: Indices) -> Floats:
    members = [_member(attention, n) for n in range(len(attention.bias))]

    def scores(case: int) -> Floats:
        member = members[int(folds[case])]
        sums = [member.sums(bags.patches(n), modality) for n, modality in bags.cases[case]]
        return member.scores(np.sum(sums, 0))

    return np.array([scores(case) for case in range(len(folds))], np.float32)


def _member(attention: Attention, number: int) -> Attention:
    width = attention.weights.shape[1]
    units, member = np.s_[:, number * width : (number + 1) * width], np.s_[number : number + 1]
    return Attention(
        hidden=attention.hidden[units].copy(),
        places=attention.places[units].copy(),
        modalities=attention.modalities[units],
        weights=attention.weights[member],
        votes=attention.votes[member],
        bias=attention.bias[member],
        regions=attention.regions,
    )
