"""A document as a FHIR R4 DiagnosticReport."""

import base64
from contextlib import suppress
from datetime import date
from html import escape
from typing import Any

from foreread.exchange.document import Document
from foreread.exchange.subject import iso_date


def diagnostic_report(document: Document) -> dict[str, Any]:
    subject, signature = document.subject, document.signature
    text = "\n".join(
        [
            document.title,
            *(f"Warning: {w}" for w in document.warnings),
            document.text,
            document.closing,
        ]
    )
    narrative = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
    patient = {
        "identifier": {"value": subject.patient_id} if subject.patient_id else None,
        "display": subject.name,
    }
    report = {
        "resourceType": "DiagnosticReport",
        "language": document.language,
        "text": {
            "status": "generated",
            "div": f'<div xmlns="http://www.w3.org/1999/xhtml">{narrative}</div>',
        },
        "identifier": [_uid(document.uid)],
        "basedOn": [{"identifier": _accession(subject.accession)}] if subject.accession else None,
        "status": ("appended" if document.replaces else "final") if signature else "partial",
        "category": [_concept("http://terminology.hl7.org/CodeSystem/v2-0074", "RAD", "Radiology")],
        "code": _concept("http://loinc.org", "18748-4", "Diagnostic imaging study"),
        "subject": _present(patient),
        "effectiveDateTime": _date(subject.date),
        "issued": document.made.isoformat(timespec="seconds"),
        "resultsInterpreter": [{"display": signature.name}] if signature else None,
        "imagingStudy": [{"identifier": _uid(subject.study_uid), "display": document.study_id}],
        "conclusion": document.text if signature else f"{document.title}\n{document.text}",
        "presentedForm": [
            {
                "contentType": "text/plain; charset=utf-8",
                "title": document.title,
                "data": base64.b64encode(text.encode()).decode(),
            }
        ],
    }
    return _present(report)


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    """FHIR allows no empty element."""
    return {name: value for name, value in fields.items() if value}


def _uid(value: str) -> dict[str, str]:
    return {"system": "urn:dicom:uid", "value": f"urn:oid:{value}"}


def _accession(value: str) -> dict[str, Any]:
    kind = _concept("http://terminology.hl7.org/CodeSystem/v2-0203", "ACSN", "Accession ID")
    return {"type": kind, "value": value}


def _concept(system: str, code: str, display: str) -> dict[str, Any]:
    return {"coding": [{"system": system, "code": code, "display": display}]}


def _date(written: str) -> str | None:
    with suppress(ValueError):
        return date.fromisoformat(iso_date(written)).isoformat()
    return None
