"""Sort files into studies, by one rule for the `draft` command and the review service."""

import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from foreread.archive.files import folder_of, is_zip, list_files, printable
from foreread.archive.inventory import HeaderReader, Inventory, take_inventory
from foreread.errors import ArchiveError
from foreread.study import File, Image, Study

if TYPE_CHECKING:
    from foreread.archive.dicom.header import Header

_LONGEST_VALUE = 200  # more than DICOM allows a name or an id, so it cuts only a malformed one


class StudyKey(NamedTuple):
    """What the DICOM files of one study share. Two patients differ in it even under one study UID.

    Review stores find their studies by it, so the same header must always give the same key.
    """

    patient_id: str
    patient_name: str
    study_uid: str


@dataclass
class FileGroup:
    """The files of one study.

    `key` is None for a folder of pictures, which have no headers. `accession` and `study_uid` are
    as its first DICOM file gives them, and may be empty. `reports` are DICOM structured reports.
    `problems` name the files that cannot be used and may have been this study's.
    """

    key: StudyKey | None
    accession: str = ""
    study_uid: str = ""
    dicom: list[File] = field(default_factory=list)
    reports: list[File] = field(default_factory=list)
    pictures: list[File] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def images(self) -> list[File]:
        return [*self.dicom, *self.pictures]


@dataclass
class Grouping:
    """Where each of some files went: into one of the `groups`, or into one of the other lists.

    `damaged` files have their reason beside them. `ownerless` pictures have no header, and came
    with DICOM images that they cannot be shown to belong to. `strays` are neither images nor
    structured reports.
    """

    groups: list[FileGroup]
    damaged: list[tuple[File, str]]
    ownerless: list[File]
    strays: list[File]

    @property
    def unusable(self) -> dict[File, str]:
        """For each file that may be an image and is in no group, a sentence that says why."""
        reasons = [(file, "it has no header to say whose it is") for file in self.ownerless]
        return {file: not_used(file, reason) for file, reason in (*self.damaged, *reasons)}


def group_files(files: Iterable[File], reader: HeaderReader | None = None) -> Grouping:
    """DICOM files go by their headers, and pictures by their folders.

    `reader` is shown each DICOM header, for a caller that needs more of it.
    """
    inventory = take_inventory(files, reader)
    groups, ownerless = _by_header(inventory), list[File]()
    scanned = {folder_of(file) for file, _ in inventory.dicom}
    if scanned:
        # In a DICOM export, pictures in other folders are the viewer's icons and previews.
        for file in inventory.pictures:
            belongs = len(groups) == 1 and folder_of(file) in scanned
            (groups[0].pictures if belongs else ownerless).append(file)
    else:
        groups += _by_folder(inventory.pictures)
    reports = {file for file, _ in inventory.structured}
    others = (*(file for file, _ in inventory.reports), *inventory.skipped)
    grouping = Grouping(
        groups, inventory.damaged, ownerless, [file for file in others if file not in reports]
    )
    _share_problems(grouping)
    return grouping


def find_studies(path: Path, most_images: int) -> list[Study]:
    """The studies to draft in a folder, a zip or one file: one, unless DICOM headers show several.

    Pictures in several folders count as one study only while there are no more of them than
    `most_images`, the most that an archive study had.
    """
    if path.name.upper() == "DICOMDIR" and path.is_file():
        path = path.absolute().parent
    name = printable(
        Path(path).absolute().name if path.name not in ("", "..") else path.resolve().name
    )
    try:
        listed = list_files(path)
    except ArchiveError as error:
        return [Study(name, problems=(str(error),))]
    prefix = f"{name}/" if path.is_dir() or is_zip(name) else ""
    grouping = group_files(File(file.path, prefix + file.name, file.member) for file in listed)
    groups = [group for group in grouping.groups if group.images]
    skipped = _count_skipped(grouping)
    if len(groups) > 1 and groups[0].key:
        return [
            Study(id_, tuple(map(Image, g.images)), problems=tuple(g.problems), skipped=skipped)
            for id_, g in zip(_study_ids(name, groups), groups, strict=True)
        ]
    images = sorted((file for group in groups for file in group.images), key=lambda f: f.name)
    if len(groups) > 1 and len(images) > most_images:
        reason = (
            f"{name} holds several folders of images, which may be of different patients. Give "
            "each study's own folder."
        )
        return [Study(name, problems=(reason,))]
    problems = tuple(_lost_images(grouping).values())
    return [Study(name, tuple(map(Image, images)), problems=problems, skipped=skipped)]


def not_used(file: File, reason: str) -> str:
    return f"{file.name} was not used: {reason}."


def header_text(value: str) -> str:
    """A header's value as it may be stored and shown."""
    return printable(value.strip())[:_LONGEST_VALUE]


def derived_uid(*parts: str) -> str:
    """A DICOM UID for what has none. The same parts always give the same UID."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, chr(0).join(parts)).int}"


def _key(file: File, header: "Header") -> StudyKey:
    """Without a study UID, only files that agree in all else and share a folder are one study."""
    patient_id = header_text(header.patient_id)
    study_uid = header_text(header.study_uid) or derived_uid(
        patient_id, header_text(header.accession), header_text(header.date), str(folder_of(file))
    )
    return StudyKey(patient_id, header_text(header.patient_name).rstrip("^").casefold(), study_uid)


def _by_header(inventory: Inventory) -> list[FileGroup]:
    """Those with images come first."""
    groups: dict[StudyKey, FileGroup] = {}
    for file, header in (*inventory.dicom, *inventory.structured):
        key = _key(file, header)
        named = FileGroup(key, header_text(header.accession), header_text(header.study_uid))
        group = groups.setdefault(key, named)
        (group.dicom if header.kind == "image" else group.reports).append(file)
    return list(groups.values())


def _by_folder(pictures: Iterable[File]) -> list[FileGroup]:
    groups: dict[PurePosixPath, FileGroup] = {}
    for file in pictures:
        groups.setdefault(folder_of(file), FileGroup(None)).pictures.append(file)
    return list(groups.values())


def _image_folders(grouping: Grouping) -> set[PurePosixPath]:
    return {folder_of(file) for group in grouping.groups for file in group.images}


def _lost_images(grouping: Grouping) -> dict[File, str]:
    """The unusable files that may have shown something. A viewer's icons are not among them."""
    folders = _image_folders(grouping)
    icons = {file for file in grouping.ownerless if folder_of(file) not in folders}
    return {file: problem for file, problem in grouping.unusable.items() if file not in icons}


def _share_problems(grouping: Grouping) -> None:
    """A lost file may be of any study in its folder or, if that has no image, of any at all."""
    lost = [(folder_of(file), problem) for file, problem in _lost_images(grouping).items()]
    occupied = _image_folders(grouping)
    for group in grouping.groups:
        folders = {folder_of(file) for file in (*group.images, *group.reports)}
        group.problems = [p for folder, p in lost if folder in folders or folder not in occupied]


def _count_skipped(grouping: Grouping) -> int:
    """The files that are neither drafted from nor named as a problem."""
    icons = len(grouping.unusable) - len(_lost_images(grouping))
    return icons + len(grouping.strays) + sum(len(group.reports) for group in grouping.groups)


def _study_ids(name: str, groups: list[FileGroup]) -> list[str]:
    """Each one's accession number or else its study UID, if no other has it; or else a number."""
    choices = [(group.accession, group.study_uid) for group in groups]
    uses = Counter(choice for pair in choices for choice in set(pair))
    return [
        next((choice for choice in pair if choice and uses[choice] == 1), f"{name}-{number}")
        for number, pair in enumerate(choices, 1)
    ]
