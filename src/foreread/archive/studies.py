"""Make a study of each report, with its images, its patient and the names that go with it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from foreread import limits
from foreread.archive.files import named_as_picture
from foreread.archive.inventory import Inventory, take_inventory
from foreread.archive.joining import Claims, restore_zeros
from foreread.archive.problems import Problem
from foreread.archive.reports.records import Record
from foreread.study import Image, Study

if TYPE_CHECKING:
    from foreread.archive.dicom.header import Header


class StudyMaker:
    """All that an archive says of its studies apart from their reports.

    `records` are everything that was read, since a version that is not used still names people.
    """

    def __init__(self, claims: Claims, inventory: Inventory, records: Iterable[Record]) -> None:
        self._claims, self._headers = claims, dict(inventory.dicom)
        seen = {*self._headers, *inventory.pictures}
        claimed = {image.file for images in claims.values() for image, _ in images}
        # A table may list images that lie outside the archive's folder.
        unseen = (file for file in claimed - seen if not named_as_picture(file))
        self._headers |= take_inventory(unseen).dicom
        self._names: dict[str, list[str]] = defaultdict(list)  # by study id, accession or UID
        for record in records:
            self._names[record.study_id] += record.names
        for _, header in inventory.reports:
            for key in (header.accession, header.study_uid):
                self._names[key] += header.names

    def without_images(self, reports: Sequence[Record]) -> list[Study]:
        return [
            self._study(record, record.study_id, (), self._headers_of(self._images(study_id)))
            for record, study_id in self._with_ids(reports)
        ]

    def with_images(
        self, reports: Sequence[Record], reported: Collection[str], problems: list[Problem]
    ) -> list[Study]:
        """`reported` are the studies that have a report, if only one with a problem of its own."""
        studies, joined = [], set(reported)
        for record, study_id in self._with_ids(reports):
            joined.add(study_id)
            images = self._images(study_id)
            headers = self._headers_of(images)
            patients = {header.patient for header in headers}
            if not images:
                what = "has a report and no images"
            elif len(images) > limits.IMAGES_A_STUDY:
                what = f"has {len(images):,} images; the limit is {limits.IMAGES_A_STUDY:,}"
            elif len(patients) > 1:
                what = f"has images of {len(patients)} patients, and is left out"
            else:
                studies.append(self._study(record, study_id, images, headers))
                continue
            problems.append(Problem(record.where, f"study {study_id} {what}"))
        problems += [
            Problem(claimed[0][1], f"study {study_id} has images and no report")
            for study_id, claimed in self._claims.items()
            if claimed and study_id not in joined
        ]
        return studies

    def _with_ids(self, reports: Sequence[Record]) -> list[tuple[Record, str]]:
        """Each with the id that its images go by."""
        padded = restore_zeros((record.study_id for record in reports), self._claims)
        return [(record, padded.get(record.study_id, record.study_id)) for record in reports]

    def _images(self, study_id: str) -> tuple[Image, ...]:
        return tuple(image for image, _ in self._claims.get(study_id, ()))

    def _headers_of(self, images: Iterable[Image]) -> list["Header"]:
        return [self._headers[image.file] for image in images if image.file in self._headers]

    def _study(
        self, record: Record, study_id: str, images: tuple[Image, ...], headers: Sequence["Header"]
    ) -> Study:
        keys = [record.study_id, study_id, record.accession, record.study_uid]
        keys += [header.study_uid for header in headers]
        names = [name for key in dict.fromkeys(keys) if key for name in self._names.get(key, ())]
        names += [name for header in headers for name in header.names]
        patient = record.patient_id or next((header.patient_id for header in headers), "")
        return Study(
            study_id,
            images,
            record.report,
            patient or study_id,
            record.split,
            record.where,
            group=record.group,
            names=tuple(dict.fromkeys(names)),
            examined=tuple(dict.fromkeys(header.examined for header in headers)),
        )
