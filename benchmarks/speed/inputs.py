"""Parts of an archive, as pictures or as DICOM."""

import csv
import shutil

import numpy as np
from baselines import picture
from pydicom import Dataset, uid

from foreread.archive.read import read_archive


def test_studies(archive):
    return [study for study in read_archive(archive).studies if study.split == "test"]


def paths(studies):
    return [image.file.path for study in studies for image in study.images]


def folders(studies):
    return [study.images[0].file.path.parent for study in studies]


def write_archive(studies, folder, dicom=False):
    """Gives the copy's studies."""
    shutil.rmtree(folder, ignore_errors=True)
    reports, images = (
        [("study_id", "patient_id", "split", "report")],
        [("study_id", "path", "organ")],
    )
    for study in studies:
        (folder / "images" / study.id).mkdir(parents=True)
        reports.append((study.id, study.patient_id, study.split, study.report))
        for image in study.images:
            path = f"images/{study.id}/{image.file.path.name}{'.dcm' * dicom}"
            if dicom:
                _as_dicom(image.file.path, study).save_as(folder / path, enforce_file_format=True)
            else:
                (folder / path).symlink_to(image.file.path)
            images.append((study.id, path, image.organ))
    for name, rows in (("reports", reports), ("images", images)):
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as table:
            csv.writer(table).writerows(rows)
    return read_archive(folder).studies


def _as_dicom(path, study):
    made = Dataset()
    made.SOPClassUID, made.PatientID = uid.UltrasoundImageStorage, study.patient_id
    made.StudyInstanceUID = made.SeriesInstanceUID = uid.generate_uid(entropy_srcs=[study.id])
    made.set_pixel_data(np.asarray(picture(path)), "RGB", 8)
    return made
