"""Draft an archive's test studies and score every stage."""

from dataclasses import replace

import numpy as np

from foreread.archive.read import Archive
from foreread.drafting.model import Model
from foreread.errors import ArchiveError
from foreread.evaluation.confidence import calls_of, score_confidence
from foreread.evaluation.glossary import LEADING
from foreread.evaluation.intervals import Scores, bootstrap
from foreread.evaluation.page import evaluation_page
from foreread.evaluation.result import Evaluation
from foreread.evaluation.scoring import Metric, best_f1_labels, counted, read_texts, score_f1, share
from foreread.evaluation.test_set import TestSet
from foreread.llm.client import Llm
from foreread.runtime.progress import Progress

# A column with more values is probably an id, and its groups too small to compare.
_MOST_GROUPS = 50
# The scores that each group gets.
_BY_GROUP = (*LEADING, "macro_f1", "micro_f1", "balanced_accuracy", "cider", "router_accuracy")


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
    calls, texts = calls_of(drafts, tests.truth, writing), [draft.text for draft in drafts]
    written = read_texts(texts, writing)
    guessed = [best_f1_labels(draft, writing, model.state.plan.calibrated) for draft in drafts]
    metrics = (
        tests.score(texts, judge)
        | tests.questions.of_drafts(drafts, written)
        | {"drafted": counted([(draft.status == "drafted", 1) for draft in drafts])}
        | {f"best_{key}": f1 for key, f1 in score_f1(guessed, tests.truth, writing).items()}
        | tests.score_retrieval(labels)
        | metrics
        | score_confidence(calls, count)
    )
    metrics = {key: metrics[key] for key in LEADING if key in metrics} | metrics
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
    for baseline in baselines.values():  # a fixed text has no threshold to choose
        baseline |= {f"best_{key}": baseline[key] for key in ("macro_f1", "micro_f1")}
    baselines["template"] = tests.questions.of_template()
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
        template=bootstrap(baselines["template"], patients),
        findings=tuple(tests.questions.by_finding(written, patients)),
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
