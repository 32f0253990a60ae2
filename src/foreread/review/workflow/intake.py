"""Take files into the store, each into its own patient's study."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import BaseModel
from pydicom import Dataset

from foreread import limits
from foreread.archive.dicom.authorship import MANUFACTURER
from foreread.archive.dicom.header import Header
from foreread.archive.files import digest, folder_of
from foreread.archive.grouping import FileGroup, StudyKey, derived_uid, group_files, not_used
from foreread.errors import FileError
from foreread.exchange.measurements import Measurement, measurements
from foreread.exchange.subject import Instance, Subject, instance_of
from foreread.review.refusals import Conflict, Refusal, TooLarge
from foreread.review.store import audit, files, studies
from foreread.review.store.database import Database, Store
from foreread.review.store.files import NewFile
from foreread.review.store.studies import StudyRecord
from foreread.review.workflow import status
from foreread.runtime.cache import fingerprint
from foreread.runtime.parallel import in_order
from foreread.study import File

_WRITERS = 8  # they mostly wait for the disk, which then flushes several files at once
_LONGEST_NAME = 200  # a file's name is repeated in every draft and warning
_REASONS_SHOWN = 3  # a folder of the wrong kind would give thousands


class Received(BaseModel):
    """What became of some files: the `studies` that they are in, and why the rest are `unused`."""

    studies: list[int]
    unused: list[str]


@dataclass(frozen=True, slots=True)
class _DicomFacts:
    """What the store keeps of a header. `measurements` is None for an image."""

    subject: Subject
    instance: Instance | None
    measurements: list[Measurement] | None


@dataclass(frozen=True, slots=True)
class _Arrival:
    """The files that have come for one study, each with the row that will list it."""

    key: str
    name: str
    subject: Subject
    files: dict[File, NewFile]
    problems: list[str]


@dataclass(frozen=True, slots=True)
class _Batch:
    """Files that came together, read and sorted."""

    arrivals: list[_Arrival]
    unused: list[str]
    any_damaged: bool


def take_in(store: Store, sent: Iterable[File], user: str, into: int | None = None) -> Received:
    """Add files to their studies, or to the study `into`. Repeats change nothing."""
    return _save(store, _read(sent), user, 0, into)


def take_in_from_sender(store: Store, file: File, sender: str, wait: float) -> None:
    """Add one file of a C-STORE. Its study is drafted once none has come for `wait` seconds."""
    batch = _read([file])
    if batch.any_damaged:
        raise FileError(batch.unused[0])
    _save(store, batch, sender, wait, None)


def require_some(received: Received) -> Received:
    if not received.studies:
        raise Refusal(" ".join(["There is no image.", *received.unused[:_REASONS_SHOWN]]))
    return received


def _read(sent: Iterable[File]) -> _Batch:
    facts: dict[File, _DicomFacts] = {}

    def note(file: File, header: Header, dataset: Dataset) -> None:
        if header.kind == "image" or header.is_structured:
            facts[file] = _facts(header, dataset)

    grouping = group_files(sent, note)
    arrivals, empty = [], list(grouping.strays)
    for group in grouping.groups:
        measuring = [file for file in group.reports if facts[file].measurements]
        empty += [file for file in group.reports if file not in measuring]
        if wanted := [*group.dicom, *measuring, *group.pictures]:
            arrivals.append(_arrival(group, _rows(wanted, facts), facts))
    unused = [*grouping.unusable.values()]
    unused += [not_used(file, "it holds no image and no measurement") for file in empty]
    return _Batch(arrivals, unused, bool(grouping.damaged))


def _facts(header: Header, dataset: Dataset) -> _DicomFacts:
    measured: list[Measurement] | None = None
    if header.is_structured:
        # A PACS that forwards everything sends foreread's own reports back.
        measured = [] if dataset.get("Manufacturer") == MANUFACTURER else [*measurements(dataset)]
    instance = instance_of(dataset)
    can_be_referred_to = header.study_uid and all(instance)
    return _DicomFacts(Subject.of(dataset), instance if can_be_referred_to else None, measured)


def _rows(wanted: list[File], facts: dict[File, _DicomFacts]) -> dict[File, NewFile]:
    """A file is known by its SOP instance UID, so one sent again in another form is a repeat.

    Some anonymisers give every image one UID. Files that share one are known by their content.
    """
    digests = {file: digest(file) for file in wanted}
    instances = {file: facts[file].instance if file in facts else None for file in wanted}
    contents: dict[str, set[str]] = defaultdict(set)
    for file, instance in instances.items():
        if instance:
            contents[instance.uid].add(digests[file])
    return {
        file: NewFile(
            key=instance.uid if instance and len(contents[instance.uid]) == 1 else digests[file],
            digest=digests[file],
            name=PurePosixPath(file.name).name[:_LONGEST_NAME],
            instance=instance,
            measurements=facts[file].measurements if file in facts else None,
        )
        for file, instance in instances.items()
    }


def _arrival(
    group: FileGroup, rows: dict[File, NewFile], facts: dict[File, _DicomFacts]
) -> _Arrival:
    """Pictures have no UID, so the same pictures stand for the same study."""
    first = next(iter(rows))
    if key := group.key:
        subject = facts[first].subject.model_copy(update={"study_uid": key.study_uid})
        name = subject.accession or key.study_uid
    else:
        key = StudyKey("", "", derived_uid(*sorted(row.digest for row in rows.values())))
        subject, name = Subject(study_uid=key.study_uid), folder_of(first).name or first.name
    return _Arrival(fingerprint(*key), name, subject, rows, group.problems)


def _save(store: Store, batch: _Batch, user: str, wait: float, into: int | None) -> Received:
    copies = [(file, row.digest) for a in batch.arrivals for file, row in a.files.items()]
    list(in_order(lambda copy: store.keep(*copy), copies, _WRITERS))
    taken = []
    with store.writing() as database:
        for arrival in batch.arrivals:
            record = studies.load(database, _study_for(database, arrival, into))
            _add(database, record, arrival, user, wait)
            taken.append(record.id)
    return Received(studies=list(dict.fromkeys(taken)), unused=batch.unused)


def _study_for(database: Database, arrival: _Arrival, into: int | None) -> int:
    known = studies.with_key(database, arrival.key)
    if into is None:
        return known or studies.add(database, arrival.key, arrival.name, arrival.subject)
    says_whose = arrival.subject != Subject(study_uid=arrival.subject.study_uid)
    if says_whose and known != into:
        raise Conflict("These images' headers say that they belong to another study.")
    return into


def _add(
    database: Database, record: StudyRecord, arrival: _Arrival, user: str, wait: float
) -> None:
    signed = record.status == "signed"
    added = [r for r in arrival.files.values() if files.add(database, record.id, r, late=signed)]
    if files.count(database, record.id) > limits.IMAGES_A_STUDY:
        raise TooLarge(f"A study may have at most {limits.IMAGES_A_STUDY:,} files.")
    if not added:
        return
    if not signed:
        record.problems = list(dict.fromkeys([*record.problems, *arrival.problems]))
        status.files_arrived(record, wait)
    elif any(row.measurements is None for row in added):
        status.images_came_late(record)
    studies.save(database, record)
    audit.record(database, user, "added files", record.id, str(len(added)))
