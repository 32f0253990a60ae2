"""Structured reports and encapsulated PDFs as records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from foreread.archive.documents.reading import document_text
from foreread.archive.problems import Problem
from foreread.archive.reports.records import Record
from foreread.archive.reports.versions import displaced, is_whole_report
from foreread.archive.standing import Status, not_report_by_title
from foreread.errors import FileError
from foreread.study import File

if TYPE_CHECKING:
    from foreread.archive.dicom.header import Header


def from_dicom(documents: Sequence[tuple[File, "Header"]], problems: list[Problem]) -> list[Record]:
    """A PDF beside a structured report is taken for its printout, unless it is an addendum."""
    # An accession number may be in only some of a study's documents.
    accessions = {h.study_uid: h.accession for _, h in documents if h.study_uid and h.accession}
    structured, printed = list[Record](), list[Record]()
    for file, header in documents:
        try:
            record = _record(file, header, header.accession or accessions.get(header.study_uid, ""))
            (structured if header.is_structured else printed).append(record)
        except FileError as error:
            problems.append(Problem(file.name, str(error)))
    signed = {
        record.study_id
        for record in structured
        if is_whole_report(record) and record.standing.status != Status.PRELIMINARY
    }
    return structured + [displaced(r) if r.study_id in signed else r for r in printed]


def _record(file: File, header: "Header", accession: str) -> Record:
    text, standing = header.report, header.standing
    if not (header.is_structured or standing.not_report):
        from foreread.archive.dicom.header import encapsulated_document

        text = document_text(encapsulated_document(file))
        # A scanner's PDF often has no title but the one on its page.
        standing = replace(standing, not_report=not_report_by_title(text.partition("\n")[0]))
    return Record(
        file.name,
        accession or header.study_uid,
        text,
        header.patient_id,
        accession=accession,
        study_uid=header.study_uid,
        names=header.names,
        standing=standing,
        file=file.name,
    )
