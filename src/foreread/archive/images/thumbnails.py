"""Small pictures of archive cases, with burned-in text painted out."""

import io
from typing import Any

import cv2
import numpy as np
import PIL.Image

from foreread.archive.images.framing import frame
from foreread.study import Pixels

# Text is sought on a copy of this size, so the sizes below hold at any resolution.
_WORKING_SIDE = 512
# Pixels. A mark narrower than this may be a letter's stroke.
_STROKE = 11
# Grey levels by which a stroke must stand out from what is beside it.
_CONTRAST = 45


def thumbnail(pixels: Pixels, side: int = 160) -> bytes:
    picture = PIL.Image.fromarray(mask_text(frame(pixels)))
    picture.thumbnail((side, side))
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=80)
    return saved.getvalue()


def mask_text(pixels: Pixels) -> Pixels:
    """Black out every row of thin, sharp marks, light or dark. It errs toward masking."""
    scale = _WORKING_SIDE / max(pixels.shape[:2])
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    working = cv2.resize(
        pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    brightness = np.maximum.reduce(cv2.split(working))
    mask = np.zeros_like(brightness)
    for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        # Letters have upright strokes side by side; tissue layers and vessels run lengthwise.
        upright = cv2.morphologyEx(brightness, operation, np.ones((1, _STROKE), np.uint8))
        strokes: Any = (upright > _CONTRAST).astype(np.uint8)
        strokes = cv2.morphologyEx(strokes, cv2.MORPH_OPEN, np.ones((4, 1), np.uint8))
        rows = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, 21), np.uint8))
        rows = cv2.morphologyEx(rows, cv2.MORPH_OPEN, np.ones((3, 15), np.uint8))
        mask |= cv2.dilate(rows, np.ones((15, 25), np.uint8))
    covered = cv2.resize(mask, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(cv2.bitwise_and(pixels, pixels, mask=1 - covered), np.uint8)
