"""Score texts against reference reports. Every score is a function of sums over studies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from foreread.draft import Draft
from foreread.evaluation import text_metrics
from foreread.evaluation.text_metrics import Table
from foreread.evidence import EVEN_ODDS
from foreread.language.labelling import ReportLabeller
from foreread.language.parse.tokens import tokens
from foreread.language.privacy.blanks import BLANK
from foreread.language.reports import Labels, read_report
from foreread.language.taxonomy.findings import OTHER
from foreread.model.state import ReportModel

# Test reports that must state a label for F1 to count it. With fewer its F1 is mostly chance.
_MIN_SUPPORT = 3
_BARE_HEADING = re.compile(r"(?m)^[^:：\n]*[:：][ .。]*$")


@dataclass(frozen=True, slots=True)
class Metric:
    """A score in a form that can be resampled by patient.

    `counts` has a row for each study, and `value` turns their sum into the score. If it
    `counts_cases`, each row is so many cases of so many.
    """

    counts: Table
    value: Callable[[Table], float]
    counts_cases: bool = False


class Reading(NamedTuple):
    """A report or a draft as the labeller reads it: each section's blanked text, and its labels."""

    sections: dict[str, str]
    labels: Labels


def share(pairs: Sequence[tuple[float, float]]) -> Metric:
    """The metric for each study's (part, whole)."""
    return Metric(np.array(pairs, np.float64), lambda total: ratio(total[0], total[1]))


def counted(pairs: Sequence[tuple[int, int]]) -> Metric:
    """A `share` of cases, whose score also says how many of how many."""
    return replace(share(pairs), counts_cases=True)


def read_texts(texts: Sequence[str], writing: ReportModel) -> list[Reading]:
    """Drafts, or any texts that stand in for them."""
    layout, taxonomy = writing.layout, writing.taxonomy
    labeller = ReportLabeller(layout, taxonomy)
    reports = {t: read_report(without_blanks(t), layout, taxonomy.rules) for t in set(texts)}
    return [Reading(reports[text].sections, labeller.labels(reports[text])) for text in texts]


def without_blanks(text: str) -> str:
    """What stands in square brackets earns nothing, nor does a heading with nothing else."""
    return _BARE_HEADING.sub("", BLANK.sub("", text))


def score_wording(texts: Sequence[str], reports: Sequence[str]) -> dict[str, Metric]:
    drafts, references = [tokens(without_blanks(t)) for t in texts], list(map(tokens, reports))
    pairs = list(zip(drafts, references, strict=True))
    counts = np.array([text_metrics.bleu_counts(*pair) for pair in pairs], np.float64)

    def bleu(order: int) -> Metric:
        return Metric(counts, lambda total: float(text_metrics.bleu(total)[order - 1]))

    return {
        **{f"bleu{order}": bleu(order) for order in range(1, text_metrics.ORDERS + 1)},
        "rouge_l": share([(text_metrics.rouge_l(*pair), 1) for pair in pairs]),
        "meteor": share([(text_metrics.meteor(*pair), 1) for pair in pairs]),
        "cider": share([(score, 1) for score in text_metrics.cider(drafts, references)]),
    }


def score_f1(
    stated: Sequence[Labels], truth: Sequence[Labels], writing: ReportModel
) -> dict[str, Metric]:
    """Over the labels that make a section abnormal, and that enough reports state."""
    columns = [
        (section.name, label)
        for section in writing.layout.sections
        for label in sorted(writing.taxonomy.abnormal(section.name) - {OTHER})
    ]
    said, true = (
        np.array(
            [[label in report.get(name, ()) for name, label in columns] for report in side], bool
        )
        for side in (stated, truth)
    )
    common = true.sum(0) >= _MIN_SUPPORT
    f1 = np.stack([2 * (said & true), said.astype(int) + true], 1)[:, :, common].astype(np.float64)
    return {
        "macro_f1": Metric(
            f1, lambda t: ratio((t[0] / np.maximum(t[1], 1)).sum(), (t[1] > 0).sum())
        ),
        "micro_f1": Metric(f1, lambda t: ratio(t[0].sum(), t[1].sum())),
    }


def best_f1_labels(draft: Draft, writing: ReportModel, calibrated: bool) -> Labels:
    """What the classifier alone calls present, at the thresholds of its best held-out F1.

    Scores that are not `calibrated` are cut at one half, as in Fact-Flow.
    """
    labels = {}
    for section in draft.sections:
        if section.images:
            model = writing.sections[section.name]
            best = model.columns.by_label(model.best_f1)
            labels[section.name] = {
                label.name
                for label in (*section.findings, *section.unstated)
                if label.probability >= (best[label.name] if calibrated else EVEN_ODDS)
            }
    return labels


def score_accuracy(
    stated: Sequence[Labels], truth: Sequence[Labels], writing: ReportModel
) -> dict[str, Metric]:
    names = [section.name for section in writing.layout.sections]
    abnormal = {name: writing.taxonomy.abnormal(name) for name in names}
    stated, truth = (
        [{name: labels & abnormal[name] for name, labels in report.items()} for report in side]
        for side in (stated, truth)
    )
    calls = np.array(
        [
            [_call(s.get(name), t.get(name)) for name in names]
            for s, t in zip(stated, truth, strict=True)
        ],
        np.float64,
    )
    pooled = calls.sum(1)
    metrics = {
        "abnormal_accuracy": Metric(pooled, lambda t: ratio(t[0], t[1])),
        "normal_accuracy": Metric(pooled, lambda t: ratio(t[2], t[3])),
        "balanced_accuracy": Metric(pooled, lambda t: (ratio(t[0], t[1]) + ratio(t[2], t[3])) / 2),
    }
    for number, name in enumerate(names if len(names) > 1 else ()):
        metrics[f"abnormal_accuracy/{name}"] = share(calls[:, number, :2].tolist())
        metrics[f"normal_accuracy/{name}"] = share(calls[:, number, 2:].tolist())
    return metrics


def _call(stated: set[str] | None, true: set[str] | None) -> tuple[bool, bool, bool, bool]:
    """(a true finding stated, abnormal, described as normal, normal). None is a missing section."""
    normal = true is not None and not true
    right = (
        stated is not None and true is not None and (bool(stated & true) if true else not stated)
    )
    return right and not normal, bool(true), right and normal, normal


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")
