"""An encoder whose last blocks learn, and whose frozen part need run only once an image."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from foreread.errors import SettingsError
from foreread.vision.finetune.settings import TuningSettings
from foreread.vision.trunk.backbone import Backbone, layer


class _Reached(Exception):
    """Stops a forward pass at the first block that learns."""


class TunableEncoder(nn.Module):
    """A pretrained image encoder of which only the last blocks learn, or else all of it.

    `forward` takes what `prepare` gives, and returns the mean of the last block's patches.
    """

    def __init__(self, settings: TuningSettings) -> None:
        super().__init__()
        self.backbone = Backbone(settings.encoder, settings.image_size)
        self._tail: list[nn.Module] = []
        self._arguments: tuple[Any, Any] = (), {}
        self._skips = False
        if settings.last_blocks:
            self._tail = self.backbone.blocks()[-settings.last_blocks :]
            if not self._tail:
                raise SettingsError(
                    f"{settings.encoder} has no list of blocks. Set last_blocks to null."
                )
            self.backbone.requires_grad_(False)
            for block in self._tail:
                block.requires_grad_(True)
        self.eval()
        with torch.no_grad(), self.backbone.explained():
            trial = torch.randint(256, (2, settings.image_size, settings.image_size, 3))
            whole = self(trial)
            self.width: int = whole.shape[1]
            if self._tail and settings.cache_activations:
                self._skips = True
                self._skips = self._agrees(trial, whole)

    def train(self, mode: bool = True) -> "TunableEncoder":
        """Dropout and batch statistics stay off: a batch is a few studies."""
        return super().train(False)

    def prepare(self, pixels: Tensor) -> Tensor:
        """What the blocks that learn start from or, where that cannot be kept, the pixels."""
        if not self._skips:
            return pixels

        def stop(_: nn.Module, given: tuple[Any, ...], named: dict[str, Any]) -> None:
            self._arguments = given[1:], named
            raise _Reached(given[0])

        try:
            with self._tail[0].register_forward_pre_hook(stop, with_kwargs=True), torch.no_grad():
                self.backbone(pixels)
        except _Reached as reached:
            pixels = reached.args[0].half()
        return pixels

    def forward(self, prepared: Tensor) -> Tensor:
        if not self._skips:
            return layer(self.backbone(prepared)[-1])[0].mean((1, 2))
        output: Any = prepared.float()
        for block in self._tail:
            output = block(output, *self._arguments[0], **self._arguments[1])
            output = output[0] if isinstance(output, tuple) else output
        return layer(output)[0].mean((1, 2))

    def _agrees(self, pixels: Tensor, whole: Tensor) -> bool:
        """Some architectures pass more from block to block than one tensor."""
        with suppress(RuntimeError, TypeError, IndexError):
            apart = torch.cat([self.prepare(image[None]) for image in pixels])
            return torch.allclose(self(apart), whole, atol=0.02)
        return False
