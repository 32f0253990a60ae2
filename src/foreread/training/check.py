"""Everything that training would find wrong with an archive, without training."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from foreread.archive.images.decode import decode
from foreread.archive.problems import Problem
from foreread.archive.read import Archive
from foreread.archive.splits import training_studies
from foreread.errors import ArchiveError, FileError
from foreread.model.plan import Plan
from foreread.runtime.parallel import in_order
from foreread.runtime.progress import Progress
from foreread.study import File, Study
from foreread.training.features import file_digests, too_few_patients
from foreread.training.labels import Labelling, label_studies

_SET_ASIDE_SHOWN, _UNREAD_SHOWN = 8, 15


@dataclass(frozen=True, slots=True)
class CheckResult:
    """What `check` found in an archive: a summary, and every problem."""

    summary: dict[str, str]
    problems: tuple[Problem, ...]
    # Lines that are not read for findings, by the reason, and wording that is not understood.
    # Each is blanked, and has the number of reports or of patients that have it.
    set_aside: dict[str, Counter[str]] = field(default_factory=dict)
    not_understood: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        lines = [f"{name + ':':<11}{value}" for name, value in self.summary.items()]
        for reason, counts in self.set_aside.items():
            lines += _listed(f"set aside as {reason}", counts, _SET_ASIDE_SHOWN)
        lines += _listed("not understood, so not normal", self.not_understood, _UNREAD_SHOWN)
        problems = [f"{'problems:':<11}{len(self.problems)}", *(f"  {p}" for p in self.problems)]
        return "\n".join([*lines, *problems])


def _listed(title: str, counts: Counter[str], most: int) -> list[str]:
    shown = [f"  {count:>6,}  {text[:100]}" for text, count in counts.most_common(most)]
    return [f"{title}: {counts.total():,}, in {len(counts):,} wordings", *shown] if counts else []


def check_archive(
    archive: Archive, reports_alone: Archive, plan: Plan, progress: Progress
) -> CheckResult:
    """`reports_alone` lets the reports be checked even where none has found its images."""
    studies = archive.studies
    files = [image.file for study in studies for image in study.images]
    digests = file_digests(studies, progress)
    training, leaks = training_studies(studies, digests)
    faults = progress(in_order(_fault, files), "Decoding images", len(files))
    problems = [*archive.problems, *leaks, *_copies(studies, digests), *filter(None, faults)]
    splits = Counter(study.split for study in studies)
    summary = {
        "reports": archive.source,
        "columns": ", ".join(f"{name}={header}" for name, header in archive.columns.items()),
        "studies": (
            f"{len(studies):,} ({splits['train']:,} train, {splits['val']:,} val, "
            f"{splits['test']:,} test)"
        ),
        "patients": f"{len({study.patient_id for study in studies}):,}",
        "images": f"{len(files):,}",
        "skipped": f"{archive.skipped:,} files that are not images",
        "not used": ", ".join(f"{why} {n:,}" for why, n in archive.not_reports.most_common()),
    }
    for column in ("organ", "modality"):
        counts = Counter(getattr(image, column) for study in studies for image in study.images)
        if named := [
            f"{name} {count:,}" for name, count in sorted(counts.items(), key=str) if name
        ]:
            summary[column] = ", ".join(named)
    if reason := too_few_patients(training):
        problems.append(Problem("archive", reason))
    set_aside, unread = {}, Counter[str]()
    try:
        if written := [
            study
            for study in training or training_studies(reports_alone.studies, {})[0]
            if study.report
        ]:
            labelling = label_studies(written, archive.organs, plan)
            problems += labelling.problems
            summary |= _reading(labelling)
            set_aside, unread = _set_aside(labelling), labelling.not_understood()
    except ArchiveError as error:
        problems.append(Problem("reports", str(error)))
    shown = {name: value for name, value in summary.items() if value}
    return CheckResult(shown, tuple(problems), set_aside, unread)


def _reading(labelling: Labelling) -> dict[str, str]:
    reports = labelling.reports.values()
    counts = Counter(name for report in reports for name in report.sections)
    sections = [
        f"{s.name or 'with no heading'} {counts[s.name]:,}" for s in labelling.layout.sections
    ]
    others = {
        labelling.layout.impression or "impression": sum(bool(r.impression) for r in reports),
        "in no section": sum(bool(report.unplaced) for report in reports),
    }
    abnormal = len({study for study, _, _ in labelling.rows()})
    return {
        "language": labelling.taxonomy.rules.name,
        "sections": ", ".join(sections + [f"{name} {n:,}" for name, n in others.items() if n]),
        "findings": f"{len(labelling.taxonomy.findings)}, in {abnormal:,} abnormal studies",
    }


def _set_aside(labelling: Labelling) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for report in labelling.reports.values():
        for reason, text in report.set_aside:
            # A header's value is a patient's own, so only what it is under is shown.
            counts[reason][re.split("[:：]", text)[0] if reason == "header" else text] += 1
    return dict(sorted(counts.items()))


def _fault(file: File) -> Problem | None:
    try:
        decode(file)
    except FileError as error:
        return Problem(file.name, str(error))
    return None


def _copies(studies: tuple[Study, ...], digests: dict[File, str]) -> list[Problem]:
    """Copies on one side of the test split; those across it are reported as leaks."""
    first: dict[tuple[bool, str], tuple[File, str]] = {}
    problems = []
    for study in studies:
        for file in (image.file for image in study.images if image.file in digests):
            original, owner = first.setdefault(
                (study.split == "test", digests[file]), (file, study.id)
            )
            if owner != study.id:
                problems.append(
                    Problem(file.name, f"it is a duplicate of {original.name} in study {owner}")
                )
    return problems
