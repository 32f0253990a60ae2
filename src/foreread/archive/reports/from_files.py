"""Reports that are a file each, as records."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from foreread.archive.documents.reading import DOCUMENT_BYTES, document_text
from foreread.archive.files import opened
from foreread.archive.problems import Problem
from foreread.archive.reports.records import Record
from foreread.archive.standing import Standing
from foreread.errors import FileError
from foreread.study import File

PAGE_SUFFIXES = (".html", ".htm")
DOCUMENT_SUFFIXES = (".txt", ".rtf", ".docx", ".doc", ".pdf")
# As in A7_addendum, A7 (addendum 2), addendum-A7 and A7补充报告.
_WORD = r"(?:addendum|addenda|补充(?:报告)?)"
_ADDENDUM = re.compile(
    rf"(?i)(?P<study>.*?)[\W_]*{_WORD}[\W_]*(?P<number>\d{{0,2}})\)?|{_WORD}[\W_]*(?P<last>.+)"
)
# The name of a report that lies in its study's folder.
_NAMELESS = ("report", "报告")


def from_files(files: Iterable[File], problems: list[Problem]) -> list[Record]:
    """A file is named after its study, or is the `report` or `addendum` of its study's folder."""
    records = []
    for file in files:
        try:
            with opened(file, DOCUMENT_BYTES) as stream:
                is_html = file.name.lower().endswith(PAGE_SUFFIXES)
                text = document_text(stream.read(), is_html=is_html)
            study_id, standing = _named(file)
            records.append(Record(file.name, study_id, text, standing=standing, file=file.name))
        except FileError as error:
            problems.append(Problem(file.name, str(error)))
    return records


def named_as_addendum(file: File) -> bool:
    return _named(file)[1].is_addendum


def named_as_report(file: File) -> bool:
    return "/" in file.name and PurePosixPath(file.name).stem.casefold() in _NAMELESS


def _named(file: File) -> tuple[str, Standing]:
    path = PurePosixPath(file.name)
    study, standing = path.stem, Standing()
    if addendum := _ADDENDUM.fullmatch(study):
        study = addendum["study"] or addendum["last"] or ""
        standing = Standing(is_addendum=True, number=int(addendum["number"] or 0))
        if not study and path.parent.name.casefold() == "reports":  # addendum_12 is study 12's
            study = addendum["number"] or ""
    return (path.parent.name if study.casefold() in ("", *_NAMELESS) else study), standing
