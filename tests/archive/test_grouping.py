"""The `draft` command and the review service sort the same files into the same studies."""

import itertools
import shutil
from datetime import date
from pathlib import Path, PurePosixPath

import numpy as np
import pydicom
import pytest
from making import dicom, save_dicom, save_picture, structured_report

from foreread.archive.files import list_files
from foreread.archive.grouping import find_studies
from foreread.archive.phantom.scanner import write_scanned_study
from foreread.errors import FileError
from foreread.review.store import files, studies
from foreread.review.store.database import Store
from foreread.review.workflow.intake import take_in, take_in_from_sender
from foreread.study import File

_shades = itertools.count()


def pixels():
    return np.full((8, 8), next(_shades) % 256, np.uint8)


def image(**fields):
    return lambda path: save_dicom(path, dicom(pixels(), SeriesInstanceUID="1.5", **fields))


def report(**fields):
    return lambda path: save_dicom(path, structured_report({"Findings": "Fine."}, **fields))


def picture(path):
    save_picture(path, pixels())


def damaged(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(128) + b"DICM")


def write(folder, heap):
    for name, save in heap.items():
        save(folder / name)
    return folder


def described(names, problems, heap):
    """A study as its images' names, and then those of the files that it says were left out."""
    lost = [name for name in heap if any(f"{name} was not used" in p for p in problems)]
    return " ".join([*sorted(PurePosixPath(n).name for n in names), *(f"-{n}" for n in lost)])


def by_command(folder, heap):
    return [
        described([image.file.name for image in study.images], study.problems, heap)
        for study in find_studies(folder, most_images=1)
    ]


def by_service(store, numbers, heap):
    with store.reading() as database:
        return [
            described(
                [stored.name for stored in files.images_of(database, number)],
                studies.load(database, number).problems,
                heap,
            )
            for number in numbers
        ]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", create=True)


HEAPS = {
    "one study in two folders": ({"1/a": image(), "2/b": image()}, ["a b"]),
    "two patients under one UID": ({"a": image(), "b": image(PatientID="P2")}, ["a", "b"]),
    "two names under one id": (
        {"a": image(PatientName="Doe^A"), "b": image(PatientName="Roe^B")},
        ["a", "b"],
    ),
    "one name in two spellings": (
        {"a": image(PatientName="Doe^A"), "b": image(PatientName="DOE^A^^")},
        ["a b"],
    ),
    "two UIDs under one accession number": (
        {"a": image(AccessionNumber="7"), "b": image(AccessionNumber="7", StudyInstanceUID="1.9")},
        ["a", "b"],
    ),
    "an accession number on some images": (
        {"a": image(AccessionNumber="7"), "b": image()},
        ["a b"],
    ),
    "nothing in the headers": (
        {name: image(PatientID="", StudyInstanceUID="") for name in ("1/a", "1/b", "2/c")},
        ["a b", "c"],
    ),
    "no UID and two dates": (
        {n: image(StudyInstanceUID="", StudyDate=d) for n, d in (("a", "20260101"), ("b", ""))},
        ["a", "b"],
    ),
    "two images under one instance UID": (
        {name: image(SOPInstanceUID="1.7") for name in "ab"},
        ["a b"],
    ),
    "a picture beside one study": ({"a": image(), "p.png": picture, "r": report()}, ["a p.png"]),
    "a picture beside two studies": (
        {
            "1/a": image(),
            "1/b": image(PatientID="B"),
            "1/p.png": picture,
            "c": image(PatientID="C"),
        },
        ["a -1/p.png", "b -1/p.png", "c"],
    ),
    "a picture beside another patient's report": (
        {"a": image(), "p.png": picture, "r": report(PatientID="P2")},
        ["a -p.png"],
    ),
    "a viewer's icon": ({"1/a": image(), "viewer/p.png": picture}, ["a"]),
    "a damaged file in one study's folder": (
        {"1/a": image(), "1/x": damaged, "2/b": image(PatientID="P2")},
        ["a -1/x", "b"],
    ),
    "a damaged file in no study's folder": (
        {"1/a": image(), "2/b": image(PatientID="P2"), "3/x": damaged},
        ["a -3/x", "b -3/x"],
    ),
    "a folder of pictures": (
        {"p.png": picture, "q.png": picture, "x": damaged},
        ["p.png q.png -x"],
    ),
}


@pytest.mark.parametrize(("heap", "expected"), HEAPS.values(), ids=HEAPS)
def test_the_command_and_the_service_group_alike_and_account_for_every_file(
    heap, expected, store, tmp_path
):
    folder = write(tmp_path / "heap", heap)
    received = take_in(store, list_files(folder), "a")
    assert by_command(folder, heap) == by_service(store, received.studies, heap) == expected
    drafted = find_studies(folder, most_images=1)
    used = sum(len(study.images) for study in drafted)
    named = {problem for study in drafted for problem in study.problems}
    assert len(heap) - used == len(received.unused) == len(named) + drafted[0].skipped
    assert take_in(store, list_files(folder)[::-1], "a").studies[::-1] == received.studies
    assert by_service(store, received.studies, heap) == expected


def test_folders_of_pictures_are_a_study_each_unless_they_are_given_as_one(store, tmp_path):
    heap = {"1/p.png": picture, "2/q.png": picture}
    folder = write(tmp_path / "heap", heap)
    received = take_in(store, list_files(folder), "a")
    assert by_service(store, received.studies, heap) == ["p.png", "q.png"]
    assert [len(study.images) for study in find_studies(folder, most_images=2)] == [2]


def test_studies_that_share_an_accession_number_go_by_their_uids(tmp_path):
    write(tmp_path, HEAPS["two UIDs under one accession number"][0])
    assert [study.id for study in find_studies(tmp_path, 1)] == ["1.2.3", "1.9"]


def test_a_late_image_finds_its_study_in_a_released_store(tmp_path):
    released = Path(__file__).parents[1] / "released" / "format-1" / "store"
    store = Store(shutil.copytree(released, tmp_path / "store"))
    with store.reading() as database:
        late = pydicom.dcmread(files.images_of(database, 2)[0].file(store).path)
    late.SOPInstanceUID = "1.8"
    assert take_in(store, [File(save_dicom(tmp_path / "late", late), "late")], "a").studies == [2]


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"PatientName": "Straße^山\u3000田^^"}, "c56f9b62d07b46e6bc88ed327bfdf9c7"),
        (
            {"StudyInstanceUID": "", "AccessionNumber": "7", "StudyDate": "20260314"},
            "80328239080b82fbbb284c3ab6338a6c",
        ),
    ],
)
def test_odd_headers_give_the_keys_that_stores_of_format_1_hold(fields, key, store, tmp_path):
    [study] = take_in(store, [File(image(**fields)(tmp_path / "a"), "1/a")], "a").studies
    with store.reading() as database:
        assert studies.with_key(database, key) == study


def test_intake_reads_each_header_once(store, tmp_path, monkeypatch):
    write_scanned_study(tmp_path / "heap", 1, {"head": True}, date(2026, 3, 14))
    damaged(tmp_path / "x")
    reads, read = [], pydicom.dcmread
    monkeypatch.setattr(pydicom, "dcmread", lambda *a, **k: reads.append(a) or read(*a, **k))
    sent = list_files(tmp_path / "heap")
    assert take_in(store, sent, "a").unused == []
    with pytest.raises(FileError, match="x was not used"):
        take_in_from_sender(store, File(tmp_path / "x", "x"), "(PACS)", 0)
    assert len(reads) == len(sent) + 1
