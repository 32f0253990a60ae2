"""The cache of exported trunks, and of what a trunk found in each image."""

from collections.abc import Iterable, Sequence
from contextlib import closing

import numpy as np

from foreread.errors import ModelError, needs_extra
from foreread.runtime.cache import (
    KeyValueCache,
    cache_folder,
    cached_file,
    fingerprint,
    source_stamp,
)
from foreread.study import Floats, Patches
from foreread.vision.trunk.session import Features, Trunk

# Raise this whenever decoding, framing or the export changes what is cached.
_RECIPE = 2
# The letter after a digest that says what an entry holds.
_KINDS = _DESCRIPTORS, _PATCHES, _THUMBNAIL, _SAMPLED_BY = "dpts"
# Change this whenever other frames of a loop are chosen. Still images keep their entries.
_SAMPLING = b"2"


def cached_trunk(name: str, size: int, depths: Sequence[float]) -> bytes:
    path = cache_folder() / f"trunk-{fingerprint(_RECIPE, source_stamp(name), size, depths)}.onnx"

    def export() -> bytes:
        with needs_extra("train"):
            from foreread.vision.trunk.backbone import Backbone
            from foreread.vision.trunk.export import export_trunk

        return export_trunk(Backbone(name, size), depths)

    return cached_file(path, export)


class ImageCache:
    """The features and thumbnails of the images that one trunk has encoded, on the disk.

    They go by the digest of a file's bytes, so a moved or renamed image is still known.
    """

    def __init__(self, trunk: Trunk) -> None:
        self._width, self._shape = sum(trunk.parts), trunk.patch_shape
        self._entries = KeyValueCache(f"images-{_RECIPE}-{trunk.fingerprint}")
        self.bytes_a_frame = 2 * self._width + self._shape[0] * self._shape[1]

    def has(self, digest: str) -> bool:
        """Whether an image's features are here and, for a loop, are of the frames chosen now."""
        if self._entries.size(digest + _DESCRIPTORS) is None:
            return False
        return self.frames(digest) <= 1 or self._entries.get(digest + _SAMPLED_BY) == _SAMPLING

    def frames(self, digest: str) -> int:
        return (self._entries.size(digest + _DESCRIPTORS) or 0) // (2 * self._width)

    def get(self, digest: str) -> Features | None:
        if not self.has(digest):
            return None
        descriptors = self.descriptors(digest)
        patches = (
            self.patches(digest) if self._shape[0] else np.empty((len(descriptors), 0, 0), np.int8)
        )
        return Features(descriptors, patches)

    def put(self, digest: str, features: Features) -> None:
        self._entries.put(digest + _PATCHES, features.patches.tobytes())
        self._entries.put(digest + _DESCRIPTORS, features.descriptors.astype(np.float16).tobytes())
        if len(features.descriptors) > 1:
            self._entries.put(digest + _SAMPLED_BY, _SAMPLING)

    def descriptors(self, digest: str) -> Floats:
        kept = np.frombuffer(self._kept(digest + _DESCRIPTORS), np.float16)
        return kept.reshape(-1, self._width).astype(np.float32)

    def patches(self, digest: str) -> Patches:
        return np.frombuffer(self._kept(digest + _PATCHES), np.int8).reshape(-1, *self._shape)

    def thumbnail(self, digest: str) -> bytes | None:
        return self._entries.get(digest + _THUMBNAIL)

    def put_thumbnail(self, digest: str, picture: bytes) -> None:
        self._entries.put(digest + _THUMBNAIL, picture)

    def close(self) -> None:
        self._entries.close()

    def _kept(self, key: str) -> bytes:
        if (kept := self._entries.get(key)) is None:
            raise ModelError(
                f"The cache {self._entries.path} was emptied while in use. Train again."
            )
        return kept


def forget_images(digests: Iterable[str]) -> None:
    """Remove these images from every trunk's cache."""
    keys = [digest + kind for digest in digests for kind in _KINDS]
    for path in cache_folder().glob("images-*.sqlite"):
        with closing(KeyValueCache(path.stem)) as entries:
            entries.remove(keys)
