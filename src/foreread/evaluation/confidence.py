"""Does a draft's confidence mean what it says?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from foreread.draft import Draft
from foreread.evaluation.scoring import Metric, ratio, share
from foreread.language.reports import Labels
from foreread.model.section import is_right
from foreread.model.state import ReportModel

# The usual number for expected calibration error.
BINS = 10


class Call(NamedTuple):
    """A probability that a draft gave, and whether the report bore it out."""

    study: int
    probability: float
    true: bool


class Calls(NamedTuple):
    """All the calls in a set of drafts.

    `sections` has each section's confidence, and `stated` the probability of each stated label.
    `labels` has every label's probability, stated or not, by section and name.
    """

    sections: list[Call]
    stated: list[Call]
    labels: dict[tuple[str, str], list[Call]]


def calls_of(drafts: Sequence[Draft], truth: Sequence[Labels], writing: ReportModel) -> Calls:
    """`truth` has all of a report's labels. A section that it does not describe has none."""
    calls = Calls([], [], {})
    for study, (draft, labels) in enumerate(zip(drafts, truth, strict=True)):
        for section in draft.sections:
            if section.images and section.confidence is not None:
                true = labels.get(section.name, set())
                said = {f.name for f in section.findings} & {
                    *writing.taxonomy.diseases(section.name)
                }
                abnormal = true & writing.taxonomy.abnormal(section.name)
                calls.sections.append(
                    Call(study, section.confidence, is_right(said, true, bool(abnormal)))
                )
                for finding in (*section.findings, *section.unstated):
                    call = Call(study, finding.probability, finding.name in true)
                    calls.labels.setdefault((section.name, finding.name), []).append(call)
                    calls.stated.extend([call] * (finding in section.findings))
    return calls


def score_confidence(calls: Calls, studies: int) -> dict[str, Metric]:
    ranked = sorted(calls.sections, key=lambda call: -call.probability)
    return {
        "section_ece": _calibration_error(calls.sections, studies),
        "finding_ece": _calibration_error(calls.stated, studies),
        "section_error": _error_rate(ranked, studies),
        "confident_half_error": _error_rate(ranked[: (len(ranked) + 1) // 2], studies),
    }


def _bin_of(call: Call) -> int:
    return min(int(call.probability * BINS), BINS - 1)


def _calibration_error(calls: Sequence[Call], studies: int) -> Metric:
    """The gap between probability and outcome in each of ten equal bins, weighed by its calls."""
    counts = np.zeros((studies, BINS + 1))
    for call in calls:
        counts[call.study, [_bin_of(call), BINS]] += call.probability - call.true, 1
    return Metric(counts, lambda total: ratio(np.abs(total[:BINS]).sum(), total[BINS]))


def _error_rate(calls: Sequence[Call], studies: int) -> Metric:
    counts = np.zeros((studies, 2))
    for call in calls:
        counts[call.study] += not call.true, 1
    return share([(wrong, made) for wrong, made in counts])


def sweep(calls: Sequence[Call]) -> Iterator[tuple[int, int]]:
    """How many calls reach each probability, from the highest down, and how many are true."""
    ranked, true = sorted(calls, key=lambda call: -call.probability), 0
    for count, call in enumerate(ranked, 1):
        true += call.true
        if count == len(ranked) or ranked[count].probability < call.probability:
            yield count, true
