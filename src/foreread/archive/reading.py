"""Read an archive: find its reports and images, join them, and note every problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from foreread import limits
from foreread.archive import records as sources
from foreread.archive.columns import Columns
from foreread.archive.files import is_zip, list_files
from foreread.archive.inventory import Inventory, take_inventory
from foreread.archive.joining import Claims, found_images, listed_images, restore_zeros
from foreread.archive.problems import Problem
from foreread.archive.records import Record
from foreread.archive.tables import TABLE_SUFFIXES, read_table
from foreread.errors import ArchiveError
from foreread.study import File, Image, Study

_REPORT_TABLES = ("reports", "report", "annotation", "annotations")
_REPORT_FIELDS = ("report", "impression")


@dataclass(frozen=True, slots=True)
class Archive:
    """`examples` are images with an organ and no study. `skipped` counts what is not an image."""

    studies: tuple[Study, ...]
    examples: tuple[Image, ...]
    problems: tuple[Problem, ...]
    source: str
    skipped: int = 0


def read_archive(
    path: Path | str, columns: Mapping[str, str] | None = None, *, images: bool = True
) -> Archive:
    """`path` is a folder, a zip, or a table of reports with its images beside it.

    With `images` false, only the reports are read.
    """
    path, fields, problems = Path(path), Columns(columns), list[Problem]()
    table: File | None
    if path.is_file() and not is_zip(path.name):
        root, table = path.parent, list_files(path)[0]
        files = list_files(root) if images else []
    else:
        root, files = path, list_files(path)
        table = _named(files, _REPORT_TABLES) or _any_report_table(files, fields)
    index = _named(files, ("images",))
    examples = [
        file for file in files if file.name.startswith("examples/") and file.name.count("/") > 1
    ]
    rest = [
        file
        for file in files
        if not file.name.startswith("examples/") and file not in (table, index)
    ]
    rows = (
        sources.from_rows(read_table(table, fields, _REPORT_FIELDS, problems), problems)
        if table
        else []
    )
    listed = (
        sources.from_rows(read_table(index, fields, ("path",), problems), problems)
        if index and images
        else []
    )
    fields.check_found(images=images)
    listed = listed or [row for row in rows if row.paths and images]
    found = take_inventory(rest) if not table or (images and not listed) else Inventory()
    if not table:
        rows = _reports_in_files(found, problems)
    reports = sources.one_report_each(rows, problems)
    if not reports and not any(record.organ or record.modality for record in listed):
        raise ArchiveError(
            f"{table.name} has no usable report. {problems[0] if problems else ''}"
            if table
            else f"{path} has no reports. Add a table named reports.csv with the columns study_id and "
            "report, a folder of text files named by study, or DICOM structured reports."
        )
    problems += [Problem(file.name, reason) for file, reason in found.damaged]
    if not images:
        studies = [_study(record, record.study_id, (), "") for record in reports]
    elif listed:
        claims = listed_images(listed, root, files, problems)
        found = take_inventory(image.file for claimed in claims.values() for image, _ in claimed)
        studies = _join(
            reports or list({r.study_id: r for r in listed}.values()), claims, found, rows, problems
        )
    else:
        studies = _join(reports, found_images(found, reports), found, rows, problems)
    shown = take_inventory(examples if images else ())
    problems += [Problem(file.name, reason) for file, reason in shown.damaged]
    return Archive(
        studies=tuple(sorted(studies, key=lambda study: study.id)),
        examples=tuple(
            Image(f, f.name.split("/")[1]) for f in (*shown.pictures, *(f for f, _ in shown.dicom))
        ),
        problems=tuple(problems),
        source=table.name
        if table
        else "text files or structured reports"
        if reports
        else "no reports",
        skipped=len(found.skipped) + len(found.reports),
    )


def _tables(files: Sequence[File]) -> list[File]:
    return [f for f in files if "/" not in f.name and f.name.lower().endswith(TABLE_SUFFIXES)]


def _named(files: Sequence[File], stems: Sequence[str]) -> File | None:
    return _only([f for f in _tables(files) if f.name.partition(".")[0].casefold() in stems])


def _any_report_table(files: Sequence[File], fields: Columns) -> File | None:
    """A spreadsheet under any name, if it has the columns."""
    candidates = [
        file
        for file in _tables(files)
        if not file.name.lower().endswith((".txt", ".json")) and not _named([file], ("images",))
    ]
    usable, errors = [], []
    for file in candidates:
        try:
            read_table(file, fields, _REPORT_FIELDS, [])
            usable.append(file)
        except ArchiveError as error:
            errors.append(error)
    other_sources = any(file.name.lower().endswith(".txt") and "/" in file.name for file in files)
    if len(errors) == 1 and not usable and not other_sources:
        raise errors[0]
    return _only(usable)


def _only(tables: list[File]) -> File | None:
    if len(tables) > 1:
        names = " and ".join(table.name for table in tables)
        raise ArchiveError(
            f"The archive has both {names}. Keep one, or give its path as the archive."
        )
    return tables[0] if tables else None


def _reports_in_files(found: Inventory, problems: list[Problem]) -> list[Record]:
    """Takes the files that hold reports out of `found`."""
    texts = [f for f in found.skipped if f.name.lower().endswith(".txt")]
    texts = [f for f in texts if PurePosixPath(f.name).stem.casefold() not in ("readme", "license")]
    texts = [f for f in texts if f.name.casefold().startswith("reports/")] or texts
    if len(found.reports) > len(texts):
        records, found.reports = sources.from_structured_reports(found.reports), []
        return records
    found.skipped = sorted(set(found.skipped) - set(texts), key=lambda file: file.name)
    return sources.from_text_files(texts, problems)


def _join(
    reports: Sequence[Record],
    claims: Claims,
    found: Inventory,
    rows: Sequence[Record],
    problems: list[Problem],
) -> list[Study]:
    padded = restore_zeros((record.study_id for record in reports), claims)
    headers = dict(found.dicom)
    studies = []
    for record in reports:
        study_id = padded.get(record.study_id, record.study_id)
        images = tuple(image for image, _ in claims.pop(study_id, ()))
        patients = {headers[image.file].patient for image in images if image.file in headers}
        if not images:
            what = "has a report and no images"
        elif len(images) > limits.IMAGES_A_STUDY:
            what = f"has {len(images):,} images; the limit is {limits.IMAGES_A_STUDY:,}"
        elif len(patients) > 1:
            what = f"has images of {len(patients)} patients, and is left out"
        else:
            studies.append(_study(record, study_id, images, next(iter(patients), ("",))[0]))
            continue
        problems.append(Problem(record.where, f"study {study_id} {what}"))
    already_reported = {row.study_id for row in rows}
    problems += [
        Problem(claimed[0][1], f"study {study_id} has images and no report")
        for study_id, claimed in claims.items()
        if claimed and study_id not in already_reported
    ]
    return studies


def _study(record: Record, study_id: str, images: tuple[Image, ...], header_patient: str) -> Study:
    patient = record.patient_id or header_patient or study_id
    return Study(study_id, images, record.report, patient, record.split, record.where)
