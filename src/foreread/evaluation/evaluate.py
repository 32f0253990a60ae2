"""Draft an archive's test studies and score every stage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foreread.archive.read import Archive
from foreread.draft import Draft
from foreread.drafting.model import Model
from foreread.errors import ArchiveError
from foreread.evaluation.confidence import calls_of, score_confidence
from foreread.evaluation.page import evaluation_page
from foreread.evaluation.result import Evaluation, Scores, bootstrap
from foreread.evaluation.scoring import Metric, share
from foreread.evaluation.test_set import TestSet
from foreread.language.reports import Labels
from foreread.llm.client import Llm
from foreread.model.state import ReportModel
from foreread.runtime.progress import Progress

# A column with more values is probably an id, and its groups too small to compare.
_MOST_GROUPS = 50
# The scores that each group gets.
_BY_GROUP = ("macro_f1", "micro_f1", "balanced_accuracy", "cider", "router_accuracy", "uncertain")


def evaluate_model(
    model: Model, archive: Archive, judge: Llm | None, progress: Progress
) -> Evaluation:
    tests = TestSet(model, archive, progress)
    metrics, patients, count = _routing(tests, model), tests.patients, len(tests.observed)
    if not tests.has_reports:
        if not metrics:
            raise ArchiveError(
                "The test studies have neither reports nor organ labels that this model can be "
                "scored on."
            )
        scores = Evaluation(count, bootstrap(metrics, patients), groups=_by_group(metrics, tests))
        return replace(scores, html=evaluation_page(scores, tests, None))
    writing, drafter = model.writing, model.drafter
    drafts = [drafter.draft(*pair) for pair in progress(tests.observed, "Drafting", count)]
    near = [{s.name: s.neighbours for s in draft.sections if s.neighbours} for draft in drafts]
    labels = [
        {
            name: [writing.sections[name].labels_of(n.case) for n in cases]
            for name, cases in neighbours.items()
        }
        for neighbours in near
    ]
    calls = calls_of(drafts, tests.truth, writing)
    metrics = (
        tests.score([draft.text for draft in drafts], judge)
        | tests.score_retrieval(labels)
        | metrics
    )
    metrics |= _caution(drafts, tests.truth, writing) | score_confidence(calls, count)
    nearest = [
        drafter.report(
            {name: model.case_text(cases[0].case, name) for name, cases in neighbours.items()}
        )
        for neighbours in near
    ]
    baselines = {
        "constant": tests.score([writing.commonest_report] * count, judge),
        "nearest": tests.score(nearest),
    }
    scores = Evaluation(
        count,
        bootstrap(metrics, patients),
        constant=bootstrap(baselines["constant"], patients),
        nearest=bootstrap(baselines["nearest"], patients),
        gains={
            name: bootstrap(metrics, patients, baseline) for name, baseline in baselines.items()
        },
        groups=_by_group(metrics, tests),
        drafts=tuple(drafts),
    )
    return replace(scores, html=evaluation_page(scores, tests, calls))


def _by_group(metrics: dict[str, Metric], tests: TestSet) -> dict[str, Scores]:
    groups = np.array([study.group for study, _ in tests.observed])
    if not any(groups):
        return {}
    if len(names := np.unique(groups)) > _MOST_GROUPS:
        raise ArchiveError(
            f"The column has {len(names):,} values; at most {_MOST_GROUPS} can be compared."
        )
    scores = {}
    for name in names:
        members = groups == name
        cut = {
            key: replace(m, counts=m.counts[members])
            for key, m in metrics.items()
            if key in _BY_GROUP
        }
        scores[f"{name or '(empty)'}, {members.sum():,} studies"] = bootstrap(
            cut, tests.patients[members]
        )
    return scores


def _routing(tests: TestSet, model: Model) -> dict[str, Metric]:
    """The share of labelled images that reached their class. One set aside counts as missed."""
    metrics = {}
    for name, field, router in (
        ("router", "organ", model.state.organ_router),
        ("modality", "modality", model.state.modality_router),
    ):
        if router:
            pairs = [
                (
                    sum(
                        getattr(observed.image, field) == router.names[getattr(observed, field)]
                        for observed in observation.images
                    ),
                    sum(getattr(image, field) in router.names for image in study.images),
                )
                for study, observation in tests.observed
            ]
            metrics[f"{name}_accuracy"] = share(pairs)
    return metrics


def _caution(
    drafts: Sequence[Draft], truth: Sequence[Labels], writing: ReportModel
) -> dict[str, Metric]:
    """How often the model holds back, and how often it should have."""
    abnormal = {s.name: writing.taxonomy.abnormal(s.name) for s in writing.layout.sections}
    states = [
        [(s.state, bool(true[s.name] & abnormal[s.name])) for s in draft.sections if s.name in true]
        for draft, true in zip(drafts, truth, strict=True)
    ]
    return {
        "drafted": share([(draft.status == "drafted", 1) for draft in drafts]),
        "uncertain": share([(sum(state == "uncertain" for state, _ in s), len(s)) for s in states]),
        "abnormal_called_normal": share(
            [(s.count(("normal", True)), sum(ill for _, ill in s)) for s in states]
        ),
    }
