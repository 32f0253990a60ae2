"""Draft an archive's test studies and score every stage."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from foreread.archive.reading import Archive
from foreread.draft import Draft
from foreread.errors import ArchiveError
from foreread.evaluation.result import Evaluation, bootstrap
from foreread.evaluation.scoring import Labels, Metric, labels_of, score_texts, share
from foreread.language.detection import readable_studies
from foreread.model.cases import case_key
from foreread.model.model import Model
from foreread.model.sighting import Sighting
from foreread.model.state import State, Writing
from foreread.progress import Progress
from foreread.study import Study
from foreread.vision.cache import DescriptorCache

_RECALL_AT = (1, 5)


def evaluate_model(model: Model, archive: Archive, progress: Progress) -> Evaluation:
    """The test split or, in an archive without one, every patient that the model has not seen."""
    state, writing = model.state, model.state.writing
    tests = [study for study in archive.studies if study.split == "test"] or list(archive.studies)
    if not tests:
        raise ArchiveError(
            "The archive has no study with images. `foreread check` shows what was read."
        )
    drafting = writing is not None and all(study.report for study in tests)
    if writing and drafting:
        rules, tests, _ = readable_studies(tests)
        if rules.code != writing.taxonomy.language:
            raise ArchiveError(
                f"The archive's reports are in {rules.name}, and the model's are not."
            )
    with closing(DescriptorCache(model.trunk)) as cache:
        seen = list(progress(model.sight(tests, cache), "Encoding test studies", len(tests)))
    learned = {
        study.patient_id for study, found in seen if case_key(study, found.digests) in state.cases
    }
    seen = [(study, found) for study, found in seen if study.patient_id not in learned]
    if not seen:
        raise ArchiveError(
            "The model was trained on every patient that could be tested. Add a split column with "
            "some rows marked test and train again, or give another archive. The model's card.md "
            "has cross-validated figures."
        )
    patients = np.unique([study.patient_id for study, _ in seen], return_inverse=True)[1]
    metrics, constant, drafts = _routing(seen, state), {}, []
    if writing and drafting:
        drafts = [model.drafter.draft(*pair) for pair in progress(seen, "Drafting", len(seen))]
        references = [study.report for study, _ in seen]
        truth = labels_of(references, writing)
        written = score_texts([draft.text for draft in drafts], references, truth, writing)
        metrics = written | _retrieval(drafts, truth, writing) | metrics | _caution(drafts, truth)
        constant = score_texts([writing.commonest_report] * len(seen), references, truth, writing)
    if not metrics:
        raise ArchiveError(
            "The test studies have neither reports nor organ labels that this model can be "
            "scored on."
        )
    return Evaluation(
        len(seen), bootstrap(metrics, patients), bootstrap(constant, patients), tuple(drafts)
    )


def _routing(seen: Sequence[tuple[Study, Sighting]], state: State) -> dict[str, Metric]:
    """The share of labelled images that reached their class. One set aside counts as missed."""
    metrics = {}
    for name, field, router in (
        ("router", "organ", state.organ_router),
        ("modality", "modality", state.modality_router),
    ):
        if router:
            pairs = []
            for study, found in seen:
                classes = found.organs if field == "organ" else found.modalities
                right = sum(
                    getattr(i, field) == router.names[n]
                    for i, n in zip(found.images, classes, strict=True)
                )
                pairs.append(
                    (right, sum(getattr(image, field) in router.names for image in study.images))
                )
            metrics[f"{name}_accuracy"] = share(pairs)
    return metrics


def _retrieval(
    drafts: Sequence[Draft], truth: Sequence[Labels], writing: Writing
) -> dict[str, Metric]:
    """A hit is a neighbour with exactly the report's findings, features and qualifiers aside."""
    main, cases = {}, {}
    for name, section in writing.sections.items():
        labels = np.array(["", *section.labels])
        main[name] = set(labels[section.decision.findings].tolist())
        cases[name] = {
            key: main[name].intersection(labels[row])
            for key, row in zip(section.cases, section.truth, strict=True)
        }

    def recall(draft: Draft, true: Labels, depth: int) -> tuple[int, int]:
        hits = sum(
            any(cases[s.name][n.case] == true[s.name] & main[s.name] for n in s.neighbours[:depth])
            for s in draft.sections
            if s.name in true
        )
        return hits, len(true)

    pairs = list(zip(drafts, truth, strict=True))
    return {f"r@{depth}": share([recall(*pair, depth) for pair in pairs]) for depth in _RECALL_AT}


def _caution(drafts: Sequence[Draft], truth: Sequence[Labels]) -> dict[str, Metric]:
    """How often the model holds back, and how often it should have."""
    states = [
        [(s.state, bool(true[s.name])) for s in draft.sections if s.name in true]
        for draft, true in zip(drafts, truth, strict=True)
    ]
    return {
        "drafted": share([(draft.status == "drafted", 1) for draft in drafts]),
        "uncertain": share([(sum(state == "uncertain" for state, _ in s), len(s)) for s in states]),
        "abnormal_called_normal": share(
            [(s.count(("normal", True)), sum(ill for _, ill in s)) for s in states]
        ),
    }
