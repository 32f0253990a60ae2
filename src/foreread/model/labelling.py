"""From an archive's reports to its sections, taxonomy and labels. No image is needed."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from foreread.archive.problems import Problem
from foreread.archive.reading import Archive
from foreread.archive.splits import training_studies
from foreread.errors import ArchiveError, SettingsError
from foreread.language.blanks import blank
from foreread.language.detection import is_foreign, readable_studies
from foreread.language.labelling import Labeller
from foreread.language.mining import mine_taxonomy
from foreread.language.reports import Report, read_report, withhold_private
from foreread.language.sections import Layout, find_layout
from foreread.language.taxonomy import Taxonomy
from foreread.model.plan import Plan
from foreread.study import Study


@dataclass(frozen=True, slots=True)
class Labelling:
    """`reports` are blanked. `labels` holds each one's labels, by study and then by section."""

    layout: Layout
    taxonomy: Taxonomy
    reports: dict[str, Report]
    labels: dict[str, dict[str, set[str]]]
    problems: tuple[Problem, ...]

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """(study, section, finding) for each label that makes a section abnormal."""
        abnormal = {s.name: self.taxonomy.abnormal(s.name) for s in self.layout.sections}
        for study, sections in self.labels.items():
            for section, labels in sections.items():
                yield from ((study, section, label) for label in sorted(labels & abnormal[section]))

    def save(self, folder: Path | str) -> None:
        folder = Path(folder)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.taxonomy.save(folder / "taxonomy.yaml")
        # The byte-order mark is what makes Excel read Chinese as Chinese.
        plain = all(cell.isascii() for row in self.rows() for cell in row)
        with (folder / "labels.csv").open(
            "w", encoding="utf-8" if plain else "utf-8-sig", newline=""
        ) as table:
            writer = csv.writer(table)
            writer.writerow(["study_id", "section", "finding"])
            writer.writerows(map(_as_text, row) for row in self.rows())


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def label_archive(archive: Archive, plan: Plan, taxonomy: Taxonomy | None = None) -> Labelling:
    """Mine the training reports, and label the test reports as well."""
    training, _ = training_studies(archive.studies, {})
    known = {study.id for study in training}
    return label_studies(
        training,
        archive.organs,
        plan,
        taxonomy,
        [s for s in archive.studies if s.id not in known],
    )


def label_studies(
    studies: Sequence[Study],
    organ_names: Sequence[str],
    plan: Plan,
    taxonomy: Taxonomy | None = None,
    held_out: Sequence[Study] = (),
) -> Labelling:
    """Everything is learned from `studies`; `held_out` are only labelled."""
    if not any(study.report for study in studies):
        raise ArchiveError("The archive has no report to learn from outside its test split.")
    rules, studies, problems = readable_studies(studies)
    layout = find_layout(
        [blank(s.report, rules) for s in studies], rules, plan.min_patients, organ_names
    )
    if taxonomy:
        _check_fit(taxonomy, layout, rules.code)
    approved = [term for finding in taxonomy.findings for term in finding.terms] if taxonomy else []
    reports = withhold_private(
        [read_report(s, layout, rules) for s in studies], rules, plan.min_shared, approved
    )
    taxonomy = taxonomy or mine_taxonomy(reports, layout, rules, plan.min_patients, plan.max_labels)
    problems += [
        Problem(study.where, f"the report of study {study.id} has none of the archive's sections")
        for study, report in zip(studies, reports, strict=True)
        if not report.sections
    ]
    labelled = [
        *reports,
        *(read_report(s, layout, rules) for s in held_out if not is_foreign(s.report, rules)),
    ]
    labels = label_reports(labelled, layout, taxonomy)
    for section in layout.sections:
        abnormal = taxonomy.abnormal(section.name)
        count = len(
            {
                r.patient_id
                for r in reports
                if labels[r.study_id].get(section.name, set()) & abnormal
            }
        )
        if count < plan.min_patients or not taxonomy.of(section.name):
            what = (
                f"too few abnormal cases to learn from: {count} patients in all, and a finding "
                f"needs {plan.min_patients}"
            )
            problems.append(
                Problem(f"section '{section.name}'" if section.name else "reports", what)
            )
    return Labelling(layout, taxonomy, {r.study_id: r for r in reports}, labels, tuple(problems))


def label_reports(
    reports: Sequence[Report], layout: Layout, taxonomy: Taxonomy
) -> dict[str, dict[str, set[str]]]:
    labellers = {section.name: Labeller(taxonomy, section.name) for section in layout.sections}
    return {
        report.study_id: {
            name: labellers[name].labels(report.described(name, layout)) for name in report.sections
        }
        for report in reports
    }


def _check_fit(taxonomy: Taxonomy, layout: Layout, language: str) -> None:
    if taxonomy.language != language:
        raise SettingsError(
            f"The taxonomy is in '{taxonomy.language}', and the reports are in '{language}'."
        )
    names = [section.name for section in layout.sections]
    for finding in taxonomy.findings:
        if finding.section not in names:
            raise SettingsError(
                f"The taxonomy puts '{finding.name}' in the section '{finding.section}'; the "
                f"archive's sections are {names}."
            )
