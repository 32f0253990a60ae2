"""Describe image files on every core, in order and in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from foreread.archive.files import digest, kind
from foreread.errors import FileError
from foreread.runtime.parallel import in_order
from foreread.study import Image
from foreread.vision.trunk.cache import ImageCache
from foreread.vision.trunk.session import Features, Trunk


@dataclass(frozen=True, slots=True)
class Encoded:
    """An image file's features, or the `error` that prevented them.

    A blank image has features of no frame, and so has one with an error. `examined` is what its
    DICOM header says that it is of, and `identified` whether the header names its study. A
    patient id is not enough, since an anonymiser may give every patient the same one.
    """

    image: Image
    digest: str
    features: Features
    error: str | None = None
    examined: str = ""
    identified: bool = False


def encode(
    images: Iterable[Image], trunk: Trunk, cache: ImageCache | None = None
) -> Iterator[Encoded]:
    def encode_image(image: Image) -> Encoded:
        try:
            key = digest(image.file)
            features = cache.get(key) if cache else None
            if features is None:
                features = trunk.read(image.file)
                if cache:
                    cache.put(key, features)
            if kind(image.file) != "dicom":
                return Encoded(image, key, features)
            # pydicom is slow to import, and a study of pictures does not need it.
            from foreread.archive.dicom.header import read_header

            header = read_header(image.file)
        except FileError as error:
            return Encoded(image, "", trunk.describe([]), str(error))
        return Encoded(image, key, features, None, header.examined, bool(header.study))

    return in_order(encode_image, images, trunk.threads)
