"""Keep each patient, and each image, on one side of every split."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foreread.archive.problems import Problem
from foreread.study import File, Indices, Study

# A file that this many patients have is a logo or a placeholder. Among fewer it may be a scan that
# was filed twice, which must not cross a split.
_STOCK_PATIENTS = 5


def training_studies(
    studies: Sequence[Study], digests: Mapping[File, str]
) -> tuple[list[Study], list[Problem]]:
    """The studies outside the test split that share no patient and no image with it."""
    studies, problems = _without_stock_images(studies, digests)
    tests = [study for study in studies if study.split == "test"]
    patients = {study.patient_id: study for study in tests}
    pictures = {
        digests[i.file]: study for study in tests for i in study.images if i.file in digests
    }
    kept = []
    for study in studies:
        if study.split == "test":
            continue
        shared = next((i.file for i in study.images if digests.get(i.file) in pictures), None)
        if study.patient_id in patients:
            what = (
                f"patient {study.patient_id} is also in test study {patients[study.patient_id].id}"
            )
        elif shared:
            what = f"image {shared.name} is also in test study {pictures[digests[shared]].id}"
        else:
            kept.append(study)
            continue
        problems.append(
            Problem(study.where, f"{what}, so study {study.id} is left out of training")
        )
    return kept, problems


def _without_stock_images(
    studies: Sequence[Study], digests: Mapping[File, str]
) -> tuple[list[Study], list[Problem]]:
    """A logo or a placeholder that many patients have shows none of them, and links none."""
    owners: dict[str, dict[str, File]] = defaultdict(dict)
    for study in studies:
        for file in (image.file for image in study.images if image.file in digests):
            owners[digests[file]].setdefault(study.patient_id, file)
    stock = {key: files for key, files in owners.items() if len(files) >= _STOCK_PATIENTS}
    problems = [
        Problem(
            next(iter(files.values())).name,
            f"{len(files)} patients have this same file, so it is not used",
        )
        for files in stock.values()
    ]
    kept = (tuple(i for i in study.images if digests.get(i.file) not in stock) for study in studies)
    return [replace(s, images=images) for s, images in zip(studies, kept, strict=True)], problems


def patient_groups(studies: Sequence[Study], digests: Mapping[File, str]) -> Indices:
    """A number for each study, the same for studies that share a patient or an image."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first: dict[tuple[str, str], int] = {}
    links = [
        (number, first.setdefault(key, number))
        for number, study in enumerate(studies)
        for key in (
            ("patient", study.patient_id),
            *(("image", digests[i.file]) for i in study.images),
        )
    ]
    graph = coo_array(
        (np.ones(len(links), bool), tuple(zip(*links, strict=True))), (len(studies),) * 2
    )
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def assign_folds(groups: Indices, count: int, seed: int) -> Indices:
    """Folds of nearly equal numbers of groups, in a seeded order."""
    distinct, inverse = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(distinct)) % count)[inverse]
