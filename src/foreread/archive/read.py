"""Read an archive: find its reports and images, join them, and note every problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foreread import limits
from foreread.archive.files import is_zip, list_files
from foreread.archive.inventory import Inventory, take_inventory
from foreread.archive.joining import Claims, listed_images, restore_zeros, unlisted_images
from foreread.archive.problems import Problem
from foreread.archive.reports import sources
from foreread.archive.reports.records import Record, from_rows, one_report_each
from foreread.archive.tables.columns import Columns
from foreread.archive.tables.rows import read_table
from foreread.errors import ArchiveError
from foreread.study import File, Image, Study

_EXAMPLES = "examples/"


@dataclass(frozen=True, slots=True)
class Archive:
    """An archive as it was read: its studies, and each problem that was met.

    `examples` are images with an organ and no study. `source` says where the reports came from.
    `skipped` counts the files that are not images.
    """

    studies: tuple[Study, ...]
    examples: tuple[Image, ...]
    organs: tuple[str, ...]  # the labels of the examples and the training images
    problems: tuple[Problem, ...]
    source: str
    skipped: int = 0


def read_archive(
    path: Path | str, columns: Mapping[str, str] | None = None, *, images: bool = True
) -> Archive:
    """`path` is a folder, a zip, or a table of reports with its images beside it.

    With `images` false, no study is given its images.
    """
    path, fields, problems = Path(path), Columns(columns), list[Problem]()
    table: File | None
    if path.is_file() and not is_zip(path.name):
        root, table = path.parent, list_files(path)[0]
        files = list_files(root) if images else []
    else:
        root, files = path, list_files(path)
        table = sources.report_table(files, fields)
    index = sources.image_table(files)

    def records(file: File | None, content: Sequence[str]) -> list[Record]:
        return from_rows(read_table(file, fields, content, problems), problems) if file else []

    rows = records(table, sources.REPORT_FIELDS)
    listed = records(index, ("path",)) or [row for row in rows if row.paths]
    rest = (f for f in files if not f.name.startswith(_EXAMPLES) and f not in (table, index))
    inventory = take_inventory(rest if not table or (images and not listed) else ())
    rows = rows if table else sources.take_reports(inventory, problems)
    reports = one_report_each(rows, problems)
    if not reports and (
        table or not images or not any(row.organ or row.modality for row in listed)
    ):
        for spreadsheet in () if table else sources.spreadsheets(files):
            records(spreadsheet, sources.REPORT_FIELDS)  # raises, to say which column it lacks
        raise ArchiveError(_no_reports(path, table, problems))
    fields.check_found(images=images)
    problems += [Problem(file.name, reason) for file, reason in inventory.damaged]
    skipped = len(inventory.skipped) + len(inventory.reports)
    if not images:
        studies = [_study(record, record.study_id, (), "") for record in reports]
    elif listed:
        claims = listed_images(listed, root, files, problems)
        inventory = take_inventory(
            image.file for claimed in claims.values() for image, _ in claimed
        )
        owners = reports or list({row.study_id: row for row in listed}.values())
        groups = {row.study_id: row.group for row in reversed(listed)}
        owners = [replace(row, group=row.group or groups.get(row.study_id, "")) for row in owners]
        studies = _join(owners, claims, inventory, rows, problems)
    else:
        studies = _join(reports, unlisted_images(inventory, reports), inventory, rows, problems)
    examples = _examples(files, problems)
    tests = {row.study_id for row in (*rows, *listed) if row.split == "test"}
    named: tuple[Image | Record, ...] = (
        *examples,
        *(row for row in listed if row.study_id not in tests),
    )
    source = "text files or structured reports" if reports else "none"
    studies.sort(key=lambda study: study.id)
    return Archive(
        studies=tuple(studies),
        examples=examples,
        organs=tuple(sorted({item.organ for item in named if item.organ})),
        problems=tuple(problems),
        source=table.name if table else source,
        skipped=skipped,
    )


def _no_reports(path: Path, table: File | None, problems: Sequence[Problem]) -> str:
    first = f" {problems[0]}." if problems else ""
    if table:
        return f"{table.name} has no usable report.{first}"
    return (
        f"{path} has no reports.{first} Add a table named reports.csv with the columns study_id "
        "and report, a folder of text files named by study, or DICOM structured reports."
    )


def _examples(files: Sequence[File], problems: list[Problem]) -> tuple[Image, ...]:
    inventory = take_inventory(
        f for f in files if f.name.startswith(_EXAMPLES) and f.name.count("/") > 1
    )
    problems += [Problem(file.name, reason) for file, reason in inventory.damaged]
    shown = (*inventory.pictures, *(file for file, _ in inventory.dicom))
    return tuple(Image(file, organ=file.name.split("/")[1]) for file in shown)


def _join(
    reports: Sequence[Record],
    claims: Claims,
    inventory: Inventory,
    rows: Sequence[Record],
    problems: list[Problem],
) -> list[Study]:
    padded = restore_zeros((record.study_id for record in reports), claims)
    headers = dict(inventory.dicom)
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
    return Study(
        study_id, images, record.report, patient, record.split, record.where, group=record.group
    )
