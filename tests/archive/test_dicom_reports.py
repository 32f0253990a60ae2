"""Which of a study's DICOM documents is its report."""

import shutil
import subprocess
from datetime import UTC, datetime

import pydicom
import pytest
from highdicom import sr
from making import (
    dicom,
    reports_in,
    sample,
    save_dicom,
    structured_report,
    write_files,
    write_rows,
)
from pydicom import uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from servers import program

from foreread.archive.dicom.header import dataset
from foreread.archive.grouping import find_studies
from foreread.archive.read import read_archive
from foreread.errors import ArchiveError
from foreread.exchange import structured_report as exported
from foreread.exchange.document import Document, Passage, Signature
from foreread.exchange.subject import Subject

LATER = {"ContentDate": "20990101", "VerificationFlag": "VERIFIED"}
SIGNATURE = Signature("Ada Lund", "Clinic", datetime(2026, 3, 1, tzinfo=UTC))


def code(meaning):
    return Code("1", "99X", meaning)


def titled(title):
    return {"ConceptNameCodeSequence": [sr.CodedConcept.from_code(code(title))]}


def written(text, heading="Findings", **fields):
    return structured_report({heading: text}, **{"ContentDate": "20260301"} | fields)


def holding(*items, **fields):
    document = written("", SOPClassUID=uid.ComprehensiveSRStorage, **fields)
    document.ContentSequence = list(items)
    return document


def length(name="Diameter", relationship="CONTAINS"):
    return sr.NumContentItem(code(name), 12, codes.UCUM.Millimeter, relationship_type=relationship)


def text(name, value):
    return sr.TextContentItem(code(name), value, "CONTAINS")


def own(*passages, **fields):
    subject = Subject(patient_id="P1", study_uid="1.2.3")
    document = Document(
        study_id="1", subject=subject, instances=(), passages=passages, language="en", **fields
    )
    return exported.structured_report(document)


def read(folder, *documents, images=False):
    for number, document in enumerate(documents):
        save_dicom(folder / f"SR{number}", document)
    return read_archive(folder, images=images)


DEVICE = sr.CodeContentItem(codes.DCM.ObserverType, codes.DCM.Device, "HAS OBS CONTEXT")
NOT_REPORTS = {
    "radiation dose report": [
        written("DLP 300.", SOPClassUID=uid.XRayRadiationDoseSRStorage, **LATER),
        written("DLP 300.", **titled("X-Ray Radiation Dose Report"), **LATER),
        written("DLP 300.", ContentTemplateSequence=[dataset(TemplateIdentifier="10011")], **LATER),
    ],
    "key-image note": [written("See.", SOPClassUID=uid.KeyObjectSelectionDocumentStorage, **LATER)],
    "CAD result": [written("Mass.", SOPClassUID=uid.MammographyCADSRStorage, **LATER)],
    "scanner's measurements": [
        holding(length(), **LATER),
        holding(length(), text("Comment", "Poor window."), text("Fetus ID", "A"), **LATER),
        holding(text("Summary", "Auto."), **titled("OB-GYN Ultrasound Procedure Report"), **LATER),
        holding(DEVICE, text("Finding", "Auto."), **LATER),
    ],
    "foreread's unsigned draft": [own(Passage("Head", "Dilated."))],
    "other document": [written("Began.", SOPClassUID=uid.ProcedureLogStorage, **LATER)],
}


@pytest.mark.parametrize(
    ("reason", "document"), [(r, d) for r, documents in NOT_REPORTS.items() for d in documents]
)
def test_only_a_clinicians_report_is_read_and_the_rest_is_counted(tmp_path, reason, document):
    with pytest.raises(ArchiveError, match=rf"no reports\. Skipped: {reason} \(1\)"):
        read(tmp_path, document)
    archive = read(tmp_path, document, written("A cyst."))
    assert reports_in(archive) == {"1.2.3": "A cyst."}
    assert (archive.not_reports, archive.skipped, archive.problems) == ({reason: 1}, 1, ())
    write_rows(tmp_path / "reports.csv", [{"id": "1.2.3", "report": "Clear."}])
    archive = read(tmp_path)
    assert reports_in(archive) == {"1.2.3": "Clear."}
    assert archive.not_reports == {reason: 1, "report that another source displaces": 1}


def test_a_study_with_only_a_dose_report_has_no_report(tmp_path):
    other = written("Clear.", StudyInstanceUID="1.9")
    archive = read(tmp_path, dicom(), NOT_REPORTS["radiation dose report"][0], other, images=True)
    assert "study 1.2.3 has images and no report" in [p.what for p in archive.problems]


@pytest.mark.parametrize(
    "document",
    [
        written("A cyst.", SeriesDescription="Low dose report"),
        written("A cyst.", **titled("CAD-RADS coronary report")),
        holding(length(), text("Finding", "A cyst.")),
        holding(text("Impression", "A cyst."), **titled("Imaging Measurement Report"), **LATER),
    ],
)
def test_a_clinicians_report_that_resembles_a_machines_is_kept(tmp_path, document):
    assert "A cyst." in read(tmp_path, document).studies[0].report


@pytest.mark.parametrize(
    "addendum",
    [
        written("A nodule.", "Addendum", **LATER),
        written("A nodule.", **titled("Addendum Document"), **LATER),
        written("A nodule.", SeriesDescription="Report addendum", AccessionNumber=""),
        structured_report({"Findings": "Clear.", "Addendum": "A nodule."}, **titled("Addendum")),
    ],
)
def test_an_addendum_joins_its_report_once(tmp_path, addendum):
    report = written("Clear.", VerificationFlag="VERIFIED", AccessionNumber="A7")
    archive = read(tmp_path, addendum, report, addendum)
    assert (reports_in(archive), archive.problems) == ({"A7": "Clear.\nAddendum: A nodule."}, ())


def test_an_addendum_alone_is_a_problem(tmp_path):
    with pytest.raises(ArchiveError, match="an addendum and no report"):
        read(tmp_path, written("A nodule.", "Addendum"))


def test_forereads_amended_report_already_holds_the_first(tmp_path):
    passages = [Passage("Head", "Normal."), Passage("Addendum 1", "Dilated.")]
    signed = {"signature": SIGNATURE, "made": SIGNATURE.time}
    amended = own(*passages, replaces="1.5", number=2, **signed)
    [study] = read(tmp_path, amended, own(passages[0], **signed), own(passages[0])).studies
    assert study.report == "Head:\nNormal.\nAddendum 1:\nDilated."
    assert study.names == ("Ada Lund",)


def test_coded_findings_and_measurements_are_text(tmp_path):
    def finding(value, *children):
        item = sr.CodeContentItem(codes.DCM.Finding, code(value), "CONTAINS")
        item.ContentSequence = list(children)
        return item

    def modifier(name, value):
        return sr.CodeContentItem(code(name), code(value), "HAS CONCEPT MOD")

    section = sr.ContainerContentItem(code("Findings"), relationship_type="CONTAINS")
    section.ContentSequence = [
        finding("Nodule", modifier("Laterality", "Left"), length(relationship="HAS PROPERTIES")),
        finding("Pneumothorax", modifier("Presence", "Absent")),
        sr.CodeContentItem(code("Margin"), code("Spiculated"), "CONTAINS"),
    ]
    [study] = read(tmp_path, holding(modifier("Language", "English"), section)).studies
    assert study.report.splitlines() == [
        *("Findings:", "Left Nodule.", "Diameter: 12 mm", "No Pneumothorax.", "Margin: Spiculated.")
    ]


def test_a_report_written_by_dcmtk(tmp_path):
    shutil.copy(pydicom.data.get_testdata_file("test-SR.dcm", download=False), tmp_path)
    [study] = read(tmp_path).studies
    assert "A mass of\nDiameter: 3 cm" in study.report
    assert "Jörg Riesmeier" in study.names


def encapsulate(folder, title):
    write_files(folder.parent, {"in.pdf": sample("zh.pdf")})
    source = save_dicom(folder / "IM1", dicom(SeriesInstanceUID="1.5"))
    call = [
        program("pdf2dcm"),
        "+st",
        source,
        "+t",
        title,
        folder.parent / "in.pdf",
        folder / title,
    ]
    subprocess.run(call, check=True)


def test_an_encapsulated_pdf_is_the_report_unless_there_is_a_structured_one(tmp_path):
    folder = tmp_path / "archive"
    for title in ("Report", "Consent form", "Dose Report"):
        encapsulate(folder, title)
    archive = read(folder, images=True)
    assert "甲状腺左叶可见结节" in reports_in(archive)["1.2.3"]
    assert archive.not_reports == {"other document": 1, "radiation dose report": 1}
    assert [(len(s.images), s.problems, s.skipped) for s in find_studies(folder, 1)] == [(1, (), 3)]
    assert reports_in(read(folder, written("A cyst."))) == {"1.2.3": "A cyst."}


def test_files_and_dicom_each_give_the_reports_that_they_have(tmp_path):
    write_files(tmp_path, {"reports/A1.txt": "Filed.", "viewer/notes.txt": "Click."})
    documents = [written(f"{n}.", AccessionNumber=f"A{n}", StudyInstanceUID=f"1.{n}") for n in "12"]
    assert reports_in(read(tmp_path, *documents)) == {"A1": "Filed.", "A2": "2."}


@pytest.mark.parametrize("images", [True, False])
@pytest.mark.parametrize("given", ["", "reports.csv"])
@pytest.mark.parametrize("listed", [{}, {"path": "x/IM1"}])
def test_the_names_in_headers_go_with_the_study(tmp_path, images, given, listed):
    people = {
        "PatientName": "Yamada^Tarou=山田^太郎",
        "ReferringPhysicianName": "Okafor^Ngozi^^Dr",
        "OperatorsName": ["Roe^Ann", "ANONYMOUS"],
    }
    save_dicom(tmp_path / "images" / "x" / "IM1", dicom(AccessionNumber="A7", **people))
    observer = sr.PnameContentItem(codes.DCM.PersonObserverName, "Lind^Per", "HAS OBS CONTEXT")
    save_dicom(tmp_path / "images" / "x" / "SR1", holding(observer, length()))
    write_rows(tmp_path / "reports.csv", [{"Accession": "A7", "Report": "Clear."} | listed])
    [study] = read_archive(tmp_path / given, images=images).studies
    assert set(study.names) == {"Tarou Yamada", "山田太郎", "Ngozi Okafor", "Ann Roe", "Per Lind"}
    assert (study.patient_id, len(study.images)) == ("P1", images)
