"""Turn an image model into the int8 ONNX graph that describes an image."""

import logging
import math
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import onnxscript  # noqa: F401  (the exporter needs it, and would report that as a bad model)
import torch
from torch import Tensor, nn

from foreread.vision.trunk.backbone import Backbone, layer
from foreread.vision.trunk.session import PATCHES

# Cells along a side in the summary of where things are: the fewest with a left, a middle and a
# right.
_GRID = 3
# The last blocks whose hidden units are summarised. Each adds its width to every descriptor.
_DETECTOR_LAYERS = 4
# Patches along a side. A finer grid is pooled to this, which bounds the cache's size for an image.
_MOST_CELLS = 16
# Steps of a stored patch feature to one standard deviation, so a byte spans eight either way.
_LEVELS = 16


class _Describer(nn.Module):
    """Pixels in; summaries and patches out. Blocks after the last depth are cut off."""

    def __init__(self, backbone: Backbone, depths: Sequence[float]) -> None:
        super().__init__()
        self.backbone, self._depths = backbone, depths
        # The hidden units of a block's MLP each fire for one kind of thing.
        narrowing = [
            name
            for name, module in backbone.named_modules()
            if isinstance(module, nn.Linear) and module.in_features >= 2 * module.out_features
            if "head" not in name
        ]
        self._detectors = narrowing[: math.ceil(max(depths) * len(narrowing))][-_DETECTOR_LAYERS:]

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        fired: list[Tensor] = []
        with ExitStack() as hooks:
            for module in map(self.backbone.get_submodule, self._detectors):
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda _, x: fired.append(x[0]))
                )
            blocks = self.backbone(pixels[None])
        chosen = sorted({math.ceil(depth * len(blocks)) - 1 for depth in self._depths})
        layers = [layer(blocks[n]) for n in chosen]
        # The strongest answer of each anywhere in the image: a small lesion, which a mean hides.
        summaries = [units.flatten(0, -2).amax(0) for units in fired]
        for patches, token in layers:
            summaries += _summaries(patches[0], None if token is None else token[0])
        side = min(layers[-1][0].shape[1], _MOST_CELLS)
        cells = torch.cat([_pooled(patches[0], side) for patches, _ in layers], -1)
        return *summaries, (cells * _LEVELS).round().clamp(-127, 127).to(torch.int8)


class _Mean(nn.Module):
    """What a tuned encoder was tuned on: the mean of its last block's patches."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        return (layer(self.backbone(pixels[None])[-1])[0].mean((0, 1, 2)),)


def export_trunk(backbone: Backbone, depths: Sequence[float] | None) -> bytes:
    """`depths` are fractions of the model's blocks or stages. A tuned encoder has none."""
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    describer = _Describer(backbone, depths) if depths else _Mean(backbone)
    example = torch.zeros(backbone.size, backbone.size, 3, dtype=torch.uint8)
    with _quiet(), tempfile.TemporaryDirectory() as folder:
        with backbone.explained():
            with torch.no_grad():
                names = [f"summary{n}" for n in range(len(describer.eval()(example)))]
            program: Any = torch.onnx.export(
                describer.requires_grad_(False),
                (example,),
                input_names=["pixels"],
                output_names=[*names[:-1], PATCHES] if depths else names,
                dynamo=True,
                verbose=False,
            )
        graph = program.model_proto
        del graph.graph.value_info[:]
        for node in graph.graph.node:  # these hold stack traces, with paths of this machine
            del node.metadata_props[:]
        path = Path(folder) / "trunk.onnx"
        # Seven-bit weights cannot saturate on processors without VNNI, so all give the same sums.
        quantize_dynamic(
            graph,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        return onnx.load(path).SerializeToString()  # type: ignore[no-any-return]


def _summaries(patches: Tensor, token: Tensor | None) -> list[Tensor]:
    flat = patches.flatten(0, 1)
    mean = flat.mean(0)
    return [
        _pooled(patches, _GRID).flatten(),  # where things are
        torch.cat([flat.amax(0), flat.amin(0)]),
        (flat - mean).square().mean(0).sqrt(),  # texture
        mean if token is None else torch.cat([token, mean]),
    ]


def _pooled(patches: Tensor, side: int) -> Tensor:
    """The means of a square grid of cells, which overlap where the patches do not divide."""
    for _ in range(2) if patches.shape[0] != side else ():
        length = patches.shape[0]
        bands = [(n * length // side, math.ceil((n + 1) * length / side)) for n in range(side)]
        patches = torch.stack([patches[start:end].mean(0) for start, end in bands], 1)
    return patches


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that a user cannot act on."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
