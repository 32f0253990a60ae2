"""The table that lists each study's files: its images, and its scanner's measurements."""

import json
from dataclasses import dataclass

from pydantic import BaseModel, Json

from foreread.exchange.measurements import Measurement
from foreread.exchange.subject import Instance
from foreread.review.refusals import Missing
from foreread.review.store.database import Database, Store
from foreread.study import File


@dataclass(frozen=True)
class NewFile:
    """A file to be listed under a study. A study holds one file with each `key`."""

    key: str
    digest: str
    name: str
    instance: Instance | None
    measurements: list[Measurement] | None


class StoredFile(BaseModel):
    """One file of a study.

    `instance` is None unless a PACS could refer to it, and `measurements` is None for an image.
    `late` means that it came after the report was signed.
    """

    id: int
    digest: str
    name: str
    instance: Json[Instance] | None
    measurements: Json[list[Measurement]] | None
    late: bool

    @property
    def label(self) -> str:
        """Its name in drafts. The number tells apart two files of one name."""
        return f"{self.id}: {self.name}"

    def file(self, store: Store) -> File:
        return File(store.path(self.digest), self.label)


def add(database: Database, study: int, new: NewFile, *, late: bool) -> bool:
    """False if the study has it already, by its key or by its content."""
    as_json = {
        "instance": new.instance and json.dumps(new.instance),
        "measurements": new.measurements and json.dumps([m.model_dump() for m in new.measurements]),
    }
    inserted = database.execute(
        "INSERT OR IGNORE INTO files (study, key, digest, name, instance, measurements, late) "
        "SELECT :study, :key, :digest, :name, :instance, :measurements, :late "
        "WHERE NOT EXISTS (SELECT 1 FROM files WHERE digest = :digest AND study = :study)",
        vars(new) | as_json | {"study": study, "late": late},
    )
    return inserted.rowcount > 0


def count(database: Database, study: int) -> int:
    [total] = database.execute("SELECT count(*) FROM files WHERE study = ?", (study,)).fetchone()
    return int(total)


def of_study(database: Database, study: int) -> list[StoredFile]:
    rows = database.execute("SELECT * FROM files WHERE study = ? ORDER BY id", (study,))
    return [StoredFile(**row) for row in rows]


def images_of(database: Database, study: int) -> list[StoredFile]:
    return [stored for stored in of_study(database, study) if stored.measurements is None]


def image_of(database: Database, study: int, image: int) -> StoredFile:
    query = "SELECT * FROM files WHERE study = ? AND id = ? AND measurements IS NULL"
    if (row := database.execute(query, (study, image)).fetchone()) is None:
        raise Missing("The study has no such image.")
    return StoredFile(**row)
