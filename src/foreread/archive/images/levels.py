"""Bring pixels of any depth to 8-bit RGB of a workable size."""

import cv2
import numpy as np
import numpy.typing as npt

from foreread import limits
from foreread.errors import FileError
from foreread.study import Pixels

# Of 256. A picture whose top bits span fewer would look flat, so it is stretched instead.
_FEWEST_LEVELS = 64


def check_size(rows: int, columns: int, frames: int = 1) -> None:
    """Raise if an image file is past a limit."""
    if rows * columns > limits.PIXELS:
        raise FileError(f"it has {columns:,} x {rows:,} pixels; the limit is {limits.PIXELS:,}")
    if frames > limits.FRAMES:
        raise FileError(f"it has {frames:,} frames; the limit is {limits.FRAMES:,}")


def to_8_bits(values: npt.NDArray[np.generic]) -> Pixels:
    """Keep the top 8 of the 10, 12, 14 or 16 bits in use; stretch what that would leave flat."""
    if values.dtype == np.uint8:
        return values.view(np.uint8)
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    low, high = values.min().item(), values.max().item()
    if values.dtype.kind in "iu" and low >= 0:
        shift = max((high.bit_length() + 1) // 2 * 2 - 8, 0)
        if (high >> shift) - (low >> shift) >= _FEWEST_LEVELS:
            return np.right_shift(values, shift).astype(np.uint8)  # type: ignore[no-any-return]
    return stretch(values, low, high)


def stretch(values: npt.NDArray[np.generic], low: float, high: float) -> Pixels:
    scaled = values.astype(np.float32)
    scaled -= low
    scaled *= 256 / (high - low) if high > low else 0
    return np.clip(scaled, 0, 255, out=scaled).astype(np.uint8)


def to_rgb(pixels: Pixels, longest_side: int) -> Pixels:
    scale = longest_side / max(pixels.shape[:2])
    if scale < 1:
        size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels)
