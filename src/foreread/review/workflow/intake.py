"""Take files into the store, each into its own patient's study."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from pydantic import BaseModel

from foreread import limits
from foreread.archive.files import digest, folder_of, kind
from foreread.archive.inventory import take_inventory
from foreread.errors import FileError
from foreread.exchange.measurements import Measurement, measurements
from foreread.exchange.structured_report import MANUFACTURER
from foreread.exchange.subject import Instance, Subject, derived_uid, header_of, instance_of
from foreread.review.refusals import Conflict, Refusal, TooLarge
from foreread.review.store import audit, files, studies
from foreread.review.store.database import Database, Store
from foreread.review.store.studies import StudyRecord
from foreread.review.workflow import status
from foreread.runtime.cache import fingerprint
from foreread.runtime.parallel import in_order
from foreread.study import File

_WRITERS = 8  # they mostly wait for the disk, which then flushes several files at once


class Received(BaseModel):
    """`unused` says why each other file was left out."""

    studies: list[int]
    unused: list[str]


@dataclass(frozen=True, slots=True)
class _Arrival:
    file: File
    digest: str
    instance: Instance | None = None
    measurements: list[Measurement] | None = None


@dataclass
class _Group:
    name: str
    subject: Subject
    arrivals: list[_Arrival] = field(default_factory=list)

    @cached_property
    def folders(self) -> set[PurePosixPath]:
        return {folder_of(arrival.file) for arrival in self.arrivals}

    @property
    def key(self) -> str:
        """Two patients' images never share a study, even under one study UID."""
        s = self.subject
        return fingerprint(s.patient_id, s.patient_name.rstrip("^").casefold(), s.study_uid)


def take_in(
    store: Store, sent: Iterable[File], user: str, wait: float = 0, into: int | None = None
) -> Received:
    """A study is drafted once nothing has arrived for `wait` seconds. Repeats change nothing."""
    found = take_inventory(sent)
    damaged = [(file, f"{file.name} was not used: {reason}.") for file, reason in found.damaged]
    unused = [problem for _, problem in damaged]
    groups: dict[str, _Group] = {}
    scanned = {file for file, _ in found.dicom}
    others = (*(file for file, _ in found.reports), *found.skipped)
    for file in (*(f for f, _ in found.dicom), *others):
        if filed := _filed(file, file in scanned):
            groups.setdefault(
                filed.key, _Group(filed.name, filed.subject)
            ).arrivals += filed.arrivals
        else:
            unused.append(f"{file.name} was not used: it holds no image and no measurement.")
    if not scanned:
        groups |= {group.key: group for group in _by_folder(found.pictures)}
    for file in found.pictures if scanned else ():
        beside = [group for group in groups.values() if folder_of(file) in group.folders]
        if len(beside) == len(groups) == 1:
            beside[0].arrivals.append(_Arrival(file, digest(file)))
        else:  # elsewhere in an export, it is the viewer's icon or preview
            unused.append(f"{file.name} was not used: it has no header to say whose it is.")
            damaged += [(file, unused[-1])] if beside else []
    arrivals = [arrival for group in groups.values() for arrival in group.arrivals]
    list(in_order(lambda arrival: store.keep(arrival.file, arrival.digest), arrivals, _WRITERS))
    with store.writing() as database:
        taken = []
        for group in groups.values():
            problems = [p for f, p in damaged if len(groups) == 1 or folder_of(f) in group.folders]
            taken.append(_add(database, _row(database, group, into), group, problems, user, wait))
    return Received(studies=list(dict.fromkeys(taken)), unused=unused)


def _filed(file: File, is_image: bool) -> _Group | None:
    if not is_image and kind(file) != "dicom":
        return None
    try:
        header = header_of(file)
        own = header.get("Manufacturer") == MANUFACTURER
        measured = None if is_image else [] if own else list(measurements(header))
        subject, instance = Subject.of(header), instance_of(header)
    except Exception as error:  # pydicom parses lazily, and fails in many ways
        raise FileError(f"{file.name} has a damaged DICOM header.") from error
    if measured == []:
        return None
    if not subject.study_uid:
        stand_in = derived_uid(
            subject.patient_id, subject.accession, subject.date, str(folder_of(file))
        )
        subject, instance = subject.model_copy(update={"study_uid": stand_in}), Instance("", "", "")
    arrival = _Arrival(file, digest(file), instance if all(instance) else None, measured)
    return _Group(subject.accession or subject.study_uid, subject, [arrival])


def _by_folder(pictures: Sequence[File]) -> Iterable[_Group]:
    """Pictures have no headers, so each folder is a study."""
    folders: dict[PurePosixPath, list[_Arrival]] = defaultdict(list)
    for file in pictures:
        folders[folder_of(file)].append(_Arrival(file, digest(file)))
    for folder, arrivals in folders.items():
        uid = derived_uid(*sorted(arrival.digest for arrival in arrivals))
        yield _Group(folder.name or arrivals[0].file.name, Subject(study_uid=uid), arrivals)


def _row(database: Database, group: _Group, into: int | None) -> StudyRecord:
    known = studies.with_key(database, group.key)
    if into is not None:
        headed = group.subject != Subject(study_uid=group.subject.study_uid)
        if headed and known != into:
            raise Conflict("These images' headers say that they belong to another study.")
        return studies.load(database, into)
    return studies.load(
        database, known or studies.add(database, group.key, group.name, group.subject)
    )


def _add(
    database: Database,
    record: StudyRecord,
    group: _Group,
    problems: list[str],
    user: str,
    wait: float,
) -> int:
    signed, added, images = record.status == "signed", 0, 0
    for arrival in group.arrivals:
        measured = arrival.measurements
        key = arrival.instance.uid if arrival.instance else arrival.digest
        name = PurePosixPath(arrival.file.name).name[:200]
        listed = files.NewFile(key, arrival.digest, name, arrival.instance, measured)
        new = files.add(database, record.id, listed, late=signed)
        added, images = added + new, images + new * (measured is None)
    if files.count(database, record.id) > limits.IMAGES_A_STUDY:
        raise TooLarge(f"A study may have at most {limits.IMAGES_A_STUDY:,} files.")
    if added:
        if images and signed:
            status.images_came_late(record)
        elif not signed:
            record.problems = list(dict.fromkeys([*record.problems, *problems]))
            status.files_arrived(record, wait)
        studies.save(database, record)
        audit.record(database, user, "added files", record.id, str(added))
    return record.id


def require_some(received: Received) -> Received:
    if not received.studies:
        raise Refusal(" ".join(["There is no image.", *received.unused[:3]]))
    return received
