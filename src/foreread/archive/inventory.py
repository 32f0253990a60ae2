"""Sort a heap of files into images, reports, damaged files and strays."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from foreread.archive.files import kind
from foreread.errors import FileError
from foreread.study import File

if TYPE_CHECKING:
    from foreread.archive.dicom.header import Header


@dataclass
class Inventory:
    pictures: list[File] = field(default_factory=list)
    dicom: list[tuple[File, "Header"]] = field(default_factory=list)
    reports: list[tuple[File, "Header"]] = field(default_factory=list)
    damaged: list[tuple[File, str]] = field(default_factory=list)
    skipped: list[File] = field(default_factory=list)


def take_inventory(files: Iterable[File]) -> Inventory:
    found = Inventory()
    for file in files:
        try:
            match kind(file):
                case "picture":
                    found.pictures.append(file)
                case "other":
                    found.skipped.append(file)
                case "dicom":
                    from foreread.archive.dicom.header import read_header

                    header = read_header(file)
                    if header.kind == "other":
                        found.skipped.append(file)
                    else:
                        (found.dicom if header.kind == "image" else found.reports).append(
                            (file, header)
                        )
        except FileError as error:
            found.damaged.append((file, str(error)))
    return found
