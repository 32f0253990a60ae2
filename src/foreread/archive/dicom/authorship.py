"""Tell a clinician's report from the other DICOM documents of a study, and find who is named."""

import re
from collections.abc import Sequence

from pydicom import Dataset, uid

from foreread.archive.dicom.content import Statement, children, descendants, first, meaning
from foreread.archive.people import names_in
from foreread.archive.standing import (
    NotReport,
    Standing,
    Status,
    not_report_by_title,
    says_addendum,
    sortable_time,
    worded_status,
)

# What foreread gives as the manufacturer of its own structured reports.
MANUFACTURER = "foreread"
# The classes that may hold a report. Each of the others has one purpose.
_GENERAL_CLASSES = {
    uid.BasicTextSRStorage,
    uid.EnhancedSRStorage,
    uid.ComprehensiveSRStorage,
    uid.Comprehensive3DSRStorage,
    uid.ExtensibleSRStorage,
    uid.EncapsulatedPDFStorage,
    *(f"1.2.840.10008.5.1.4.1.1.88.{retired}" for retired in range(1, 5)),
}
# By root template (PS3.16), for a scanner that uses a general class.
_TEMPLATES = {
    **dict.fromkeys(["10001", "10011", "10021", "10030", "10040"], NotReport.DOSE),
    **dict.fromkeys(["4000", "4100", "4120"], NotReport.CAD),
    **dict.fromkeys(["1500", "5000", "5100", "5200", "5220", "5300"], NotReport.MEASUREMENTS),
    "2010": NotReport.KEY_IMAGES,
}
# The titles of the templates that ultrasound scanners fill in.
_SCANNER_TITLE = re.compile(r"(?i)(?:ultrasound|echocardiography|cardiac) procedure report")
_REPORT_TITLE = re.compile(r"(?i)(?:imaging|radiology|diagnostic) report|诊断报告")
_OPINION = re.compile(r"(?i)impression|conclusion|diagnos|interpretation|assessment|诊断|结论|印象")
# Text that a scanner puts among its measurements.
_TECHNICAL = re.compile(
    r"(?i)comment|label|\bid\b|identifier|name|protocol|preset|probe|transducer|operator"
    r"|sonographer|equation|author|method|device|software|备注"
)
_PERSON_KEYWORDS = (
    *("PatientName", "OtherPatientNames", "PatientBirthName", "PatientMotherBirthName"),
    *("ReferringPhysicianName", "RequestingPhysician", "ConsultingPhysicianName"),
    *("PerformingPhysicianName", "NameOfPhysiciansReadingStudy", "PhysiciansOfRecord"),
    *("OperatorsName", "ContentCreatorName", "VerifyingObserverName", "PersonName"),
)
_PERSON_SEQUENCES = ("VerifyingObserverSequence", "AuthorObserverSequence", "ParticipantSequence")


def standing_of(document: Dataset, sop_class: str, stated: Sequence[Statement]) -> Standing:
    titles = _titles(document)
    status = Status.UNMARKED
    if document.get("VerificationFlag") == "VERIFIED":
        status = Status.FINAL
    elif worded_status(f"{document.get('PreliminaryFlag')} {titles}") == Status.PRELIMINARY:
        status = Status.PRELIMINARY
    number = str(document.get("InstanceNumber") or "")
    return Standing(
        not_report=_not_report(document, sop_class, titles, stated),
        status=status,
        is_addendum=any(map(says_addendum, titles)),
        time=sortable_time(
            f"{document.get('ContentDate') or ''}{document.get('ContentTime') or ''}"
        ),
        # Where the times tie, one that names an earlier document is the later.
        number=int(number if number.isdecimal() else 0)
        + ("PredecessorDocumentsSequence" in document),
    )


def people_in(header: Dataset) -> tuple[str, ...]:
    holders = [header, *descendants(header)]
    holders += [item for keyword in _PERSON_SEQUENCES for item in header.get(keyword) or ()]
    elements = (holder[key] for holder in holders for key in _PERSON_KEYWORDS if key in holder)
    return names_in(
        str(name) for e in elements if e.VM for name in (e.value if e.VM > 1 else [e.value])
    )


def _titles(document: Dataset) -> list[str]:
    """All that a document calls itself."""
    modifiers = (c for c in children(document) if c.get("RelationshipType") == "HAS CONCEPT MOD")
    titles = [document.get("DocumentTitle"), document.get("SeriesDescription")]
    titles += [item.get("TextValue") for item in modifiers if "Equivalent" in meaning(item)]
    return [meaning(document), *(str(title or "").strip() for title in titles)]


def _not_report(
    document: Dataset, sop_class: str, titles: list[str], stated: Sequence[Statement]
) -> NotReport | None:
    if sop_class not in _GENERAL_CLASSES:
        return not_report_by_title(uid.UID(sop_class).name) or NotReport.OTHER
    verified = document.get("VerificationFlag") == "VERIFIED"
    if document.get("Manufacturer") == MANUFACTURER:
        return None if verified else NotReport.DRAFT
    template = str(first(document, "ContentTemplateSequence").get("TemplateIdentifier") or "")
    reason = _TEMPLATES.get(template.strip()) or not_report_by_title(*titles)
    if reason not in (None, NotReport.MEASUREMENTS):
        return reason
    if reason or _SCANNER_TITLE.search(titles[0]) or _is_by_device(document):
        # A clinician may write the report in the scanner's template, and sign it.
        concludes = any(
            _OPINION.search(s.name + s.heading) for s in stated if s.value_type != "NUM"
        )
        return None if verified and concludes else NotReport.MEASUREMENTS
    if sop_class == uid.EncapsulatedPDFStorage:
        return None
    if all(statement.value_type != "NUM" for statement in stated):
        return None if stated else NotReport.OTHER
    is_report = any(map(_is_written, stated)) or (verified and _REPORT_TITLE.search(titles[0]))
    return None if is_report else NotReport.MEASUREMENTS


def _is_by_device(document: Dataset) -> bool:
    observers = [item.get("ObserverType") for item in document.get("AuthorObserverSequence") or ()]
    observers += [
        meaning(item, "ConceptCodeSequence")
        for item in children(document)
        if meaning(item).casefold() == "observer type"
    ]
    return bool(observers) and all(str(kind).upper().startswith("DEV") for kind in observers)


def _is_written(statement: Statement) -> bool:
    """Whether it is a finding or an opinion, which a scanner does not give."""
    if statement.value_type == "TEXT":
        return not _TECHNICAL.search(statement.name)
    is_finding = statement.name.casefold() in ("finding", "findings")
    return statement.value_type == "CODE" and (is_finding or bool(_OPINION.search(statement.name)))
