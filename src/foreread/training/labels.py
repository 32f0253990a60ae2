"""From an archive's reports to its sections, taxonomy and labels. No image is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from foreread.archive.problems import Problem
from foreread.archive.read import Archive
from foreread.archive.splits import training_studies
from foreread.errors import ArchiveError, SettingsError
from foreread.language.labeller import Labeller
from foreread.language.llm.labels import annotate, keep_frequent
from foreread.language.llm.mining import mine_findings
from foreread.language.llm.sections import refine_split
from foreread.language.privacy.blanks import blank
from foreread.language.reports import Labels, Report, read_report, withholder
from foreread.language.rules.detection import is_foreign, readable_studies
from foreread.language.rules.lexicon import Lexicon
from foreread.language.sections import Layout, find_layout
from foreread.language.taxonomy.findings import Taxonomy
from foreread.language.taxonomy.mining import mine_taxonomy
from foreread.llm.client import Llm
from foreread.model.plan import Plan
from foreread.runtime.progress import Progress, silent
from foreread.runtime.spreadsheet import write_rows
from foreread.study import Study


@dataclass(frozen=True, slots=True)
class Labelling:
    """`reports` are blanked. `labels` holds each one's labels, by study and then by section."""

    layout: Layout
    taxonomy: Taxonomy
    reports: dict[str, Report]
    labels: dict[str, Labels]
    problems: tuple[Problem, ...]
    by_llm: bool = False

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
        write_rows(folder / "labels.csv", [("study_id", "section", "finding"), *self.rows()])


def label_archive(
    archive: Archive, plan: Plan, taxonomy: Taxonomy | None, llm: Llm | None, progress: Progress
) -> Labelling:
    """Mine the training reports, and label the test reports as well."""
    training, _ = training_studies(archive.studies, {})
    known = {study.id for study in training}
    return label_studies(
        training,
        archive.organs,
        plan,
        taxonomy,
        [s for s in archive.studies if s.id not in known],
        llm,
        progress,
    )


def label_studies(
    studies: Sequence[Study],
    organ_names: Sequence[str],
    plan: Plan,
    taxonomy: Taxonomy | None = None,
    held_out: Sequence[Study] = (),
    llm: Llm | None = None,
    progress: Progress = silent,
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
    reports = [read_report(study, layout, rules) for study in studies]
    withhold = withholder(reports, rules, plan.min_shared, approved)
    reports = list(map(withhold, reports))
    problems += [
        Problem(study.where, f"the report of study {study.id} has none of the archive's sections")
        for study, report in zip(studies, reports, strict=True)
        if not report.sections
    ]
    others = [read_report(s, layout, rules) for s in held_out if not is_foreign(s.report, rules)]
    if llm:
        labelled = refine_split(llm, [*reports, *map(withhold, others)], layout, rules, progress)
        reports = labelled[: len(reports)]
        asked = taxonomy or _ask_for_taxonomy(llm, reports, layout, rules, plan, progress)
        labels, failed = annotate(llm, labelled, layout, asked, progress)
        if taxonomy is None:
            limit = plan.max_labels - len(layout.sections)
            taxonomy, labels = keep_frequent(asked, labels, reports, plan.min_patients, limit)
        what = "the language model gave no usable labels for study {}, so the rules labelled it"
        problems += [
            Problem(s.where, what.format(s.id)) for s in (*studies, *held_out) if s.id in failed
        ]
    else:
        labelled = [*reports, *others]
        taxonomy = taxonomy or mine_taxonomy(
            reports, layout, rules, plan.min_patients, plan.max_labels
        )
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
    return Labelling(
        layout, taxonomy, {r.study_id: r for r in reports}, labels, tuple(problems), bool(llm)
    )


def _ask_for_taxonomy(
    llm: Llm,
    reports: Sequence[Report],
    layout: Layout,
    rules: Lexicon,
    plan: Plan,
    progress: Progress,
) -> Taxonomy:
    """Any finding may take any qualifier, until the frequency filter has counted them."""
    findings = []
    for name in (section.name for section in layout.sections):
        texts = (r.described(name, layout) for r in reports if name in r.sections)
        findings += mine_findings(llm, texts, name, rules, plan.llm, progress)[
            : 2 * plan.max_labels
        ]
    qualified = {"qualifiers": tuple(rules.keys("qualifier"))}
    return Taxonomy(
        language=rules.code, findings=tuple(f.model_copy(update=qualified) for f in findings)
    )


def label_reports(
    reports: Sequence[Report], layout: Layout, taxonomy: Taxonomy
) -> dict[str, Labels]:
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
