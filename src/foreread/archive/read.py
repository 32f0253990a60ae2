"""Read an archive: find its reports and images, join them, and note every problem."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from foreread.archive.files import is_zip, list_files, named_as_picture
from foreread.archive.inventory import Inventory, take_inventory
from foreread.archive.joining import image_keys, listed_images, unlisted_images
from foreread.archive.problems import Problem
from foreread.archive.reports import gathering, refusals, sources
from foreread.archive.reports.from_rows import from_rows
from foreread.archive.reports.records import Record
from foreread.archive.reports.versions import one_report_each, why_not_a_report
from foreread.archive.studies import StudyMaker
from foreread.archive.tables.columns import Columns
from foreread.archive.tables.lines import join_lines
from foreread.archive.tables.rows import read_table
from foreread.study import File, Image, Study

_EXAMPLES = "examples/"
# The folders beside a table that are known to be the archive's.
_OWN_FOLDERS = ("images", "reports")


@dataclass(frozen=True, slots=True)
class Archive:
    """An archive as it was read: its studies, and each problem that was met.

    `examples` are images with an organ and no study. `source` says where the reports came from, and
    `columns` which header each field was read from. `skipped` counts the files that gave neither an
    image nor a report. `not_reports` counts, by the reason, the rows, messages and documents that
    might pass for reports and are not learned from.
    """

    studies: tuple[Study, ...]
    examples: tuple[Image, ...]
    organs: tuple[str, ...]  # the labels of the examples and the training images
    problems: tuple[Problem, ...]
    source: str
    skipped: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    not_reports: Counter[str] = field(default_factory=Counter)


def read_archive(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    *,
    images: bool = True,
    learning: bool = True,
) -> Archive:
    """`path` is a folder, a zip, or a table of reports with its images beside it.

    With `images` false, no study is given its images; DICOM headers are still read, for the names
    in them. Unless `learning` is false, it is an error if every row but the test split's is lost.
    """
    path, fields = Path(path), Columns(columns)
    problems, not_reports = list[Problem](), Counter[str]()
    root, files, table = _contents(path, fields, images=images)
    index = sources.image_table(files)
    rows, headers = _read(table, fields, sources.REPORT_FIELDS, problems)
    listed, image_headers = _read(index, fields, ("path",), problems)
    listed = listed or [row for row in rows if row.paths]
    rest = [f for f in files if not f.name.startswith(_EXAMPLES) and f not in (table, index)]
    seeks_images = not table or (images and not listed)
    inventory = take_inventory(f for f in rest if seeks_images or not named_as_picture(f))
    if table:
        records = rows + gathering.beside_table(rows, inventory, problems)
    else:
        records = gathering.without_table(inventory, image_keys(inventory, listed), problems)
    reports = one_report_each(records, problems, not_reports)
    if not reports and (table or not images or not any(r.organ or r.modality for r in listed)):
        for spreadsheet in () if table else sources.spreadsheets(files):
            read_table(spreadsheet, fields, sources.REPORT_FIELDS)  # raises, to say what it lacks
        raise refusals.no_reports(path, table, problems or _damaged(inventory), not_reports)
    if learning and table:
        refusals.check_training_rows(table, rows, reports, problems, not_reports)
    fields.check_found(images=images)
    problems += _damaged(inventory) if seeks_images else []
    if listed:
        claims = listed_images(listed, root, files, problems if images else [])
        reports = _with_groups(reports or list({r.study_id: r for r in listed}.values()), listed)
    else:
        claims = unlisted_images(inventory, reports)
    maker = StudyMaker(claims, inventory, [*records, *listed])
    if images:
        reported = {record.study_id for record in records if not why_not_a_report(record)}
        studies = maker.with_images(reports, reported, problems)
    else:
        studies = maker.without_images(reports)
    examples = _examples(files, problems)
    read = {record.file for record in records if not why_not_a_report(record)}
    others = (*inventory.skipped, *(file for file, _ in inventory.reports))
    source = "documents, HL7 messages or DICOM" if records else "none"
    return Archive(
        studies=tuple(sorted(studies, key=lambda study: study.id)),
        examples=examples,
        organs=_organs(examples, rows, listed),
        problems=tuple(problems),
        source=table.name if table else source,
        skipped=sum(file.name not in read for file in others),
        columns=image_headers | headers,
        not_reports=not_reports,
    )


def _contents(path: Path, fields: Columns, *, images: bool) -> tuple[Path, list[File], File | None]:
    """The archive's folder, its files, and its table of reports."""
    if not path.is_file() or is_zip(path.name):
        files = list_files(path)
        return path, files, sources.report_table(files, fields)
    root, table = path.parent, list_files(path)[0]
    if images:
        return root, list_files(root), table
    # A table on its own may lie in anyone's home folder, which is not to be searched.
    folders = (name for name in _OWN_FOLDERS if (root / name).is_dir())
    files = [
        replace(f, name=f"{name}/{f.name}") for name in folders for f in list_files(root / name)
    ]
    return root, files, table


def _read(
    table: File | None, fields: Columns, content: Sequence[str], problems: list[Problem]
) -> tuple[list[Record], dict[str, str]]:
    """A table's records, and the header of each field."""
    rows = read_table(table, fields, content) if table else []
    headers = dict(rows[0].headers) if rows else {}
    if "patient_name" in headers:
        headers.setdefault("patient_id", headers["patient_name"])
    return from_rows(join_lines(rows, problems), problems), headers


def _with_groups(reports: Iterable[Record], listed: Sequence[Record]) -> list[Record]:
    groups = {row.study_id: row.group for row in reversed(listed)}
    return [replace(row, group=row.group or groups.get(row.study_id, "")) for row in reports]


def _examples(files: Sequence[File], problems: list[Problem]) -> tuple[Image, ...]:
    inventory = take_inventory(
        f for f in files if f.name.startswith(_EXAMPLES) and f.name.count("/") > 1
    )
    problems += _damaged(inventory)
    shown = (*inventory.pictures, *(file for file, _ in inventory.dicom))
    return tuple(Image(file, organ=file.name.split("/")[1]) for file in shown)


def _damaged(inventory: Inventory) -> list[Problem]:
    return [Problem(file.name, reason) for file, reason in inventory.damaged]


def _organs(
    examples: Sequence[Image], rows: Sequence[Record], listed: Sequence[Record]
) -> tuple[str, ...]:
    tests = {row.study_id for row in (*rows, *listed) if row.split == "test"}
    organs = {image.organ for image in examples}
    organs |= {row.organ for row in listed if row.study_id not in tests}
    return tuple(sorted(filter(None, organs)))
