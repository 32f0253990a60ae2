"""Signed reports as an archive that `train` accepts."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from foreread.archive.files import opened
from foreread.draft import headed
from foreread.errors import ForereadError
from foreread.language.rules.lexicon import lexicon
from foreread.review.store import audit, files, reports, studies
from foreread.review.store.database import Store
from foreread.runtime.folders import FolderKind, is_empty_folder
from foreread.runtime.progress import Progress
from foreread.study import Image, Study

EXPORT_FOLDER = FolderKind(
    "signed-report", ("images.jsonl", "reports.jsonl"), r"images|(images|reports)\.jsonl"
)


class ExportCounts(NamedTuple):
    """How many signed studies were exported, and how many were left out."""

    signed: int
    amended: int  # left out, since an addendum may say that the report is wrong


def export_archive(
    store: Store,
    folder: Path,
    earlier: Iterable[Study],
    progress: Progress,
    overwrite: bool = False,
) -> ExportCounts:
    """Write the signed studies to `folder`, together with the `earlier` ones of an archive."""
    with store.reading() as database:
        counts = reports.count_by_study(database)
    signed = list(_signed(store, [study for study, count in counts.items() if count == 1]))
    if not signed:
        raise ForereadError(f"{store.folder} has no signed report without an addendum.")
    # An empty folder is filled where it is: it may be a mounted disk, which cannot be swapped.
    in_place = is_empty_folder(folder)
    with nullcontext(folder) if in_place else EXPORT_FOLDER.replacing(folder, overwrite) as fresh:
        _write_archive([*earlier, *signed], fresh, progress)
    with store.writing() as database:
        audit.record(database, audit.TERMINAL, "exported signed reports", detail=str(len(signed)))
    return ExportCounts(len(signed), len(counts) - len(signed))


def _write_archive(everything: Sequence[Study], folder: Path, progress: Progress) -> None:
    report_rows, image_rows = [], []
    for number, study in enumerate(progress(everything, "Copying studies", len(everything))):
        (folder / "images" / str(number)).mkdir(0o700, parents=True)
        folder.chmod(0o700)
        known = {"study_id": study.id, "patient_id": study.patient_id, "split": study.split}
        report_rows.append(known | {"report": study.report})
        for at, image in enumerate(study.images):
            path = f"images/{number}/{at}"
            with opened(image.file) as source, (folder / path).open("wb") as copy:
                shutil.copyfileobj(source, copy)
            image_rows.append(
                {
                    "study_id": study.id,
                    "path": path,
                    "organ": image.organ,
                    "modality": image.modality,
                }
            )
    for name, rows in (("images", image_rows), ("reports", report_rows)):
        lines = (f"{json.dumps(record, ensure_ascii=False)}\n" for record in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines), "utf-8")


def _signed(store: Store, numbers: Iterable[int]) -> Iterator[Study]:
    for number in numbers:
        with store.reading() as database:
            record, stored = studies.load(database, number), files.images_of(database, number)
        rules, organs = lexicon(record.report.language), record.report.organs
        # "Not assessed" would be learned as the way to describe an organ.
        written = (
            s for s in record.report.sections if s.text.strip() not in ("", s.unassessed(rules))
        )
        lines = (headed(s.drafted.heading, s.text) for s in written)
        images = (
            Image(s.file(store), organs[s.label] or None) for s in stored if s.label in organs
        )
        name = record.subject.study_uid
        yield Study(name, tuple(images), "\n".join(lines), record.subject.patient_id or name)
