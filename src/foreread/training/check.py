"""Everything that training would find wrong with an archive, without training."""

from collections import Counter
from dataclasses import dataclass

from foreread.archive.images.decode import decode
from foreread.archive.problems import Problem
from foreread.archive.read import Archive
from foreread.archive.splits import training_studies
from foreread.errors import ArchiveError, FileError
from foreread.language.rules.lexicon import lexicon
from foreread.model.plan import Plan
from foreread.runtime.parallel import in_order
from foreread.runtime.progress import Progress
from foreread.study import File, Study
from foreread.training.features import file_digests, too_few_patients
from foreread.training.labels import label_studies


@dataclass(frozen=True, slots=True)
class CheckResult:
    """What `check` found in an archive: a summary, and every problem."""

    summary: dict[str, str]
    problems: tuple[Problem, ...]

    def __str__(self) -> str:
        lines = [f"{name + ':':<11}{value}" for name, value in self.summary.items()]
        return "\n".join(
            [*lines, f"{'problems:':<11}{len(self.problems)}", *(f"  {p}" for p in self.problems)]
        )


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
        "studies": (
            f"{len(studies):,} ({splits['train']:,} train, {splits['val']:,} val, "
            f"{splits['test']:,} test)"
        ),
        "patients": f"{len({study.patient_id for study in studies}):,}",
        "images": f"{len(files):,}",
        "skipped": f"{archive.skipped:,} files that are not images",
    }
    for field in ("organ", "modality"):
        counts = Counter(getattr(image, field) for study in studies for image in study.images)
        if named := [
            f"{name} {count:,}" for name, count in sorted(counts.items(), key=str) if name
        ]:
            summary[field] = ", ".join(named)
    if reason := too_few_patients(training):
        problems.append(Problem("archive", reason))
    try:
        if written := [
            study
            for study in training or training_studies(reports_alone.studies, {})[0]
            if study.report
        ]:
            labelling = label_studies(written, archive.organs, plan)
            problems += labelling.problems
            summary["language"] = lexicon(labelling.taxonomy.language).name
            summary["sections"] = ", ".join(
                s.name or "one, with no heading" for s in labelling.layout.sections
            )
            abnormal = len({study for study, _, _ in labelling.rows()})
            summary["findings"] = (
                f"{len(labelling.taxonomy.findings)}, in {abnormal:,} abnormal training studies"
            )
    except ArchiveError as error:
        problems.append(Problem("reports", str(error)))
    return CheckResult(summary, tuple(problems))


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
