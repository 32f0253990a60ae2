"""Turn a transformers or timm model into the int8 ONNX graph that describes an image."""

import inspect
import logging
import math
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from foreread.errors import ModelError

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_GRID = 3

# For each chosen depth, its map of features (1, channels, rows, columns) and its class token.
_Taps = Callable[[Tensor], list[tuple[Tensor, Tensor | None]]]


class _Describer(nn.Module):
    """Pixels in; for each depth, four summaries out. Blocks after the last depth are cut off."""

    def __init__(
        self, model: nn.Module, taps: _Taps, mean: Sequence[float], std: Sequence[float]
    ) -> None:
        super().__init__()
        self.model, self.taps = model, taps
        self.mean = nn.Parameter(255 * torch.tensor(mean)[:, None, None], requires_grad=False)
        self.std = nn.Parameter(255 * torch.tensor(std)[:, None, None], requires_grad=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        outputs = []
        normalised = (pixels.permute(2, 0, 1).float() - self.mean) / self.std
        for features, token in self.taps(normalised[None]):
            patches = _normalise(features[0].permute(1, 2, 0))
            flat = patches.flatten(0, 1)
            mean = flat.mean(0)
            cells = [
                patches[top:bottom, left:right].mean((0, 1))
                for top, bottom in _bands(patches.shape[0])
                for left, right in _bands(patches.shape[1])
            ]
            outputs += [
                torch.cat(cells),  # where things are
                torch.cat([flat.amax(0), flat.amin(0)]),  # a small lesion, which a mean hides
                (flat - mean).square().mean(0).sqrt(),  # texture
                mean if token is None else torch.cat([_normalise(token[0]), mean]),
            ]
        return tuple(outputs)


def export_trunk(name: str, size: int, depths: Sequence[float]) -> bytes:
    """`depths` are fractions of the model's blocks, or of its stages if it is convolutional."""
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    with _quiet(), tempfile.TemporaryDirectory() as folder:
        try:
            describer = (_from_timm if _is_timm(name) else _from_transformers)(name, size, depths)
            example = torch.zeros(size, size, 3, dtype=torch.uint8)
            program: Any = torch.onnx.export(
                describer.eval(), (example,), input_names=["pixels"], dynamo=True, verbose=False
            )
        except Exception as error:  # the hubs and architectures have no error type in common
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"Cannot use '{name}' as the trunk: {cause} Give the name or folder of a "
                "transformers or timm image model; a name needs the network once."
            ) from error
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


def _is_timm(name: str) -> bool:
    config = Path(name) / "config.json"
    if config.is_file():
        return '"pretrained_cfg"' in config.read_text("utf-8")
    return name.startswith(("timm/", "hf-hub:")) or ("/" not in name and not Path(name).exists())


def _from_timm(name: str, size: int, depths: Sequence[float]) -> _Describer:
    import timm

    source = (
        f"local-dir:{name}"
        if Path(name).is_dir()
        else name.replace("timm/", "hf-hub:timm/", name.startswith("timm/"))
    )
    model: Any = timm.create_model(source, pretrained=True)
    if hasattr(model, "set_input_size"):
        model.set_input_size(img_size=(size, size))

    def taps(pixels: Tensor) -> list[tuple[Tensor, Tensor | None]]:
        maps = model.forward_intermediates(pixels, intermediates_only=True, output_fmt="NCHW")
        return [(features, None) for features in _at(maps, depths)]

    return _Describer(model, taps, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])


def _from_transformers(name: str, size: int, depths: Sequence[float]) -> _Describer:
    from transformers import AutoModel, ImageProcessingMixin
    from transformers.utils import logging as transformers_logging

    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    whole = AutoModel.from_pretrained(name, trust_remote_code=False, attn_implementation="eager")
    model = getattr(whole, "vision_model", whole).float()
    bare_folder = Path(name).is_dir() and not any(Path(name).glob("*processor_config.json"))
    settings = {} if bare_folder else ImageProcessingMixin.get_image_processor_dict(name)[0]
    resizes = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
    options = {"interpolate_pos_encoding": True} if resizes else {}

    def taps(pixels: Tensor) -> list[tuple[Tensor, Tensor | None]]:
        states = model(pixels, output_hidden_states=True, **options).hidden_states[1:]
        return [
            (state, None) if state.ndim == 4 else _unflatten(state) for state in _at(states, depths)
        ]

    mean, std = settings.get("image_mean", _IMAGENET[0]), settings.get("image_std", _IMAGENET[1])
    return _Describer(model, taps, mean, std)


def _at(states: Sequence[Tensor], depths: Sequence[float]) -> list[Tensor]:
    return [states[n] for n in sorted({math.ceil(depth * len(states)) - 1 for depth in depths})]


def _unflatten(tokens: Tensor) -> tuple[Tensor, Tensor | None]:
    """The patches are the last square number of tokens; class and register tokens lead."""
    side = math.isqrt(tokens.shape[1])
    patches = tokens[:, -side * side :].reshape(1, side, side, -1).permute(0, 3, 1, 2)
    return patches, tokens[:, 0] if tokens.shape[1] > side * side else None


def _normalise(features: Tensor) -> Tensor:
    return functional.layer_norm(features, features.shape[-1:])


def _bands(length: int) -> list[tuple[int, int]]:
    return [(n * length // _GRID, math.ceil((n + 1) * length / _GRID)) for n in range(_GRID)]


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
