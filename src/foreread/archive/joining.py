"""Give each report its images."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from foreread.archive.inventory import Inventory
from foreread.archive.problems import Problem
from foreread.archive.reports.records import Record
from foreread.study import File, Image

# For each study id, the images that go by it, each with the file or row that says so.
Claims = dict[str, list[tuple[Image, str]]]


def listed_images(
    records: Iterable[Record], root: Path, files: Sequence[File], problems: list[Problem]
) -> Claims:
    """Images that a table names, relative to the archive or to its images folder."""
    by_name = {file.name.casefold(): file for file in files} | {file.name: file for file in files}
    claims: Claims = defaultdict(list)
    for record in records:
        for path in record.paths:
            names = (path.removeprefix("./"), f"images/{path}", path.casefold())
            file = next((by_name[name] for name in names if name in by_name), None)
            if file is None and _is_file(root, path):
                file = File(root / path, path)
            if file is None:
                problems.append(Problem(record.where, f"the image {path[:300]} does not exist"))
            elif any(image.file == file for image, _ in claims[record.study_id]):
                problems.append(
                    Problem(record.where, f"{path} is a duplicate in its study, and is used once")
                )
            else:
                claims[record.study_id].append(
                    (Image(file, record.organ, record.modality), record.where)
                )
    return claims


def _is_file(root: Path, path: str) -> bool:
    try:
        return (root / path).is_file()
    except OSError:
        return False


def unlisted_images(inventory: Inventory, records: Sequence[Record]) -> Claims:
    """DICOM by its accession number or study UID; anything else by a folder's or its own name."""
    ids = {without_zeros(record.study_id) for record in records}
    accessions = {r.accession: r.study_id for r in records if r.accession}
    uids = {r.study_uid: r.study_id for r in records if r.study_uid}
    level = _naming_level([*inventory.pictures, *(file for file, _ in inventory.dicom)], ids)
    claims: Claims = defaultdict(list)
    for file in inventory.pictures:
        claims[_name_at(file, level)].append((Image(file), file.name))
    for file, header in inventory.dicom:
        header_ids = [
            key for key in (header.accession, header.study_uid) if key and without_zeros(key) in ids
        ]
        # An export's folders have counters for names, which could pass for study ids.
        filed = (
            [_name_at(file, 1)]
            if file.name.startswith("images/") and without_zeros(_name_at(file, 1)) in ids
            else []
        )
        keys = [
            uids.get(header.study_uid),
            accessions.get(header.accession),
            *header_ids,
            *filed,
            header.study,
        ]
        claims[next(filter(None, keys), _name_at(file, level))].append((Image(file), file.name))
    return claims


def restore_zeros(ids: Iterable[str], claimed: Iterable[str]) -> dict[str, str]:
    """A spreadsheet saves 00123 as 123. Pair such ids where only one pairing is possible."""
    ids, claimed = set(ids), set(claimed)
    sides = [Counter(map(without_zeros, side)) for side in (ids, claimed)]
    partner = {without_zeros(key): key for key in claimed - ids}
    return {
        key: partner[without_zeros(key)]
        for key in ids - claimed
        if without_zeros(key) in partner and all(side[without_zeros(key)] == 1 for side in sides)
    }


def without_zeros(key: str) -> str:
    return key.lstrip("0") if key.isdecimal() else key


def image_keys(inventory: Inventory, listed: Iterable[Record]) -> set[str]:
    """Every id by which a report could find an image, without leading zeros."""
    paths = [PurePosixPath(file.name) for file in inventory.pictures]
    paths += [PurePosixPath(file.name).parent for file, _ in inventory.dicom]
    keys = {name for path in paths for name in (*path.parts, path.stem)}
    keys |= {header.accession for _, header in inventory.dicom}
    return set(map(without_zeros, keys | {record.study_id for record in listed}))


def _naming_level(files: Sequence[File], ids: set[str]) -> int:
    """The one level of the tree that is named by study, so `2.png` is not study 2 by chance."""
    levels = range(max((file.name.count("/") + 1 for file in files), default=1))
    matches = [
        len({without_zeros(_name_at(file, level)) for file in files} & ids) for level in levels
    ]
    return matches.index(max(matches)) if max(matches) else min(1, levels[-1])


def _name_at(file: File, level: int) -> str:
    path = PurePosixPath(file.name)
    names = [*path.parts[:-1], path.stem]
    return names[min(level, len(names) - 1)]
