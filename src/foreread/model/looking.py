"""The one pass over an archive's training images, and what is fitted to their descriptors."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foreread.archive.files import digest
from foreread.archive.problems import Problem
from foreread.archive.splits import patient_groups
from foreread.errors import ArchiveError, FileError
from foreread.model.plan import Plan
from foreread.parallel import in_order
from foreread.progress import Progress
from foreread.study import File, Floats, Indices, Study
from foreread.vision.cache import DescriptorCache
from foreread.vision.encoding import encode
from foreread.vision.familiarity import Familiarity, fit_familiarity
from foreread.vision.projection import Projection, fit_projection
from foreread.vision.trunk import Trunk

MIN_PATIENTS = 10
_SAMPLE = 3072


@dataclass(frozen=True, slots=True)
class Looked:
    """`studies` keep only their usable images, and `vectors` has a row for each of those."""

    studies: list[Study]
    groups: Indices
    vectors: Floats
    projection: Projection
    familiarity: Familiarity


def file_digests(studies: Iterable[Study], progress: Progress) -> dict[File, str]:
    """The digest of every image that can be read."""

    def one(file: File) -> str | None:
        with suppress(FileError):
            return digest(file)
        return None

    files = [image.file for study in studies for image in study.images]
    found = progress(in_order(one, files), "Reading images", len(files))
    return {file: key for key, file in zip(found, files, strict=True) if key}


def look(
    studies: Sequence[Study],
    digests: dict[File, str],
    trunk: Trunk,
    plan: Plan,
    progress: Progress,
    problems: list[Problem],
) -> Looked:
    """Descriptors stay on disk. Only a fixed sample of them is ever in memory."""
    images = [image for study in studies for image in study.images]
    with closing(DescriptorCache(trunk)) as cache:
        unusable = set()
        for encoded in progress(encode(images, trunk, cache), "Encoding images", len(images)):
            if len(encoded.descriptors):
                digests[encoded.image.file] = encoded.digest
            else:
                unusable.add(encoded.image)
                problems.append(Problem(encoded.image.file.name, encoded.error or "it is blank"))
        usable = (
            replace(s, images=tuple(i for i in s.images if i not in unusable)) for s in studies
        )
        studies = [study for study in usable if study.images]
        check_enough(studies, problems)
        groups = patient_groups(studies, digests)
        if groups.max() + 1 < MIN_PATIENTS:
            raise ArchiveError(
                f"Most studies share an image with another: fewer than {MIN_PATIENTS} are "
                "independent."
            )
        keys = [digests[image.file] for study in studies for image in study.images]
        chosen = np.sort(np.random.default_rng(plan.seed).permutation(len(keys))[:_SAMPLE])
        sample: Any = np.fromiter(
            (cache.mean(keys[n]) for n in chosen),
            np.dtype((np.float32, sum(trunk.parts))),
            len(chosen),
        )
        owners = np.repeat(groups, [len(study.images) for study in studies])
        familiarity = fit_familiarity(sample[:, -trunk.parts[-1] :], owners[chosen], trunk)
        projection = fit_projection(sample, trunk.parts, plan.dimensions)
        del sample
        blocks = np.array_split(np.arange(len(keys)), len(keys) // 256 + 1)
        vectors = np.concatenate(
            [projection(np.stack([cache.mean(keys[n]) for n in block])) for block in blocks]
        )
    return Looked(studies, groups, vectors, projection, familiarity)


def check_enough(studies: Sequence[Study], problems: Sequence[Problem]) -> None:
    patients = len({study.patient_id for study in studies})
    if patients < MIN_PATIENTS:
        first = "".join(f"\n  {problem}" for problem in problems[:5])
        raise ArchiveError(
            f"Training needs at least {MIN_PATIENTS} patients with images outside the test split, "
            f"and this archive has {patients}; studies with one patient id count once. "
            f"`foreread check` shows what was read.{first}"
        )
