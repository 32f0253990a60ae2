"""From an archive's reports to its sections, taxonomy and labels. No image is needed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from foreread.archive.problems import Problem
from foreread.archive.read import Archive
from foreread.archive.splits import training_studies
from foreread.errors import ArchiveError, SettingsError
from foreread.language.labelling import ReportLabeller
from foreread.language.layout.learning import find_layout
from foreread.language.layout.sections import Layout
from foreread.language.llm.labelling import Limits, label_by_llm
from foreread.language.reports import Labels, Report, ReportReader
from foreread.language.rules.detection import is_foreign, readable_studies
from foreread.language.taxonomy.findings import OTHER, Taxonomy
from foreread.language.taxonomy.mining import mine_taxonomy
from foreread.llm.client import Llm
from foreread.model.plan import Plan
from foreread.runtime.outputs import Output, write_outputs
from foreread.runtime.progress import Progress, silent
from foreread.runtime.settings import settings_output
from foreread.runtime.spreadsheet import csv_bytes
from foreread.study import Study
from foreread.training.taxonomy_page import taxonomy_page

_MOST_WITHOUT_BODY = 0.2  # of the reports; past it the layout is misread, not a few reports
_TAXONOMY, _LABELS, _PAGE = "taxonomy.yaml", "labels.csv", "taxonomy.html"
_COLUMNS = ("study_id", "section", "finding")


@dataclass(frozen=True)
class Labelling:
    """An archive's reports as foreread understands them.

    `reports` are those that were learned from, without names or rare words. `labels` holds every
    report's labels, by study and then by section. `parts` has them again for each study that has
    several fetuses or numbered lesions, or a finding outside its sections. `mined` is false if the
    taxonomy was given.
    """

    layout: Layout
    taxonomy: Taxonomy
    reports: dict[str, Report]
    labels: dict[str, Labels]
    parts: dict[str, dict[tuple[str, str], set[str]]]
    problems: tuple[Problem, ...]
    by_llm: bool = False
    mined: bool = True

    @cached_property
    def labeller(self) -> ReportLabeller:
        return ReportLabeller(self.layout, self.taxonomy)

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """(study, section, finding) for each label that makes a section abnormal.

        What is said of one fetus or lesion is under a section such as "Head / Fetus B".
        """
        abnormal = {s.name: self.taxonomy.abnormal(s.name) for s in self.layout.sections}
        for study, sections in self.labels.items():
            whole = {(section, ""): labels for section, labels in sections.items()}
            for (section, subject), labels in self.parts.get(study, whole).items():
                place = " / ".join(filter(None, [section, subject]))
                stated = labels & abnormal.get(section, {OTHER})
                yield from ((study, place, label) for label in sorted(stated))

    def not_understood(self, section: str | None = None) -> Counter[str]:
        """The patients of each clause that is neither known to be normal nor in the taxonomy."""
        used = {
            (report.patient_id, reading.clause.text)
            for report in self.reports.values()
            for name in report.sections
            if section in (None, name)
            for reading in self.labeller.sections[name].readings(
                report.described(name, self.layout)
            )
            if reading.other
        }
        return Counter(sorted(text for _, text in used))

    def save(self, folder: Path | str, *, overwrite: bool = False) -> None:
        """Write taxonomy.yaml, labels.csv, and taxonomy.html on which to correct the taxonomy."""
        contents = {
            _TAXONOMY: self.taxonomy.to_yaml().encode(),
            _LABELS: csv_bytes([_COLUMNS, *self.rows()]),
            _PAGE: taxonomy_page(self).encode(),
        }
        outputs = label_outputs(Path(folder), None if self.mined else self.taxonomy)
        write_outputs({output: contents[output.path.name] for output in outputs}, overwrite)


def label_outputs(folder: Path, given: Taxonomy | None) -> list[Output]:
    """The files that `Labelling.save` writes. One that holds the `given` taxonomy is left out."""
    path = folder / _TAXONOMY
    taxonomy = replace(
        settings_output(path) if given else Output(path),
        other_sources="was not mined",
        mark="foreread train --taxonomy",
        advice="It may hold corrections: to use them, pass it with --taxonomy.",
    )
    return [
        *([] if given and given.is_held_by(path) else [taxonomy]),
        Output(folder / _LABELS, mark=",".join(_COLUMNS)),
        Output(folder / _PAGE, mark="<title>foreread</title>", private=True),
    ]


def label_archive(
    archive: Archive, plan: Plan, taxonomy: Taxonomy | None, llm: Llm | None, progress: Progress
) -> Labelling:
    """Mine the training reports, and label the test reports as well."""
    training, _ = training_studies(archive.studies, {})
    known = {study.id for study in training}
    held_out = [study for study in archive.studies if study.id not in known]
    return label_studies(training, archive.organs, plan, taxonomy, held_out, llm, progress)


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
    if taxonomy and taxonomy.language != rules.code:
        raise SettingsError(
            f"The taxonomy is in '{taxonomy.language}', and the reports are in '{rules.code}'."
        )
    mined = taxonomy is None
    reader = ReportReader(studies, rules, plan.min_shared, taxonomy)
    layout = find_layout(list(map(reader.blanked, studies)), rules, plan.min_patients, organ_names)
    if taxonomy:
        _check_sections(taxonomy, layout)
    others = [study for study in held_out if not is_foreign(study.report, rules)]
    read = [reader.read(study, layout) for study in (*studies, *others)]
    problems += _lost_bodies(studies, read)
    shareable = list(map(reader.without_rare_words, read[: None if llm else len(studies)]))
    if llm:
        limits = Limits(plan.llm, plan.min_patients, plan.max_labels)
        answers = label_by_llm(
            llm, shareable, len(studies), layout, rules, taxonomy, limits, progress
        )
        taxonomy, shareable, labels, parts = answers.taxonomy, answers.reports, answers.labels, {}
        what = "the language model gave no usable labels for study {}, so the rules labelled it"
        failed = (study for study in (*studies, *others) if study.id in answers.failed)
        problems += [Problem(study.where, what.format(study.id)) for study in failed]
    else:
        taxonomy = taxonomy or mine_taxonomy(
            read[: len(studies)], layout, rules, plan.min_patients, plan.max_labels
        )
        labeller = ReportLabeller(layout, taxonomy)
        labels = {report.study_id: labeller.labels(report) for report in read}
        parts = {
            report.study_id: _parts(report, labels[report.study_id], labeller)
            for report in read
            if report.subjects or report.unplaced
        }
    reports = {report.study_id: report for report in shareable[: len(studies)]}
    problems += _unlearnable(reports, labels, layout, taxonomy, plan.min_patients)
    return Labelling(layout, taxonomy, reports, labels, parts, tuple(problems), bool(llm), mined)


def _parts(
    report: Report, labels: Labels, labeller: ReportLabeller
) -> dict[tuple[str, str], set[str]]:
    parts = dict(labeller.by_subject(report))
    for section, stated in labels.items():
        told = set[str]().union(*(own for (name, _), own in parts.items() if name == section))
        parts[section, ""] = parts.get((section, ""), set()) | (stated - told)
    if labeller.asserts_elsewhere(report):
        parts["", ""] = parts.get(("", ""), set()) | {OTHER}
    return parts


def _lost_bodies(studies: Sequence[Study], reports: Sequence[Report]) -> list[Problem]:
    problems = [
        Problem(study.where, f"nothing in the report of study {study.id} is read as its findings")
        for study, report in zip(studies, reports, strict=False)
        if not report.sections
    ]
    if len(problems) > _MOST_WITHOUT_BODY * len(studies):
        aside = Counter(line.text[:60] for r in reports if not r.sections for line in r.set_aside)
        raise ArchiveError(
            f"{len(problems):,} of {len(studies):,} reports have no findings that can be read, the "
            f"first at {problems[0].where}. The commonest lines that were set aside are "
            f"{[text for text, _ in aside.most_common(3)]}. Put the findings under a heading such "
            "as 'Findings:', or name their column with --column report=HEADER."
        )
    return problems


def _unlearnable(
    reports: dict[str, Report],
    labels: dict[str, Labels],
    layout: Layout,
    taxonomy: Taxonomy,
    fewest: int,
) -> Iterator[Problem]:
    """The sections that lack abnormal cases, named findings or normal cases."""
    for name in (section.name for section in layout.sections if section.name != layout.general):
        where, abnormal = f"section '{name}'" if name else "reports", taxonomy.abnormal(name)
        written = [key for key in reports if name in labels[key]]
        ill = [key for key in written if labels[key][name] & abnormal]
        patients = len({reports[key].patient_id for key in ill})
        if patients < fewest:
            yield Problem(
                where,
                f"too few abnormal cases to learn from: it takes {fewest} patients with an "
                f"abnormality, and the archive has {patients}",
            )
        elif abnormal == {OTHER}:
            yield Problem(
                where,
                f"drafts cannot say what is abnormal: {patients:,} patients have an abnormality, "
                f"but none has a name in the taxonomy, where mining puts only a finding that "
                f"{fewest} of them share",
            )
        if ill and len(ill) == len(written):
            # Where no router picks out a section's images, a report that omits it counts as normal.
            omitted = " if it has images of its own," * (len(written) < len(reports))
            yield Problem(
                where,
                f"none of the {len(written):,} studies is normal, so{omitted} a model trained on "
                "them cannot tell normal images from abnormal ones; add normal studies",
            )


def _check_sections(taxonomy: Taxonomy, layout: Layout) -> None:
    names = [section.name for section in layout.sections]
    for finding in taxonomy.findings:
        if finding.section not in names:
            raise SettingsError(
                f"The taxonomy puts '{finding.name}' in the section '{finding.section}'; the "
                f"archive's sections are {names}."
            )
