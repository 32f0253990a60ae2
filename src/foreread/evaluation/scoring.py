"""Score texts against reference reports. Every score is a function of sums over studies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foreread.evaluation import text_metrics
from foreread.evaluation.text_metrics import Table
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

    `counts` has a row for each study, and `value` turns their sum into the score.
    """

    counts: Table
    value: Callable[[Table], float]


def share(pairs: Sequence[tuple[float, float]]) -> Metric:
    """The metric for each study's (part, whole)."""
    return Metric(np.array(pairs, np.float64), lambda total: ratio(total[0], total[1]))


def labels_of(texts: Sequence[str], writing: ReportModel) -> list[Labels]:
    """The labels of each text, for each section that it describes."""
    labeller = ReportLabeller(writing.layout, writing.taxonomy)
    return [labeller.labels(read_report(t, writing.layout, writing.taxonomy.rules)) for t in texts]


def without_blanks(text: str) -> str:
    """What stands in square brackets earns nothing, nor does a heading with nothing else."""
    return _BARE_HEADING.sub("", BLANK.sub("", text))


def score_texts(
    texts: Sequence[str], references: Sequence[str], truth: Sequence[Labels], writing: ReportModel
) -> dict[str, Metric]:
    texts = list(map(without_blanks, texts))
    abnormal = {s.name: writing.taxonomy.abnormal(s.name) for s in writing.layout.sections}
    stated, true = (
        [{name: labels & abnormal[name] for name, labels in report.items()} for report in side]
        for side in (labels_of(texts, writing), truth)
    )
    return _text(list(map(tokens, texts)), list(map(tokens, references))) | _facts(
        stated, true, writing
    )


def _text(drafts: list[list[str]], references: list[list[str]]) -> dict[str, Metric]:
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


def _facts(
    stated: Sequence[Labels], truth: Sequence[Labels], writing: ReportModel
) -> dict[str, Metric]:
    names = [section.name for section in writing.layout.sections]
    columns = [
        (name, label) for name in names for label in writing.taxonomy.labels(name) if label != OTHER
    ]
    said, true = (
        np.array(
            [[label in report.get(name, ()) for name, label in columns] for report in side], bool
        )
        for side in (stated, truth)
    )
    common = true.sum(0) >= _MIN_SUPPORT
    f1 = np.stack([2 * (said & true), said.astype(int) + true], 1)[:, :, common].astype(np.float64)
    calls = np.array(
        [
            [_call(s.get(name), t.get(name)) for name in names]
            for s, t in zip(stated, truth, strict=True)
        ],
        np.float64,
    )
    pooled = calls.sum(1)
    metrics = {
        "macro_f1": Metric(
            f1, lambda t: ratio((t[0] / np.maximum(t[1], 1)).sum(), (t[1] > 0).sum())
        ),
        "micro_f1": Metric(f1, lambda t: ratio(t[0].sum(), t[1].sum())),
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
