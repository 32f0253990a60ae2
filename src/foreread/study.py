"""A study, as an archive or a folder of images gives it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import numpy.typing as npt

Pixels = npt.NDArray[np.uint8]
Floats = npt.NDArray[np.float32]
Patches = npt.NDArray[np.int8]  # frames x patches x channels
Flags = npt.NDArray[np.bool_]
Indices = npt.NDArray[np.intp]
Split = Literal["train", "val", "test"]


@dataclass(frozen=True, slots=True)
class File:
    """A file to read: the one at `path` or, with a `member`, that file of the zip at `path`.

    `name` is what messages and drafts call it.
    """

    path: Path
    name: str
    member: str | None = None
    content: bytes | None = None  # for a file that has been sent to another machine


@dataclass(frozen=True, slots=True)
class Image:
    """An image file, which may hold many frames, and what the archive says that it shows."""

    file: File
    organ: str | None = None
    modality: str | None = None


@dataclass(frozen=True, slots=True)
class Study:
    """One examination of one patient. `problems` names the files of it that cannot be used."""

    id: str
    images: tuple[Image, ...] = ()
    report: str = ""
    patient_id: str = ""
    split: Split = "train"
    where: str = ""  # the file and row of its report
    problems: tuple[str, ...] = ()
    group: str = ""  # its value in a column that was named as the group
    skipped: int = 0  # files beside its images that are not images
    names: tuple[str, ...] = ()  # of its patient and staff, where the archive gives them
    examined: tuple[str, ...] = ()  # what its DICOM headers say it is of, which may hold a name
