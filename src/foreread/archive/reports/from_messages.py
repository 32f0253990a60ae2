"""HL7 results as records."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from foreread import limits
from foreread.archive.files import opened, printable
from foreread.archive.hl7.messages import is_hl7, segments_of, split_messages
from foreread.archive.hl7.results import results_of
from foreread.archive.hl7.text import embedded_texts, observed_text
from foreread.archive.joining import without_zeros
from foreread.archive.people import name_digest
from foreread.archive.problems import Problem
from foreread.archive.reports.addenda import holds
from foreread.archive.reports.records import Record
from foreread.archive.standing import NotReport, Standing, Status
from foreread.errors import FileError
from foreread.study import File

# A record, and each number in its message that may be its study's id.
_Numbered = tuple[Record, tuple[str, ...]]


def holds_messages(file: File) -> bool:
    """By its first bytes, since an interface engine gives its files any suffix."""
    try:
        with opened(file) as stream:
            return is_hl7(stream.read(100))
    except FileError:
        return False


def from_messages(
    files: Iterable[File], image_keys: Collection[str], problems: list[Problem]
) -> list[Record]:
    """`image_keys` are the ids that images go by, which show which number is the accession."""
    numbered = [result for file in files for result in _read(file, problems)]
    shared = _shared_numbers(numbered)
    records = []
    for record, numbers in numbered:
        own = [number for number in numbers if number not in shared] or numbers
        known = (number for number in own if without_zeros(number) in image_keys)
        accession = printable(next(known, own[0] if own else ""))
        study_id = accession or printable(record.study_uid)
        if study_id or record.standing.not_report:
            records.append(replace(record, study_id=study_id, accession=accession))
        else:
            what = "it has no accession number in OBR-18, OBR-3 or OBR-2"
            problems.append(Problem(record.where, what))
    return records


def _read(file: File, problems: list[Problem]) -> Iterator[_Numbered]:
    try:
        with opened(file, limits.TABLE_BYTES) as stream:
            messages = split_messages(stream.read())
        if not messages:
            raise FileError("it has no HL7 message")
    except FileError as error:
        problems.append(Problem(file.name, str(error)))
        return
    for number, message in enumerate(messages, 1):
        where = f"{file.name}, message {number}"
        try:
            for record, numbers in _results(message, where, number, problems):
                yield replace(record, file=file.name), numbers
        except FileError as error:
            problems.append(Problem(where, str(error)))


def _results(
    message: bytes, where: str, number: int, problems: list[Problem]
) -> Iterator[_Numbered]:
    results = results_of(segments_of(message))
    if not results:
        yield Record(where, "", standing=Standing(NotReport.NO_RESULT)), ()
    for result in results:
        text, standing = observed_text(result), result.standing(number)
        try:
            for document in embedded_texts(result):
                # Many systems send a report twice: as text, and as the page that was signed.
                text = document if holds(document, text) else f"{text}\n{document}"
        except FileError as error:
            problems.append(Problem(where, f"its embedded document is not used: {error}"))
        if not text and standing.status != Status.CANCELLED:
            standing = replace(standing, not_report=NotReport.NO_RESULT)
        record = Record(
            where,
            "",
            text,
            result.patient_id or name_digest(result.patient_name),
            study_uid=result.study_uid,
            names=result.names,
            standing=standing,
        )
        yield record, result.accessions


def _shared_numbers(numbered: Sequence[_Numbered]) -> set[str]:
    """Those that several orders have, as where OBR-18 holds a room or a modality."""
    owners: dict[str, set[str]] = defaultdict(set)
    for record, numbers in numbered:
        for number in numbers:
            owners[number].add(record.patient_id)
    return {n for n, patients in owners.items() if len(patients) > 1 or n.isalpha()}
