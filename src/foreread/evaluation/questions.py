"""Answer a clinician's questions about the drafts, and the same about the template."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from foreread.draft import Draft
from foreread.evaluation.intervals import Scores, bootstrap
from foreread.evaluation.scoring import Metric, Reading, counted, share
from foreread.language.taxonomy.findings import OTHER
from foreread.model.card import QUESTIONS, Counts, LabelFigures, added
from foreread.model.state import ReportModel
from foreread.study import Indices
from foreread.training.figures import SectionScorer


@dataclass(frozen=True, slots=True)
class FindingScores:
    """One label's `sensitivity`, `specificity` and `precision`, where each has cases to count.

    `cases` are the reports that have it. A `detail` is a side, place, grade, count or feature.
    """

    section: str
    name: str
    detail: bool
    cases: int
    scores: Scores


class Questions:
    """Compares texts with the test studies' `reports`, a section at a time."""

    def __init__(self, reports: Sequence[Reading], writing: ReportModel) -> None:
        self._reports, self._taxonomy = reports, writing.taxonomy
        self._scorers = {
            section.name: SectionScorer(
                section.name, writing.sections.get(section.name), writing.taxonomy
            )
            for section in writing.layout.sections
        }

    @property
    def templates(self) -> dict[str, str]:
        return {name: scorer.template for name, scorer in self._scorers.items() if scorer.template}

    def of_texts(self, written: Sequence[Reading]) -> dict[str, Metric]:
        """The answers that any text gives, whoever wrote it."""
        return _metrics(
            added(
                scorer.findings(text.labels.get(name, set()), report.labels.get(name))
                | scorer.typing(text.sections.get(name, ""), report.sections.get(name, ""))
                for name, scorer in self._scorers.items()
            )
            for text, report in zip(written, self._reports, strict=True)
        )

    def of_drafts(self, drafts: Sequence[Draft], written: Sequence[Reading]) -> dict[str, Metric]:
        """The answers that need a draft's states and suggestions. `written` are its texts."""

        def counts(draft: Draft, text: Reading, report: Reading) -> Iterator[Counts]:
            drafted = {section.name: section for section in draft.sections}
            for name, true in report.labels.items():
                scorer, offered = self._scorers[name], set(text.labels.get(name, ()))
                if section := drafted.get(name):
                    offered |= {suggestion.name for suggestion in section.suggestions}
                    yield scorer.marks(section.state, true)
                yield {"recall_with_suggestions": scorer.findings(offered, true)["recall"]}

        return _metrics(map(added, map(counts, drafts, written, self._reports)))

    def of_template(self) -> dict[str, Metric]:
        """The answers if each section of each report were its template, left as it is."""

        def counts(report: Reading) -> Iterator[Counts]:
            for name, true in report.labels.items():
                scorer = self._scorers[name]
                yield scorer.template_findings(true)
                yield scorer.template_typing(report.sections[name])

        metrics = _metrics(map(added, map(counts, self._reports)))
        return metrics | {"recall_with_suggestions": metrics["recall"]} if metrics else {}

    def by_finding(self, written: Sequence[Reading], patients: Indices) -> list[FindingScores]:
        """Each label that a report or a draft has, in the taxonomy's order."""
        rows, taxonomy = list[tuple[str, str, bool, int]](), self._taxonomy
        metrics = {}
        for name in self._scorers:
            main = {finding.name for finding in taxonomy.of(name) if not finding.feature_of}
            for label in taxonomy.labels(name):
                counts = [
                    _label_counts(label, text.labels.get(name), report.labels.get(name))
                    for text, report in zip(written, self._reports, strict=True)
                ]
                total = added(counts)
                cases, stated = total["sensitivity"][1], total["precision"][1]
                if label != OTHER and (cases or stated):
                    for key in total:
                        metrics[f"{len(rows)}/{key}"] = counted([own[key] for own in counts])
                    rows.append((name, label, label not in main, cases))
        findings = [FindingScores(*row, {}) for row in rows]
        for path, score in bootstrap(metrics, patients).items():
            number, _, key = path.partition("/")
            findings[int(number)].scores[key] = score
        return findings


def _label_counts(label: str, stated: set[str] | None, true: set[str] | None) -> Counts:
    """None is a missing section. It counts only where the other side has something to judge."""
    said, has = label in (stated or ()), label in (true or ())
    figures = LabelFigures(cases=has, stated=said, hits=said and has)
    return figures.counts(sections=int(true is not None or said))


def _metrics(studies: Iterable[Counts]) -> dict[str, Metric]:
    counts, metrics = list(studies), {}
    for key, figure in QUESTIONS.items():
        if any(key in study for study in counts):
            pairs = [study.get(key, (0, 0)) for study in counts]
            metrics[key] = counted(pairs) if figure.form == "share" else share(pairs)
    return metrics
