"""Gather the reports that are not in a table: documents, HL7 messages and DICOM."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from foreread.archive.inventory import Inventory
from foreread.archive.joining import without_zeros
from foreread.archive.problems import Problem
from foreread.archive.reports.from_dicom import from_dicom
from foreread.archive.reports.from_files import (
    DOCUMENT_SUFFIXES,
    PAGE_SUFFIXES,
    from_files,
    named_as_addendum,
    named_as_report,
)
from foreread.archive.reports.from_messages import from_messages, holds_messages
from foreread.archive.reports.records import Record
from foreread.archive.reports.versions import displaced, is_whole_report
from foreread.archive.standing import NotReport, Standing
from foreread.study import File

# What a viewer on a disc brings with it.
_NOT_STUDIES = ("readme", "license", "licence", "manual", "help")


def without_table(
    inventory: Inventory, image_keys: Collection[str], problems: list[Problem]
) -> list[Record]:
    """A file outranks DICOM for its own study. DICOM gives the reports of the other studies."""
    files = _report_files(inventory)
    messages = [file for file in files if holds_messages(file)]
    rest = sorted(set(files) - set(messages), key=lambda file: file.name)
    filed = from_messages(messages, image_keys, problems)
    filed += from_files(filter(_is_document, rest), problems)
    filed += [_unread(file, NotReport.FORMAT) for file in rest if not _is_document(file)]
    return filed + _beside(filed, from_dicom(inventory.reports, problems))


def beside_table(
    rows: Sequence[Record], inventory: Inventory, problems: list[Problem]
) -> list[Record]:
    """The table has the reports, so only an addendum is taken from elsewhere."""
    files = [file for file in inventory.skipped if _in_folder(file) or named_as_addendum(file)]
    added = [file for file in files if _is_document(file) and named_as_addendum(file)]
    unread = (file for file in files if not (_is_document(file) and named_as_addendum(file)))
    printed = ((file, h) for file, h in inventory.reports if not h.is_structured)
    return [
        *_beside(rows, from_files(added, problems)),
        *map(displaced, _beside(rows, from_dicom(inventory.structured, problems))),
        *(_unread(file, NotReport.OTHER_SOURCE) for file in unread),
        *(_unread(f, h.standing.not_report or NotReport.OTHER_SOURCE) for f, h in printed),
    ]


def _beside(preferred: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    """Of `others`, those of a study that has a preferred report take its id, and give way to it."""
    owners = {
        without_zeros(key): record
        for record in (preferred if others else ())
        if is_whole_report(record)
        for key in (record.study_id, record.accession, record.study_uid)
        if key
    }

    def placed(record: Record) -> Record:
        owner = owners.get(without_zeros(record.study_id)) or owners.get(record.study_uid)
        if owner is None:
            return record
        # The two sources may number their patients differently.
        return displaced(replace(record, study_id=owner.study_id, patient_id=""))

    return list(map(placed, others))


def _report_files(inventory: Inventory) -> list[File]:
    """Those in `reports/`. Without it, loose ones count only if they outnumber DICOM's reports."""
    files = [
        f for f in inventory.skipped if PurePosixPath(f.name).stem.casefold() not in _NOT_STUDIES
    ]
    if filed := list(filter(_in_folder, files)):
        return filed
    named = {f for f in files if _is_document(f) and (named_as_report(f) or named_as_addendum(f))}
    loose = [
        f for f in files if f in named or f.name.lower().endswith((*DOCUMENT_SUFFIXES, ".hl7"))
    ]
    in_dicom = sum(not header.standing.not_report for _, header in inventory.reports)
    return loose if len(loose) > in_dicom else [file for file in files if file in named]


def _in_folder(file: File) -> bool:
    return file.name.casefold().startswith("reports/")


def _is_document(file: File) -> bool:
    return file.name.lower().endswith((*DOCUMENT_SUFFIXES, *PAGE_SUFFIXES))


def _unread(file: File, reason: NotReport) -> Record:
    return Record(file.name, "", standing=Standing(reason))
