"""The studies to draft in a folder, a zip or one file."""

from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from foreread.archive.files import folder_of, is_zip, list_files, printable
from foreread.archive.inventory import take_inventory
from foreread.errors import ArchiveError
from foreread.study import File, Image, Study


def find_studies(path: Path, most_images: int) -> list[Study]:
    """One study, unless DICOM headers show several. Two patients' images never share one.

    Pictures have no headers. Those in several folders count as one study only while there are no
    more of them than `most_images`, the most that an archive study had.
    """
    if path.name.upper() == "DICOMDIR" and path.is_file():
        path = path.absolute().parent
    name = printable(
        Path(path).absolute().name if path.name not in ("", "..") else path.resolve().name
    )
    try:
        files = list_files(path)
    except ArchiveError as error:
        return [Study(name, problems=(str(error),))]
    prefix = f"{name}/" if path.is_dir() or is_zip(name) else ""
    found = take_inventory(File(file.path, prefix + file.name, file.member) for file in files)
    groups: dict[tuple[tuple[str, str], str], list[File]] = defaultdict(list)
    for file, header in found.dicom:
        groups[header.patient, header.study].append(file)
    # In a DICOM export, pictures elsewhere are the viewer's icons and previews.
    scanned = {folder_of(file) for file, _ in found.dicom}
    pictures = [file for file in found.pictures if not scanned or folder_of(file) in scanned]
    skipped = len(found.skipped) + len(found.reports) + len(found.pictures) - len(pictures)
    damaged = [(file, f"{file.name} was not used: {reason}.") for file, reason in found.damaged]
    if len(groups) > 1:
        return _several(name, groups, damaged, pictures, skipped)
    if len({folder_of(file) for file in pictures}) > 1 and len(pictures) > most_images:
        reason = (
            f"{name} holds several folders of images, which may be of different patients. Give "
            "each study's own folder."
        )
        return [Study(name, problems=(reason,))]
    images = sorted([*pictures, *(file for file, _ in found.dicom)], key=lambda file: file.name)
    return [
        Study(
            name, tuple(map(Image, images)), problems=tuple(p for _, p in damaged), skipped=skipped
        )
    ]


def _several(
    name: str,
    groups: dict[tuple[tuple[str, str], str], list[File]],
    damaged: list[tuple[File, str]],
    pictures: list[File],
    skipped: int,
) -> list[Study]:
    """A file with no readable header may be of any study in its folder, or else of any at all."""
    unplaced = damaged + [
        (f, f"{f.name} was not used: it has no header to say whose it is.") for f in pictures
    ]
    folders = {key: {folder_of(file) for file in files} for key, files in groups.items()}
    occupied = set[PurePosixPath]().union(*folders.values())
    uses = Counter(study for _, study in groups)
    return [
        Study(
            id=printable(key[1]) if key[1] and uses[key[1]] == 1 else f"{name}-{number}",
            images=tuple(map(Image, files)),
            problems=tuple(
                p
                for f, p in unplaced
                if folder_of(f) in folders[key] or folder_of(f) not in occupied
            ),
            skipped=skipped,
        )
        for number, (key, files) in enumerate(groups.items(), 1)
    ]
