"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, precision_recall_curve

from foreread.archive.images.decode import decode
from foreread.archive.images.thumbnails import thumbnail
from foreread.draft import headed
from foreread.evaluation.confidence import BINS, Call, Calls, sweep
from foreread.evaluation.glossary import LEADING, TOPICS, described
from foreread.evaluation.result import Evaluation, how_many, interval
from foreread.evaluation.test_set import TestSet
from foreread.language.reports import Labels
from foreread.model.card import FINDING_QUESTIONS
from foreread.runtime.pages import page

# The drafts shown, the images of each, and the points of a curve: these keep the page small.
_WORST, _IMAGES, _POINTS = 12, 8, 200


class Chart(NamedTuple):
    """One curve on the page.

    Both axes run from 0 to 100%. `guide` is the line that would be expected, or beaten. `dots` are
    the points to mark.
    """

    title: str
    note: str
    axes: tuple[str, str]
    points: list[tuple[float, float]]
    guide: tuple[float, float]  # its height at each end
    dots: Sequence[tuple[float, float]] = ()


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
        leading=LEADING,
        topics=TOPICS,
        finding_questions=FINDING_QUESTIONS,
        described=described,
        how_many=how_many,
        interval=interval,
        headed=headed,
        templates=tests.questions.templates if calls else {},
        confidence=_confidence_charts(calls) if calls and calls.sections else [],
        curves=list(_finding_charts(calls, scores)) if calls else [],
        worst=_worst(scores, tests, calls) if calls else [],
    )


def _confidence_charts(calls: Calls) -> list[Chart]:
    errors = [(n / len(calls.sections), 1 - true / n) for n, true in sweep(calls.sections)]
    sections, stated = _bins(calls.sections), _bins(calls.stated)
    return [
        Chart(
            "Is a section right as often as it says?",
            f"{len(calls.sections):,} sections, grouped by confidence. Dots under the dashed line "
            "are overconfident.",
            ("Confidence given", "Sections that were right"),
            sections,
            (0, 1),
            sections,
        ),
        Chart(
            "Is a finding true as often as it says?",
            f"{len(calls.stated):,} stated findings and details, grouped by probability. Dots "
            "under the dashed line are overconfident.",
            ("Probability given", "Findings that were true"),
            stated,
            (0, 1),
            stated,
        ),
        Chart(
            "Are confident sections safer?",
            "The error if only the most confident sections are kept. The dashed line is that of "
            "all sections.",
            ("Sections kept, most confident first", "Sections wrong"),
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


def _finding_charts(calls: Calls, scores: Evaluation) -> Iterable[Chart]:
    for finding in scores.findings:
        label_calls = calls.labels.get((finding.section, finding.name), [])
        if cases := sum(call.true for call in label_calls):
            _, chances, outcomes = zip(*label_calls, strict=True)
            precision, recall, _ = precision_recall_curve(outcomes, chances)
            curve = list(zip(recall.tolist(), precision.tolist(), strict=True))[-2::-1]
            average = average_precision_score(outcomes, chances)
            caught, true = (finding.scores.get(key) for key in ("sensitivity", "precision"))
            yield Chart(
                headed(finding.section, finding.name),
                f"{cases:,} {'case' if cases == 1 else 'cases'}, average precision {average:.0%}",
                (FINDING_QUESTIONS["sensitivity"].name, FINDING_QUESTIONS["precision"].name),
                _thinned(curve),
                (cases / len(label_calls),) * 2,
                [(caught.value, true.value)] if caught and true else [],
            )


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return [*points[:: len(points) // _POINTS + 1], points[-1]]


def _worst(scores: Evaluation, tests: TestSet, calls: Calls) -> list[Mistake]:
    """The drafts that were surest of a section that was wrong."""
    wrong = sorted((call for call in calls.sections if not call.true), key=lambda c: -c.probability)
    mistakes = []
    for number in list(dict.fromkeys(call.study for call in wrong))[:_WORST]:
        (study, observation), draft = tests.observed[number], scores.drafts[number]
        said = {s.name: {f.name for f in s.findings} for s in draft.sections if s.images}
        true = tests.truth[number]
        files = (observed.image.file for observed in observation.images[:_IMAGES])
        small = (thumbnail(decode(file)[0], 320) for file in files)
        pictures = [base64.b64encode(picture).decode() for picture in small]
        mistakes.append(
            Mistake(
                study.id,
                draft.text,
                study.report,
                _only_in(said, true),
                _only_in(true, said),
                pictures,
            )
        )
    return mistakes


def _only_in(labels: Labels, others: Labels) -> list[str]:
    """A line for each section that has labels which the `others` lack."""
    extra = {name: own - others.get(name, set()) for name, own in labels.items()}
    return [headed(name, "; ".join(sorted(own))) for name, own in extra.items() if own]
