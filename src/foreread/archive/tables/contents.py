"""Settle by their cells what a table's headers leave open."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import IntEnum

from foreread.archive.people import looks_like_name
from foreread.archive.tables.columns import (
    ID_FIELDS,
    ID_OR_NAME,
    SURE_REPORT,
    is_one_of,
    plain_word,
    repeats,
)
from foreread.errors import FileError

# Rows that are looked at, spread over the table: enough to show what most cells of a column are.
_SAMPLE = 500
_LINE_NUMBER = re.compile(r"\d{1,9}(?:[.,]0+)?")
# A flag, a status, a date, an id or a file's name.
_CODE = re.compile(
    r"(?i)[\w-]?|\S*\.(?:pdf|docx?|rtf|txt|html?)|https?://\S+|[a-z_-]{0,6}\d[\d\s/:.a-f_-]*"
    r"|yes|no|true|false|ok|success|failed|error|final|preliminary|signed|pending|completed?|已审核"
)
_VERDICT = re.compile(r"(?i)(?:ab)?normal|positive|negative|critical|[阴阳]性|[正异]常")
_EXAMINATION = re.compile(
    r"(?i)\b(?:c?xr|cta?|mr[ia]?|u/?s|nm|pet|x-?ray|echo\w*|doppler|duplex|ultraso\w+|sonogra\w+"
    r"|mammo\w*|radiograph\w*|views?)\b|(?:CT|MRI?|DR|[B彩]超|超声|平扫|增强|正侧?位片?|心动图)\W*$"
)
# Words that a report has, and the name of an examination does not.
_REPORTING = re.compile(r"(?i)\b(?:no|is|are|(?:ab)?normal|show\w*|unremarkable|negative)\b|见|常")
# The longest names of examinations have about ten words.
_LONGEST_NAME = 80
_SENTENCE_END = re.compile(r"[^\W\d]{4}[.;](?=\s|$)|[。；]")
_LINE_END = re.compile(r"\n|\\X0[AD]|\\\.br\\|\\par\b")
# Columns of prose that is not the report.
_OTHER_PROSE = re.compile(
    "histor|hx|indication|reason|clinical|comment|remark|note|question|complaint|symptom|diagnos"
    "|techni|comparison|recommend|protocol|prior|previous|病史|主诉|临床|备注|目的|诊断|建议|方法"
)


class _Wording(IntEnum):
    """What most cells of a column hold. The greater is more like a report."""

    EXAMINATION = 0
    CODE = 1
    VERDICT = 2
    PHRASE = 3
    PASSAGE = 4


def choose(
    candidates: Mapping[str, list[int]],
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    named: Collection[str],
) -> dict[str, list[int]]:
    """The columns that hold each field. Those of the `named` fields are the user's word."""
    sample = rows[:: len(rows) // _SAMPLE + 1]
    cells = [[row[n] for row in sample if n < len(row) and row[n]] for n in range(len(header))]
    at = dict(candidates)
    if "line" in at and "line" not in named:
        study = next(at[field][0] for field in ID_FIELDS if field in at)
        numeric = (n for n in at["line"] if _most(cells[n], _LINE_NUMBER.fullmatch))
        at["line"] = [n for n in numeric if _counts_lines(header[n], rows, n, study)]
    ids = at.get("patient_id", [])
    names = [n for n in ids if _holds_names(header[n], cells[n])]
    at["patient_id"] = sorted((n for n in ids if n not in names), key=lambda n: not cells[n])
    # A column that is called only "Name" may be the examination's.
    given = [n for n in at.get("patient_name", []) if _wording(cells[n]) != _Wording.EXAMINATION]
    at["patient_name"] = given + names
    if "report" not in named and at.keys() & {"report", "impression"}:
        at["report"] = _report(at, header, cells)
    return {field: ns if repeats(field) else ns[:1] for field, ns in at.items() if ns}


def line_number(cell: str) -> int | None:
    return int(re.split("[.,]", cell)[0]) if _LINE_NUMBER.fullmatch(cell) else None


def _counts_lines(header: str, rows: Sequence[Sequence[str]], at: int, study: int) -> bool:
    """A "Seq" that never starts again counts rows. To join them would hide duplicates."""
    if re.search("line|行", plain_word(header)):
        return True
    pairs = {(row[study], row[at]) for row in rows if len(row) > max(study, at) and row[at]}
    studies, numbers = ({pair[side] for pair in pairs} for side in (0, 1))
    return len(numbers) < len(pairs) and len(studies) < len(pairs)


def _holds_names(header: str, cells: Sequence[str]) -> bool:
    if is_one_of(header, ID_OR_NAME) and _most(cells, str.isalpha):
        return True
    return _most(cells, looks_like_name)


def _report(
    at: Mapping[str, list[int]], header: Sequence[str], cells: Sequence[Sequence[str]]
) -> list[int]:
    """The column most like a report. Of two that are alike, that with the more telling header."""
    wordings = {n: _wording(cells[n]) for n in at.get("report", []) if n not in at.get("line", [])}
    sure = {n for n in wordings if is_one_of(header[n], SURE_REPORT)}
    best = max(wordings, default=None, key=lambda n: _rank(wordings[n], cells[n], n in sure))
    if best is not None and best in sure and wordings[best] > _Wording.CODE:
        return [best]
    # With no such column, only long text is taken for the findings beside an impression.
    wording = _Wording.PHRASE if best is None else wordings[best]
    known = {n for positions in at.values() for n in positions}
    better = [
        n
        for n, name in enumerate(header)
        if n not in known
        and not _OTHER_PROSE.search(plain_word(name))
        and _most(cells[n], _SENTENCE_END.search)
        and _wording(cells[n]) > wording
    ]
    if len(better) > 1:
        raise FileError(
            f"any of the columns {[header[n][:40] for n in better]} may be the report. Name the "
            "right one with --column report=HEADER"
        )
    if better or best is None:
        return better
    is_useless = wording == _Wording.CODE or (
        wording == _Wording.EXAMINATION and "impression" in at
    )
    return [] if is_useless and best not in sure else [best]


def _rank(wording: _Wording, cells: Sequence[str], is_sure: bool) -> int:
    """Under a sure header, short sentences are as good as long ones. An empty column is last."""
    if is_sure and wording == _Wording.PHRASE and _most(cells, _SENTENCE_END.search):
        return _Wording.PASSAGE
    return wording if cells else -1


def _wording(cells: Sequence[str]) -> _Wording:
    if cells and all(map(_CODE.fullmatch, cells)):
        return _Wording.CODE
    if cells and all(map(_VERDICT.fullmatch, cells)):
        return _Wording.VERDICT
    if _most(cells, _is_passage):
        return _Wording.PASSAGE
    return _Wording.EXAMINATION if _most(cells, _names_examination) else _Wording.PHRASE


def _is_passage(cell: str) -> bool:
    return (
        len(cell) > _LONGEST_NAME
        or len(_SENTENCE_END.findall(cell)) > 1
        or bool(_LINE_END.search(cell))
    )


def _names_examination(cell: str) -> bool:
    return bool(_EXAMINATION.search(cell)) and not _REPORTING.search(cell)


def _most(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)
