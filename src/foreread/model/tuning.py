"""Tune the plan's encoders on the archive, and describe its images with them."""

import shutil
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from foreread.cache import source_stamp, workshop, write_whole
from foreread.errors import ArchiveError, needs_extra
from foreread.language.taxonomy import Taxonomy
from foreread.model.looking import fill_cache, reduce
from foreread.model.plan import Plan
from foreread.model.section_training import truth_of
from foreread.model.sorting import Sorted
from foreread.progress import Progress
from foreread.study import Flags, Floats
from foreread.vision.cache import ImageCache
from foreread.vision.projection import Projection
from foreread.vision.trunk import Trunk
from foreread.vision.tuning_settings import Tuning


@dataclass(frozen=True, slots=True)
class Tuned:
    """`vectors` has a row for each image. `unseen` are the studies that were kept out of tuning."""

    trunks: list[Trunk]
    projections: list[Projection]
    vectors: Floats
    unseen: Flags


def tune_encoders(
    found: Sorted, taxonomy: Taxonomy, settings: Tuning, plan: Plan, progress: Progress
) -> Tuned:
    """One fold of patients is kept out: an encoder is too sure of the images that it learned."""
    with needs_extra("llm"):
        from foreread.vision.export import export_trunk
        from foreread.vision.tuning import Constants, Example, tune

    count = found.modality_count if settings.per_modality else 1
    encoders, unseen = found.modalities.classes % count, found.folds == 0
    examples = []
    for section, (name, cases) in enumerate(found.cases.items()):
        if not any(unseen[case.study] for case in cases):
            raise ArchiveError(f"The section '{name}' has too few cases to tune an encoder.")
        examples += [
            Example(
                section, tuple((found.images[n].file, int(encoders[n])) for n in case.images), truth
            )
            for case, truth in zip(cases, truth_of(name, cases, taxonomy), strict=True)
            if not unseen[case.study]
        ]
    retriever, digests = plan.retriever, found.looked.digests
    constants = (
        Constants(plan.logit_adjustment, 0, 0)
        if settings.loss == "findings"
        else Constants(0, retriever.contrastive_weight, retriever.temperature)
    )
    lessons = [(e.section, [(f.name, n) for f, n in e.images], e.truth.tolist()) for e in examples]
    folder = workshop(
        settings, source_stamp(settings.encoder), constants, plan.seed, digests, lessons
    )
    paths = [folder / f"encoder-{n}.onnx" for n in range(count)]
    if not all(path.exists() for path in paths):
        backbones = tune(examples, count, settings, constants, plan.seed, folder, progress)
        for path, backbone in zip(paths, progress(backbones, "Exporting", count), strict=True):
            write_whole(path, export_trunk(backbone, None))
        shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    trunks, reduced = [Trunk(path.read_bytes()) for path in paths], []
    known = {image.file: digest for image, digest in zip(found.images, digests, strict=True)}
    for number, trunk in enumerate(trunks):
        rows = np.flatnonzero(encoders == number)
        with closing(ImageCache(trunk)) as cache:
            fill_cache([found.images[n] for n in rows], known, trunk, cache, progress)
            reduced.append(reduce([digests[n] for n in rows], trunk, cache, plan))
    width = min(own.shape[1] for _, own in reduced)
    vectors = np.zeros((len(encoders), width), np.float32)
    for number, (_, own) in enumerate(reduced):
        vectors[encoders == number] = own[:, :width]
    cut = [Projection(mean=own.mean, basis=own.basis[:, :width]) for own, _ in reduced]
    return Tuned(trunks, cut, vectors, unseen)
