"""Sort a heap of files into images, reports, damaged files and strays."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from foreread.archive.files import kind
from foreread.errors import FileError
from foreread.study import File

if TYPE_CHECKING:
    from pydicom import Dataset

    from foreread.archive.dicom.header import Header

# Takes what it needs of a DICOM header while that is in memory. If it fails, the file is damaged.
HeaderReader = Callable[[File, "Header", "Dataset"], None]


@dataclass
class Inventory:
    """Some files, sorted by what each one is.

    `pictures` are images that are not DICOM, and `dicom` those that are. `reports` are structured
    reports and encapsulated PDFs, whoever wrote them, and `structured` lists the first kind once
    more. `damaged` files have their reason beside them, and `skipped` are the rest.
    """

    pictures: list[File] = field(default_factory=list)
    dicom: list[tuple[File, "Header"]] = field(default_factory=list)
    reports: list[tuple[File, "Header"]] = field(default_factory=list)
    damaged: list[tuple[File, str]] = field(default_factory=list)
    skipped: list[File] = field(default_factory=list)
    structured: list[tuple[File, "Header"]] = field(default_factory=list)


def take_inventory(files: Iterable[File], reader: HeaderReader | None = None) -> Inventory:
    inventory = Inventory()
    for file in files:
        try:
            match kind(file):
                case "picture":
                    inventory.pictures.append(file)
                case "other":
                    inventory.skipped.append(file)
                case "dicom":
                    _add_dicom(inventory, file, reader)
        except FileError as error:
            inventory.damaged.append((file, str(error)))
    return inventory


def _add_dicom(inventory: Inventory, file: File, reader: HeaderReader | None) -> None:
    # pydicom is slow to import, and a study of pictures does not need it.
    from foreread.archive.dicom.header import read_header

    header = read_header(file, reader)
    match header.kind:
        case "image":
            inventory.dicom.append((file, header))
        case "report":
            inventory.reports.append((file, header))
        case "other":
            inventory.skipped.append(file)
    if header.is_structured:
        inventory.structured.append((file, header))
