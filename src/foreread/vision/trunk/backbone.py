"""A transformers or timm image model, behind one interface."""

import inspect
import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from foreread.errors import needs_extra
from foreread.runtime.pretrained import loading
from foreread.vision.trunk.source import is_timm

# The mean and spread of each colour, for a model that does not give its own.
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# A block's normalised patches (images, rows, columns, channels), and its class token if it has one.
Layer = tuple[Tensor, Tensor | None]


class Backbone(nn.Module):
    """A pretrained transformers or timm image model in PyTorch, behind one interface."""

    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        self.name, self.size, self._timm = name, size, is_timm(name)
        with self.explained():
            model, mean, std = _from_timm(name, size) if self._timm else _from_transformers(name)
        self.model: Any = model.eval()
        self.mean = nn.Parameter(255 * torch.tensor(mean)[:, None, None], requires_grad=False)
        self.std = nn.Parameter(255 * torch.tensor(std)[:, None, None], requires_grad=False)

    def explained(self) -> Any:
        return loading(self.name, "an image encoder", "a transformers or timm image model")

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """The output of each block, or of each stage of a convolutional model, for RGB bytes."""
        scaled = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std
        if self._timm:
            options: dict[str, Any] = {"intermediates_only": True, "output_fmt": "NCHW"}
            return list(self.model.forward_intermediates(scaled, **options))
        resizes = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        options = {"interpolate_pos_encoding": True} if resizes else {}
        return list(self.model(scaled, output_hidden_states=True, **options).hidden_states[1:])

    def blocks(self) -> list[nn.Module]:
        """The model's blocks or stages, in order; none if it keeps them in no list."""
        lists = (
            list(module.children())
            for name, module in self.model.named_modules()
            if name.rpartition(".")[2] in ("layer", "layers", "blocks", "stages")
        )
        return next(lists, [])


def layer(output: Tensor) -> Layer:
    """Among tokens, the patches are the last square number; class and register tokens lead."""
    if output.ndim == 4:
        return _normalised(output.permute(0, 2, 3, 1)), None
    side, tokens = math.isqrt(output.shape[1]), _normalised(output)
    patches = tokens[:, -side * side :].reshape(len(tokens), side, side, -1)
    return patches, tokens[:, 0] if output.shape[1] > side * side else None


def _normalised(features: Tensor) -> Tensor:
    return functional.layer_norm(features, features.shape[-1:])


def _from_timm(name: str, size: int) -> tuple[Any, Any, Any]:
    with needs_extra("timm"):
        import timm

    source = (
        f"local-dir:{name}"
        if Path(name).is_dir()
        else name.replace("timm/", "hf-hub:timm/", name.startswith("timm/"))
    )
    model: Any = timm.create_model(source, pretrained=True)
    if hasattr(model, "set_input_size"):
        model.set_input_size(img_size=(size, size))
    return model, model.pretrained_cfg["mean"], model.pretrained_cfg["std"]


def _from_transformers(name: str) -> tuple[Any, Any, Any]:
    from transformers import AutoModel, ImageProcessingMixin

    whole = AutoModel.from_pretrained(name, trust_remote_code=False, attn_implementation="eager")
    bare_folder = Path(name).is_dir() and not any(Path(name).glob("*processor_config.json"))
    settings = {} if bare_folder else ImageProcessingMixin.get_image_processor_dict(name)[0]
    mean, std = settings.get("image_mean", _IMAGENET[0]), settings.get("image_std", _IMAGENET[1])
    return getattr(whole, "vision_model", whole).float(), mean, std
