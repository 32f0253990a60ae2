"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, precision_recall_curve

from foreread.archive.images.decode import decode
from foreread.archive.images.thumbnails import thumbnail
from foreread.evaluation.confidence import BINS, Call, Calls, sweep
from foreread.evaluation.result import Evaluation
from foreread.evaluation.test_set import TestSet
from foreread.runtime.pages import page

# The drafts shown, the images of each, and the points of a curve: these keep the page small.
_WORST, _IMAGES, _POINTS = 12, 8, 200


class Chart(NamedTuple):
    """One curve on the page.

    Both axes run from 0 to 1. `guide` is the line that would be expected, or beaten.
    """

    title: str
    note: str
    axes: tuple[str, str]
    points: list[tuple[float, float]]
    guide: tuple[float, float]  # its height at each end
    dots: bool = False


class Mistake(NamedTuple):
    """A wrong draft beside its true report. `pictures` are JPEG in base 64."""

    study_id: str
    draft: str
    report: str
    invented: list[str]
    missed: list[str]
    pictures: list[str]


def evaluation_page(scores: Evaluation, tests: TestSet, calls: Calls | None) -> str:
    return page(
        "foreread.evaluation",
        "evaluation.html",
        scores=scores,
        confidence=_confidence_charts(calls) if calls and calls.sections else [],
        findings=list(_finding_charts(calls)) if calls else [],
        worst=_worst(scores, tests, calls) if calls else [],
    )


def _confidence_charts(calls: Calls) -> list[Chart]:
    errors = [(n / len(calls.sections), 1 - true / n) for n, true in sweep(calls.sections)]
    axes = "probability given", "share that was true"
    return [
        Chart(
            "Section confidence",
            f"{len(calls.sections):,} sections",
            axes,
            _bins(calls.sections),
            (0, 1),
            True,
        ),
        Chart(
            "Stated findings",
            f"{len(calls.stated):,} labels",
            axes,
            _bins(calls.stated),
            (0, 1),
            True,
        ),
        Chart(
            "Error against coverage",
            "the most confident sections first",
            ("share of sections", "share wrong"),
            _thinned(errors),
            (errors[-1][1], errors[-1][1]),
        ),
    ]


def _bins(calls: Sequence[Call]) -> list[tuple[float, float]]:
    if not calls:
        return []
    _, chances, outcomes = zip(*calls, strict=True)
    true, given = calibration_curve(outcomes, chances, pos_label=True, n_bins=BINS)
    return list(zip(given.tolist(), true.tolist(), strict=True))


def _finding_charts(calls: Calls) -> Iterable[Chart]:
    for (section, label), label_calls in sorted(calls.labels.items()):
        if cases := sum(call.true for call in label_calls):
            _, chances, outcomes = zip(*label_calls, strict=True)
            precision, recall, _ = precision_recall_curve(outcomes, chances)
            curve = list(zip(recall.tolist(), precision.tolist(), strict=True))[-2::-1]
            average = average_precision_score(outcomes, chances)
            note = (
                f"{section + ', ' if section else ''}{cases} cases, average precision {average:.2f}"
            )
            yield Chart(
                label,
                note,
                ("recall", "precision"),
                _thinned(curve),
                (cases / len(label_calls),) * 2,
            )


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return [*points[:: len(points) // _POINTS + 1], points[-1]]


def _worst(scores: Evaluation, tests: TestSet, calls: Calls) -> list[Mistake]:
    """The drafts that were surest of a section that was wrong."""
    wrong = sorted((call for call in calls.sections if not call.true), key=lambda c: -c.probability)
    mistakes = []
    for number in list(dict.fromkeys(call.study for call in wrong))[:_WORST]:
        (study, observation), draft = tests.observed[number], scores.drafts[number]
        said = {f.name for section in draft.sections for f in section.findings}
        true = set[str]().union(*tests.truth[number].values())
        files = (observed.image.file for observed in observation.images[:_IMAGES])
        small = (thumbnail(decode(file)[0], 320) for file in files)
        pictures = [base64.b64encode(picture).decode() for picture in small]
        mistakes.append(
            Mistake(
                study.id,
                draft.text,
                study.report,
                sorted(said - true),
                sorted(true - said),
                pictures,
            )
        )
    return mistakes
