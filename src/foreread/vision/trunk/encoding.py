"""Describe image files on every core, in order and in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from foreread.archive.files import digest
from foreread.errors import FileError
from foreread.runtime.parallel import in_order
from foreread.study import Image
from foreread.vision.trunk.cache import ImageCache
from foreread.vision.trunk.session import Features, Trunk


@dataclass(frozen=True, slots=True)
class Encoded:
    """A blank image has features of no frame, and so has one with an `error`."""

    image: Image
    digest: str
    features: Features
    error: str | None = None


def encode(
    images: Iterable[Image], trunk: Trunk, cache: ImageCache | None = None
) -> Iterator[Encoded]:
    def one(image: Image) -> Encoded:
        try:
            key = digest(image.file)
            found = cache.get(key) if cache else None
            if found is None:
                found = trunk.read(image.file)
                if cache:
                    cache.put(key, found)
        except FileError as error:
            return Encoded(image, "", trunk.describe([]), str(error))
        return Encoded(image, key, found)

    return in_order(one, images, trunk.threads)
