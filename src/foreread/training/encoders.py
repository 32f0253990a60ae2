"""Tune the plan's encoders on the archive, and describe its images with them."""

import shutil
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from foreread.errors import ArchiveError, needs_extra
from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.plan import Plan
from foreread.runtime.atomic import write_whole
from foreread.runtime.cache import keep_if_sound, seal, source_stamp, tuning_folder
from foreread.runtime.progress import Progress
from foreread.study import Flags, Floats
from foreread.training.features import fill_cache, reduce
from foreread.training.sections import truth_of
from foreread.training.training_set import TrainingSet
from foreread.vision.finetune.settings import TuningSettings
from foreread.vision.trunk.cache import ImageCache
from foreread.vision.trunk.projection import Projection
from foreread.vision.trunk.session import Trunk


@dataclass(frozen=True, slots=True)
class TunedEncoders:
    """The encoders that were tuned on an archive, and the training images as they describe them.

    `vectors` has a row for each image. `unseen` marks the studies that were kept out of tuning.
    """

    trunks: list[Trunk]
    projections: list[Projection]
    vectors: Floats
    unseen: Flags


def tune_encoders(
    training_set: TrainingSet,
    taxonomy: Taxonomy,
    settings: TuningSettings,
    plan: Plan,
    progress: Progress,
) -> TunedEncoders:
    """One fold of patients is kept out: an encoder is too sure of the images that it learned."""
    with needs_extra("llm"):
        from foreread.vision.finetune.training import LossConstants, TuningCase, tune
        from foreread.vision.trunk.export import export_trunk

    count = training_set.modality_count if settings.per_modality else 1
    encoders, unseen = training_set.modalities.classes % count, training_set.folds == 0
    examples = []
    for section, (name, cases) in enumerate(training_set.cases.items()):
        if not any(unseen[case.study] for case in cases):
            raise ArchiveError(f"The section '{name}' has too few cases to tune an encoder.")
        examples += [
            TuningCase(
                section,
                tuple((training_set.images[n].file, int(encoders[n])) for n in case.images),
                truth,
            )
            for case, truth in zip(cases, truth_of(name, cases, taxonomy), strict=True)
            if not unseen[case.study]
        ]
    retriever, digests = plan.retriever, training_set.features.digests
    constants = (
        LossConstants(plan.logit_adjustment, 0, 0)
        if settings.loss == "findings"
        else LossConstants(0, retriever.contrastive_weight, retriever.temperature)
    )
    described = [
        (e.section, [(f.name, n) for f, n in e.images], e.truth.tolist()) for e in examples
    ]
    folder = tuning_folder(
        settings, source_stamp(settings.encoder), constants, plan.seed, digests, described
    )
    paths = [folder / f"encoder-{n}.onnx" for n in range(count)]
    if not all(map(keep_if_sound, paths)):
        backbones = tune(examples, count, settings, constants, plan.seed, folder, progress)
        for path, backbone in zip(paths, progress(backbones, "Exporting", count), strict=True):
            write_whole(path, export_trunk(backbone, None))
            seal(path)
        shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    trunks, reduced = [Trunk(path.read_bytes()) for path in paths], []
    known = {image.file: digest for image, digest in zip(training_set.images, digests, strict=True)}
    for number, trunk in enumerate(trunks):
        rows = np.flatnonzero(encoders == number)
        with closing(ImageCache(trunk)) as cache:
            fill_cache([training_set.images[n] for n in rows], known, trunk, cache, progress)
            reduced.append(reduce([digests[n] for n in rows], trunk, cache, plan))
    width = min(reduced_vectors.shape[1] for _, reduced_vectors in reduced)
    vectors = np.zeros((len(encoders), width), np.float32)
    for number, (_, reduced_vectors) in enumerate(reduced):
        vectors[encoders == number] = reduced_vectors[:, :width]
    cut = [
        Projection(mean=projection.mean, basis=projection.basis[:, :width])
        for projection, _ in reduced
    ]
    return TunedEncoders(trunks, cut, vectors, unseen)
