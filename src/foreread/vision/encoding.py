"""Decode, frame and describe image files on every core, in order and in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from foreread.archive.files import digest
from foreread.archive.framing import frame
from foreread.archive.pixels import decode
from foreread.errors import FileError
from foreread.parallel import in_order
from foreread.study import Floats, Image, Pixels
from foreread.vision.cache import DescriptorCache
from foreread.vision.trunk import Trunk


@dataclass(frozen=True, slots=True)
class Encoded:
    """`descriptors` has a row for each sampled frame that is not blank."""

    image: Image
    digest: str
    descriptors: Floats
    error: str | None = None


def encode(
    images: Iterable[Image], trunk: Trunk, cache: DescriptorCache | None = None
) -> Iterator[Encoded]:
    def one(image: Image) -> Encoded:
        try:
            key = digest(image.file)
            found = cache.get(key) if cache else None
            if found is None:
                shown = (
                    pixels for pixels in map(frame, decode(image.file)) if _shows_something(pixels)
                )
                found = np.array([trunk.describe(pixels) for pixels in shown], np.float32)
                found = found.reshape(-1, sum(trunk.parts))
                if cache:
                    cache.put(key, found)
        except FileError as error:
            return Encoded(image, "", np.empty((0, sum(trunk.parts)), np.float32), str(error))
        return Encoded(image, key, found)

    return in_order(one, images)


def _shows_something(pixels: Pixels) -> bool:
    return bool(cv2.meanStdDev(pixels)[1].any())
