"""The one pass over an archive's training images, and what is fitted to their descriptors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foreread.archive.files import digest
from foreread.archive.problems import Problem
from foreread.archive.splits import patient_groups
from foreread.errors import ArchiveError, FileError
from foreread.language.body_parts import body_parts
from foreread.model.plan import Plan
from foreread.runtime.cache import check_room, size_text
from foreread.runtime.parallel import in_order, one_thread
from foreread.runtime.progress import Progress
from foreread.study import File, Floats, Image, Indices, Study
from foreread.vision.familiarity import Familiarity, fit_familiarity
from foreread.vision.trunk.cache import ImageCache
from foreread.vision.trunk.encoding import encode
from foreread.vision.trunk.projection import Projection, fit_projection
from foreread.vision.trunk.session import Trunk

# Two for each of the five default folds. With fewer there is nothing to calibrate on.
MIN_PATIENTS = 10
# Images that the projection and the familiarity are fitted to. Both compare every pair of them, so
# this bounds their time and memory.
_SAMPLE = 3072
# Descriptors read from the cache at a time.
_BLOCK = 256


@dataclass(frozen=True, slots=True)
class ImageFeatures:
    """The training images after their one pass through the trunk.

    `studies` keep only their usable images. `groups` has a number for each study, the same where
    studies share a patient or a file. `digests` and `vectors` have a row for each image.
    `body_parts` are those that the DICOM headers name.
    """

    studies: list[Study]
    groups: Indices
    digests: list[str]
    vectors: Floats
    projection: Projection
    familiarity: Familiarity
    body_parts: tuple[str, ...]


def file_digests(studies: Iterable[Study], progress: Progress) -> dict[File, str]:
    """The digest of every image that can be read."""

    def digest_of(file: File) -> str | None:
        with suppress(FileError):
            return digest(file)
        return None

    files = [image.file for study in studies for image in study.images]
    keys = progress(in_order(digest_of, files), "Reading images", len(files))
    return {file: key for key, file in zip(keys, files, strict=True) if key}


def extract_features(
    studies: Sequence[Study],
    digests: dict[File, str],
    trunk: Trunk,
    cache: ImageCache,
    plan: Plan,
    progress: Progress,
    problems: list[Problem],
) -> ImageFeatures:
    """Features stay on disk. Only a fixed sample of the descriptors is ever in memory."""
    images = [image for study in studies for image in study.images]
    unusable = fill_cache(images, digests, trunk, cache, progress)
    problems += [Problem(image.file.name, reason) for image, reason in unusable.items()]
    usable = (replace(s, images=tuple(i for i in s.images if i not in unusable)) for s in studies)
    studies = [study for study in usable if study.images]
    check_enough(studies, problems)
    groups = patient_groups(studies, digests)
    if groups.max() + 1 < MIN_PATIENTS:
        raise ArchiveError(
            f"Most studies share an image with another: fewer than {MIN_PATIENTS} are independent."
        )
    keys = [digests[image.file] for study in studies for image in study.images]
    chosen, sample = _sample(keys, trunk, cache, plan)
    owners = np.repeat(np.arange(len(studies)), [len(study.images) for study in studies])[chosen]
    with one_thread():
        familiarity = fit_familiarity(
            sample[:, -trunk.parts[-1] :], [keys[n] for n in chosen], owners, groups[owners], trunk
        )
    projection = fit_projection(sample, trunk.parts, plan.dimensions)
    del sample
    vectors, parts = _projected(keys, cache, projection), _shared_parts(studies, plan)
    return ImageFeatures(studies, groups, keys, vectors, projection, familiarity, parts)


def _shared_parts(studies: Sequence[Study], plan: Plan) -> tuple[str, ...]:
    """A part that few patients' headers name may be a misfiled study's, and would point to them."""
    named = {(p, s.patient_id) for s in studies for text in s.examined for p in body_parts(text)}
    patients = Counter(part for part, _ in named)
    return tuple(sorted(part for part in patients if patients[part] >= plan.min_shared))


def reduce(
    keys: list[str], trunk: Trunk, cache: ImageCache, plan: Plan
) -> tuple[Projection, Floats]:
    """A projection of these cached images, and their vectors."""
    projection = fit_projection(_sample(keys, trunk, cache, plan)[1], trunk.parts, plan.dimensions)
    return projection, _projected(keys, cache, projection)


def fill_cache(
    images: Sequence[Image],
    digests: dict[File, str],
    trunk: Trunk,
    cache: ImageCache,
    progress: Progress,
) -> dict[Image, str]:
    """Encode the images that the cache lacks. Gives why each unusable one is so."""
    new = [i for i in images if i.file not in digests or not cache.has(digests[i.file])]
    needed = len(new) * cache.bytes_a_frame
    check_room(needed, f"Encoding {len(new):,} images")
    unusable, work = {}, f"Encoding images ({size_text(needed)} of cache)"
    for encoded in progress(encode(new, trunk, cache), work, len(new)):
        if encoded.error:
            unusable[encoded.image] = encoded.error
        else:
            digests[encoded.image.file] = encoded.digest
    blank = (i for i in images if i not in unusable and not cache.frames(digests[i.file]))
    return unusable | dict.fromkeys(blank, "it is blank")


def _sample(keys: list[str], trunk: Trunk, cache: ImageCache, plan: Plan) -> tuple[Indices, Floats]:
    chosen = np.sort(np.random.default_rng(plan.seed).permutation(len(keys))[:_SAMPLE])
    sample: Any = np.fromiter(
        (cache.descriptors(keys[n]).mean(0) for n in chosen),
        np.dtype((np.float32, sum(trunk.parts))),
        len(chosen),
    )
    return chosen, sample


def _projected(keys: list[str], cache: ImageCache, projection: Projection) -> Floats:
    blocks = (keys[start : start + _BLOCK] for start in range(0, len(keys), _BLOCK))
    return np.concatenate(
        [
            projection(np.stack([cache.descriptors(key).mean(0) for key in block]))
            for block in blocks
        ]
    )


def too_few_patients(studies: Sequence[Study]) -> str | None:
    """Why these studies are not enough to train on, if they are not."""
    patients = len({study.patient_id for study in studies})
    if patients >= MIN_PATIENTS:
        return None
    return (
        f"Training needs at least {MIN_PATIENTS} patients with images outside the test split, "
        f"and this archive has {patients}; studies with one patient id count once."
    )


def check_enough(studies: Sequence[Study], problems: Sequence[Problem]) -> None:
    if reason := too_few_patients(studies):
        first = "".join(f"\n  {problem}" for problem in problems[:5])
        raise ArchiveError(f"{reason} `foreread check` shows what was read.{first}")
