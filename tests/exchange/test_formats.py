import json
import subprocess
import sys
from datetime import UTC, datetime

import pydicom
import pytest
from fhir.resources.R4B.diagnosticreport import DiagnosticReport
from highdicom.sr import CodedConcept
from making import command, dicom, save_dicom
from servers import program
from service import scanned

from foreread.archive.dicom.header import dataset, read_header
from foreread.archive.phantom.archive import SHOWCASE
from foreread.draft import Draft, DraftSection, StatedFinding, Suggestion
from foreread.exchange.document import Document, Passage, Signature
from foreread.exchange.formats import FILE_TYPES, render
from foreread.exchange.measurements import measurements
from foreread.exchange.subject import identify
from foreread.study import File, Study

ODD = '<b>#panic("x") *a* $b$ & \\ 甲状腺结节, Łódź, 5 µm\nline two'
SIGNED = Signature("测试 Signer", "Test clinic", datetime(2026, 3, 14, tzinfo=UTC))
STATES = {
    "draft": {},
    "signed": {"signature": SIGNED},
    "amended": {"signature": SIGNED, "replaces": "2.25.7", "number": 2},
}


@pytest.fixture(params=STATES)
def document(request, tmp_path):
    source = dicom(
        PatientName="测^试",
        PatientSex="U",
        SeriesInstanceUID="1.2.4",
        SpecificCharacterSet="GB18030",
    )
    subject, instances = identify([File(save_dicom(tmp_path / "image", source), "image")])
    passages = Passage("甲状腺", ODD), Passage("", "Fine.")
    return Document(
        study_id="s",
        subject=subject,
        instances=instances,
        passages=passages,
        language="zh",
        warnings=["Odd."],
        **STATES[request.param],
    )


def errors(path):
    checked = subprocess.run(
        [program("dciodvfy"), path], capture_output=True, text=True, errors="replace"
    )
    assert "BasicTextSR" in checked.stderr
    subprocess.run([program("dsrdump"), path], capture_output=True, check=True)
    return [line for line in checked.stderr.splitlines() if "Error" in line]


def test_the_structured_report_is_valid_joins_its_study_and_reads_back(document, tmp_path):
    (path := tmp_path / "report.dcm").write_bytes(render(document, "dicom-sr"))
    assert errors(path) == []
    report = pydicom.dcmread(path)
    assert (report.StudyInstanceUID, report.PatientID, report.PatientName) == (
        "1.2.3",
        "P1",
        "测^试",
    )
    flags = ("VERIFIED", "COMPLETE") if document.signature else ("UNVERIFIED", "PARTIAL")
    assert (report.VerificationFlag, report.CompletionFlag) == flags
    assert ("Unsigned draft" in str(report)) == (not document.signature)
    assert (
        read_header(File(path, "r")).report.splitlines()
        == f"甲状腺:\n{ODD}\nFindings:\nFine.".splitlines()
    )


def test_the_fhir_report_is_valid_and_has_the_right_status(document):
    report = DiagnosticReport.model_validate_json(render(document, "fhir"))
    assert report.status == (
        "appended" if document.replaces else "final" if document.signature else "partial"
    )
    assert (
        ODD in report.conclusion
        and "<b>" not in report.text.div
        and report.subject.identifier.value == "P1"
    )
    assert ("Unsigned draft" in report.conclusion) == (not document.signature)


def test_text_stays_text_in_html_and_pdf(document):
    page = render(document, "html").decode()
    assert "&lt;b&gt;" in page and "src=" not in page and "href=" not in page
    text = subprocess.run(
        [program("pdftotext"), "-", "-"], input=render(document, "pdf"), capture_output=True
    ).stdout.decode()
    assert "".join(ODD.split()) in "".join(text.split())
    assert ("Unsigned draft" in page) == ("Unsigned draft" in text) == (not document.signature)


@pytest.mark.parametrize("form", FILE_TYPES)
def test_a_document_has_a_drafts_blanks_and_none_of_its_suggestions(form):
    section = DraftSection(
        "Liver",
        "abnormal",
        text="A cyst with [smooth/irregular] walls.",
        unstated=(StatedFinding("haemangioma", 0.4),),
        suggestions=(Suggestion("haemangioma", 0.4, "There is a haemangioma."),),
    )
    draft = Draft("s", "drafted", sections=(section,))
    content = render(Document.of(draft, Study("s"), "en"), form)
    if form == "pdf":
        content = subprocess.check_output([program("pdftotext"), "-", "-"], input=content)
    assert "haemangioma" in str(draft)
    assert section.text.encode() in content and b"haemangioma" not in content


def test_draft_writes_each_format_and_no_document_for_a_refused_study(
    model_folder, phantom, tmp_path
):
    files = scanned(tmp_path, head=True)
    studies = [files[0].parent, phantom / "images" / SHOWCASE, tmp_path / "absent"]
    assert (
        command(
            "draft", model_folder, *studies, "--format", "dicom-sr", "-o", tmp_path / "out"
        ).returncode
        == 1
    )
    first, second = sorted((tmp_path / "out").iterdir())
    assert errors(first) == errors(second) == []
    assert pydicom.dcmread(first).StudyInstanceUID == pydicom.dcmread(files[0]).StudyInstanceUID
    assert (
        json.loads(command("draft", model_folder, studies[1], "--format", "fhir").stdout)["status"]
        == "partial"
    )
    done = command("draft", model_folder, *studies[:2], "--format", "html")
    assert done.stdout.count("<html") == 1 and "Give -o" in done.stderr


def test_a_measurement_comes_with_its_side_and_a_plain_unit():
    def item(relation, name, **content):
        return dataset(
            RelationshipType=relation,
            ConceptNameCodeSequence=[CodedConcept("1", "99X", name)],
            **content,
        )

    side = item(
        "HAS CONCEPT MOD", "Laterality", ConceptCodeSequence=[CodedConcept("2", "99X", "Left")]
    )
    value = dataset(
        NumericValue="1.23456789", MeasurementUnitsCodeSequence=[CodedConcept("cm3", "UCUM", "cm3")]
    )
    volume = item("CONTAINS", "Volume", MeasuredValueSequence=[value])
    [measured] = measurements(
        dataset(ContentSequence=[item("CONTAINS", "Lobe", ContentSequence=[side, volume])])
    )
    assert (measured.name, measured.context, measured.value) == (
        "Volume",
        "Lobe, Left",
        "1.235 cm³",
    )


def test_a_plain_draft_of_dicom_files_does_not_wait_for_highdicom(model_folder, tmp_path):
    call = ["-m", "foreread", "draft", model_folder, scanned(tmp_path, head=True)[0].parent]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *call], capture_output=True, text=True, check=True
    )
    assert "pydicom" in done.stderr and "highdicom" not in done.stderr
