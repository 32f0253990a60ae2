import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import dicom, save_dicom, save_picture, scan, structured_report, write_rows
from pydicom.fileset import FileSet

from foreread.archive.files import digest
from foreread.archive.grouping import find_studies
from foreread.archive.inventory import take_inventory
from foreread.archive.read import read_archive
from foreread.archive.splits import assign_folds, patient_groups, training_studies
from foreread.errors import ArchiveError
from foreread.study import File

REQUIRED = {
    "StudyDate": "20200101",
    "StudyTime": "1200",
    "StudyID": "1",
    "Modality": "US",
    "SeriesNumber": 1,
    "InstanceNumber": 1,
}


def images(studies):
    return {study.id: len(study.images) for study in studies}


def instance(n):
    identity = {"PatientID": f"P{n}", "AccessionNumber": f"00{n}", "StudyInstanceUID": f"1.2.{n}"}
    return dicom(SeriesInstanceUID=f"1.3.{n}", PatientName="Phantom", **identity, **REQUIRED)


@pytest.fixture
def export(tmp_path):
    """Folders are numbered in another order than the studies, as in real exports."""
    for n in (1, 2):
        for view in range(n):
            save_dicom(tmp_path / "archive" / "pacs" / str(3 - n) / "S1" / f"IM{view}", instance(n))
    (tmp_path / "archive" / "pacs" / "viewer.exe").write_bytes(b"MZ")
    return tmp_path / "archive"


@pytest.mark.parametrize(
    ("header", "ids"),
    [
        ("Accession", ["001", "002"]),
        ("StudyInstanceUID", ["1.2.1", "1.2.2"]),
        ("study_id", ["001", "002"]),
    ],
)
@pytest.mark.parametrize("packing", ["folder", "inner zip", "outer zip"])
def test_an_export_is_joined_by_its_headers(export, header, ids, packing):
    write_rows(export / "reports.csv", [{header: key, "report": "Normal."} for key in ids])
    if packing == "inner zip":
        shutil.make_archive(export / "pacs", "zip", export / "pacs")
        shutil.rmtree(export / "pacs")
    archive = read_archive(
        shutil.make_archive(export, "zip", export.parent, export.name)
        if packing == "outer zip"
        else export
    )
    assert images(archive.studies) == dict(zip(ids, [1, 2], strict=True))
    assert [study.patient_id for study in archive.studies] == ["P1", "P2"]
    assert (archive.skipped, archive.problems) == (1, ())


def test_leading_zeros_that_a_spreadsheet_dropped_are_restored(export):
    write_rows(export / "reports.csv", [{"Accession": key, "report": "Normal."} for key in "12"])
    assert images(read_archive(export).studies) == {"001": 1, "002": 2}


def test_structured_reports_in_the_export_are_enough(export):
    (export / "export log.csv").write_text("file,bytes\nIM0,9\n")
    for n in (1, 2):
        fields = {"AccessionNumber": f"00{n}", "PatientID": f"P{n}", "StudyInstanceUID": f"1.2.{n}"}
        save_dicom(export / f"SR{n}", structured_report({"Findings": f"Report {n}."}, **fields))
    assert [(s.report, len(s.images)) for s in read_archive(export).studies] == [
        ("Report 1.", 1),
        ("Report 2.", 2),
    ]


def test_a_dicomdir_holds_a_study_for_each_patient(tmp_path):
    files = FileSet()
    for n in (1, 2, 2):
        files.add(instance(n))
    files.write(tmp_path)
    save_picture(tmp_path / "viewer" / "logo.png")
    studies = find_studies(tmp_path / "DICOMDIR", 1)
    assert images(studies) == {"001": 1, "002": 2}
    assert {(study.problems, study.skipped) for study in studies} == {((), 2)}


def test_two_patients_are_never_one_study_even_under_one_accession_number(tmp_path):
    for patient in "AB":
        save_dicom(
            tmp_path / "images" / "7" / patient, dicom(PatientID=patient, AccessionNumber="7")
        )
    save_picture(tmp_path / "images" / "7" / "whose.png")
    studies = find_studies(tmp_path / "images" / "7", 9)
    assert images(studies) == {"7-1": 1, "7-2": 1}
    assert all("whose.png" in study.problems[0] for study in studies)
    write_rows(tmp_path / "reports.csv", [{"study_id": "7", "report": "Normal."}])
    archive = read_archive(tmp_path)
    assert not archive.studies
    assert "2 patients" in archive.problems[0].what


def test_a_folder_of_many_picture_studies_is_not_taken_for_one(tmp_path):
    for study in "abc":
        save_picture(tmp_path / study / "1.png")
    [study] = find_studies(tmp_path, most_images=2)
    assert not study.images
    assert "different patients" in study.problems[0]


def test_r2gen_annotations(tmp_path):
    splits = {
        s: [{"id": s, "report": "Normal.", "image_path": [f"{s}/0.png", f"{s}/1.png"]}]
        for s in ("train", "val", "test")
    }
    (tmp_path / "annotation.json").write_text(json.dumps(splits))
    for name in (name for rows in splits.values() for name in rows[0]["image_path"]):
        save_picture(tmp_path / "images" / name)
    assert {(s.id, s.split, len(s.images)) for s in read_archive(tmp_path).studies} == {
        (s, s, 2) for s in splits
    }


def test_an_image_called_2_does_not_join_study_2(tmp_path):
    for name in ("1/1.png", "3/1.png", "4/1.png", "9/2.png"):
        save_picture(tmp_path / "images" / name)
    write_rows(tmp_path / "reports.csv", [{"study_id": key, "report": "Normal."} for key in "1234"])
    archive = read_archive(tmp_path)
    assert images(archive.studies) == {"1": 1, "3": 1, "4": 1}
    assert list(map(str, archive.problems)) == [
        "reports.csv, row 3: study 2 has a report and no images",
        "images/9/2.png: study 9 has images and no report",
    ]


def test_an_images_table_with_windows_paths_and_a_missing_file(tmp_path):
    save_picture(tmp_path / "images" / "a" / "1.png")
    write_rows(tmp_path / "reports.csv", [{"study_id": "a", "report": "Normal."}])
    write_rows(
        tmp_path / "images.csv",
        [{"study_id": "a", "path": p} for p in ("images\\a\\1.png", "images/a/2.png")],
    )
    archive = read_archive(tmp_path)
    assert images(archive.studies) == {"a": 1}
    assert list(map(str, archive.problems)) == [
        "images.csv, row 3: the image images/a/2.png does not exist"
    ]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ArchiveError, match="nowhere does not exist"):
        read_archive(tmp_path / "nowhere")


def test_no_patient_or_image_is_on_both_sides_of_a_split(tmp_path):
    rows = [("t", "p", "test", 0), ("same-patient", "p", "train", 1), ("same-image", "q", "val", 0)]
    rows += [
        ("a", "r", "train", 2),
        ("b", "s", "train", 2),
        ("c", "s", "train", 3),
        ("d", "u", "train", 4),
    ]
    write_rows(
        tmp_path / "reports.csv",
        [{"study_id": s, "patient_id": p, "split": x, "report": "A."} for s, p, x, _ in rows],
    )
    for study, _, _, seed in rows:
        save_picture(tmp_path / "images" / study / "1.png", scan(seed=seed))
    studies = read_archive(tmp_path).studies
    digests = {image.file: digest(image.file) for study in studies for image in study.images}
    kept, leaks = training_studies(studies, digests)
    assert [study.id for study in kept] == list("abcd")
    assert len(leaks) == 2
    assert assign_folds(patient_groups(kept, digests), 2, 0).tolist() in (
        [0, 0, 0, 1],
        [1, 1, 1, 0],
    )


def test_a_logo_in_every_study_costs_only_the_logo(tmp_path):
    rows = [{"study_id": n, "split": "train" if n else "test", "report": "A."} for n in range(6)]
    write_rows(tmp_path / "reports.csv", rows)
    for n in range(6):
        save_picture(tmp_path / "images" / str(n) / "logo.png", scan(seed=99))
        save_picture(tmp_path / "images" / str(n) / "scan.png", scan(seed=n))
    studies = read_archive(tmp_path).studies
    kept, [problem] = training_studies(
        studies, {i.file: digest(i.file) for s in studies for i in s.images}
    )
    assert images(kept) == dict.fromkeys("12345", 1)
    assert "6 patients have this same file" in problem.what


@given(
    st.lists(st.tuples(st.integers(128, 700), st.integers(0, 255)), max_size=6), st.integers(0, 900)
)
def test_a_fuzzed_header_is_sorted_somewhere(tmp_path_factory, changes, length):
    path = save_dicom(tmp_path_factory.mktemp("f") / "a", dicom(np.zeros((16, 16), np.uint8)))
    data = bytearray(path.read_bytes())
    for at, value in changes:
        data[at] = value
    path.write_bytes(data[:length])
    inventory = take_inventory([File(path, "a")])
    assert (
        len(
            inventory.dicom
            + inventory.reports
            + inventory.damaged
            + inventory.skipped
            + inventory.pictures
        )
        == 1
    )
