"""Files, archives and labellings for tests."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from pydicom import Dataset, uid

import foreread
from foreread.archive.images.decode import decode
from foreread.archive.phantom.images import draw
from foreread.model.plan import Plan
from foreread.study import File, Study
from foreread.training.labels import label_studies

# For tests that are not about the attention heads, which take most of a small training.
QUICK = Plan(attention=None)


def slow(*values):
    """Parameters that the quick tier leaves out."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def scan(organ="head", abnormal=False, seed=0):
    return draw(organ, abnormal, np.random.default_rng(seed))


def save_picture(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(scan() if pixels is None else pixels).save(path, **options)
    return path


def frames(path):
    return decode(File(path, path.name))


def dicom(pixels=None, photometric="MONOCHROME2", bits=8, **fields):
    dataset = _object(uid.UltrasoundImageStorage)
    dataset.set_pixel_data(scan() if pixels is None else pixels, photometric, bits)
    dataset.update(fields)
    return dataset


def structured_report(sections, **fields):
    def item(value_type, meaning, **content):
        concept, made = Dataset(), Dataset()
        concept.update({"CodeValue": "1", "CodingSchemeDesignator": "99X", "CodeMeaning": meaning})
        made.update({"RelationshipType": "CONTAINS", "ValueType": value_type, **content})
        made.ConceptNameCodeSequence = [concept]
        return made

    dataset = _object(uid.BasicTextSRStorage)
    dataset.ContentSequence = [
        item("CONTAINER", heading, ContentSequence=[item("TEXT", "Finding", TextValue=text)])
        for heading, text in sections.items()
    ]
    dataset.update(fields)
    return dataset


def _object(sop_class):
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID, dataset.SOPInstanceUID = sop_class, uid.generate_uid()
    dataset.PatientID, dataset.StudyInstanceUID = "P1", "1.2.3"
    dataset.ensure_file_meta()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def save_dicom(path, dataset):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def altered(archive, folder, report=lambda row: row, image=lambda row: row):
    """The same images, with each table row changed. With `image` None there is no images table."""
    write_rows(folder / "reports.csv", [report(row) for row in read_rows(archive / "reports.csv")])
    (folder / "images").symlink_to(archive / "images")
    if image and (archive / "images.csv").exists():
        write_rows(folder / "images.csv", [image(row) for row in read_rows(archive / "images.csv")])
    return folder


def blinded(model_folder, folder, columns):
    """A copy of a model that gives these columns, of which 0 is any abnormality, no chance."""
    model = foreread.load(model_folder)
    for section in model.writing.sections.values():
        section.classifier.head.bias[columns] -= 1000
    model.save(folder)
    return folder


def labelled(counts, taxonomy=None, organs=(), plan=None):
    """The labelling of an archive that has each report that many times, each for a new patient."""
    reports = [text for text, count in counts.items() for _ in range(count)]
    studies = [Study(f"s{n}", report=text, patient_id=f"p{n}") for n, text in enumerate(reports)]
    return label_studies(studies, organs, plan or Plan(), taxonomy)


def reworded_report(draft):
    """The sections that have images, as a language model might say the same in other words."""
    text = "\n".join(f"{s.heading}: {s.text}" for s in draft.sections if s.images)
    return re.sub(r"\bare\b", "appear", re.sub(r"\bis (?=intact|normal)", "appears ", text))


def command(*arguments, **options):
    call = [sys.executable, "-m", "foreread", *map(str, arguments)]
    done = subprocess.run(call, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    return done


def sample(name):
    """A report that LibreOffice converted from the HTML page of the same name."""
    return (Path(__file__).parent / "archive" / "samples" / name).read_bytes()


def write_files(folder, contents):
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def reports_in(archive):
    return {study.id: study.report for study in archive.studies}
