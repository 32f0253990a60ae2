"""A study's images and heat maps, as a browser shows them."""

import io

import cv2
import numpy as np
import PIL.Image

from foreread.archive.images.decode import decode
from foreread.review.refusals import Missing
from foreread.study import File, Floats

# In pixels: what a browser draws with ease, and a thumbnail on a dense screen.
_FULL_SIDE, _SMALL_SIDE = 4096, 192
_OPACITY = 190  # of 255, so that the image shows through the hottest spot


def picture(file: File, frame: int, small: bool) -> tuple[bytes, int]:
    """A PNG of one frame, and how many frames can be shown."""
    frames = decode(file, _SMALL_SIDE if small else _FULL_SIDE)
    if frame >= len(frames):
        raise Missing("The image has no such frame.")
    return _png(PIL.Image.fromarray(frames[frame])), len(frames)


def overlay(heat: Floats) -> bytes:
    """Clear where the heat is 0, and brightest where it is 1."""
    levels = (255 * heat).astype(np.uint8)
    colours = cv2.applyColorMap(levels // 2 + 127, cv2.COLORMAP_INFERNO)[..., ::-1]
    return _png(PIL.Image.fromarray(np.dstack([colours, (_OPACITY * heat).astype(np.uint8)])))


def _png(image: PIL.Image.Image) -> bytes:
    saved = io.BytesIO()
    image.save(saved, "PNG", compress_level=1)
    return saved.getvalue()
