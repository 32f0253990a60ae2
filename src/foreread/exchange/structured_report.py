"""A document as a DICOM Basic Text SR in its source study.

highdicom makes the content tree. It has no class for a Basic Text SR, and those that it has need a
source image and stamp each copy with the time, so the document around the tree is written here.
"""

import io
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version

from highdicom.sr import ContainerContentItem, TextContentItem
from pydicom import Dataset, Sequence, config, uid
from pydicom.datadict import dictionary_VR
from pydicom.dataset import FileMetaDataset, validate_file_meta
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.valuerep import validate_value

from foreread.archive.dicom.authorship import MANUFACTURER
from foreread.archive.dicom.header import dataset
from foreread.archive.grouping import derived_uid
from foreread.exchange.document import Document, Passage
from foreread.exchange.subject import KEYWORDS, Instance

_SCHEME = "99FOREREAD"  # an archive's headings have no standard codes; "99" marks a private scheme
_REPORT = Code("18748-4", "LN", "Diagnostic Imaging Report")
_FINDINGS = Code("59776-5", "LN", "Findings")
_SERIES_NUMBER = 9001  # high, so that a viewer lists it after the scanner's series


def encoded(document: Document) -> bytes:
    stream = io.BytesIO()
    structured_report(document).save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def structured_report(document: Document) -> Dataset:
    subject, signature = document.subject, document.signature
    series = derived_uid(subject.study_uid, "signed" if signature else "draft")
    made = document.made.astimezone()
    report = dataset(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=uid.BasicTextSRStorage,
        SOPInstanceUID=document.uid,
        **{key: _valid(key, getattr(subject, field)) for field, key in KEYWORDS.items()},
        Modality="SR",
        SeriesInstanceUID=series,
        SeriesNumber=_SERIES_NUMBER + (signature is None),
        SeriesDescription=document.kind,
        ReferencedPerformedProcedureStepSequence=[],
        Manufacturer=MANUFACTURER,
        SoftwareVersions=version("foreread"),
        InstanceNumber=document.number,
        ContentDate=f"{made:%Y%m%d}",
        ContentTime=f"{made:%H%M%S}",
        PreliminaryFlag="FINAL" if signature else "PRELIMINARY",
        CompletionFlag="COMPLETE" if signature else "PARTIAL",
        VerificationFlag="VERIFIED" if signature else "UNVERIFIED",
        PerformedProcedureCodeSequence=[],
        CodingSchemeIdentificationSequence=[
            dataset(CodingSchemeDesignator=_SCHEME, CodingSchemeName="Section headings")
        ],
        ContentSequence=[
            _item("HAS CONCEPT MOD", codes.DCM.EquivalentMeaningOfConceptName, document.title),
            *(
                _item("HAS OBS CONTEXT", codes.DCM.Comment, warning)
                for warning in document.warnings
            ),
            *(_section(passage) for passage in document.passages if passage.text.strip()),
        ],
    )
    report.update(ContainerContentItem(_REPORT, is_content_continuous=False))
    if document.instances:
        report.CurrentRequestedProcedureEvidenceSequence = _study(
            subject.study_uid, document.instances
        )
    if document.replaces:
        earlier = Instance(series, uid.BasicTextSRStorage, document.replaces)
        report.PredecessorDocumentsSequence = _study(subject.study_uid, [earlier])
    if signature:
        report.VerifyingObserverSequence = [
            dataset(
                VerifyingObserverName=_short(signature.name),
                VerifyingOrganization=_short(signature.organisation),
                VerificationDateTime=f"{signature.time:%Y%m%d%H%M%S%z}",
                VerifyingObserverIdentificationCodeSequence=[],
            )
        ]
    # STOW-RS sends it as it is, so it must be a whole file already.
    report.preamble, report.file_meta = bytes(128), FileMetaDataset()
    report.file_meta.FileMetaInformationGroupLength = 0
    report.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    report.file_meta.MediaStorageSOPClassUID = report.SOPClassUID
    report.file_meta.MediaStorageSOPInstanceUID = report.SOPInstanceUID
    validate_file_meta(report.file_meta)
    return report


def _valid(keyword: str, value: str) -> str:
    """A scanner's malformed date or sex is left out. What identifies the study never is."""
    representation = dictionary_VR(keyword)
    if keyword == "PatientSex":
        return value if value in ("M", "F", "O") else ""
    if representation in ("DA", "TM"):
        with suppress(ValueError):
            validate_value(representation, value, config.RAISE)
            return value
        return ""
    return value


def _section(passage: Passage) -> Dataset:
    heading = _short(passage.heading)
    coded = Code(f"{zlib.crc32(heading.encode()):08X}", _SCHEME, heading) if heading else _FINDINGS
    section = ContainerContentItem(coded, is_content_continuous=False, relationship_type="CONTAINS")
    section.ContentSequence = Sequence([_item("CONTAINS", codes.DCM.Finding, passage.text)])
    return section


def _item(relationship: str, concept: Code, text: str) -> Dataset:
    """DICOM text has no tabs, and ends its lines with CR LF."""
    lines = text.replace("\t", " ").splitlines()
    return TextContentItem(concept, "\r\n".join(lines), relationship)


def _study(study_uid: str, instances: Iterable[Instance]) -> list[Dataset]:
    series = defaultdict(list)
    for instance in instances:
        series[instance.series_uid].append(
            dataset(ReferencedSOPClassUID=instance.class_uid, ReferencedSOPInstanceUID=instance.uid)
        )
    listed = [
        dataset(SeriesInstanceUID=key, ReferencedSOPSequence=members)
        for key, members in series.items()
    ]
    return [dataset(StudyInstanceUID=study_uid, ReferencedSeriesSequence=listed)]


def _short(text: str) -> str:
    """One value of at most 64 bytes; a backslash would make it two."""
    return text.replace("\\", "/").encode()[:64].decode(errors="ignore")
