"""A document as the bytes of each format."""

import json
from importlib.resources import files
from typing import NamedTuple

from foreread.errors import ExchangeError, needs_extra
from foreread.exchange.document import Document, Form
from foreread.runtime.pages import page


class FileType(NamedTuple):
    """How a file of one format is named and served."""

    suffix: str
    media_type: str


FILE_TYPES: dict[Form, FileType] = {
    "html": FileType("html", "text/html"),
    "pdf": FileType("pdf", "application/pdf"),
    "dicom-sr": FileType("dcm", "application/dicom"),
    "fhir": FileType("json", "application/fhir+json"),
}


def render(document: Document, form: Form) -> bytes:
    match form:
        case "html":
            return page("foreread.exchange", "report.html", report=document).encode()
        case "pdf":
            return _pdf(document)
        case "dicom-sr":
            from foreread.exchange.structured_report import encoded

            return encoded(document)
        case "fhir":
            from foreread.exchange.fhir import diagnostic_report

            return json.dumps(diagnostic_report(document), ensure_ascii=False).encode()


def _pdf(document: Document) -> bytes:
    """PDF/A, which embeds its fonts and refuses a character that it cannot draw."""
    with needs_extra("review"):
        import typst

    fields = ("title", "particulars", "warnings", "passages", "closing", "language")
    values = json.dumps({field: getattr(document, field) for field in fields}, ensure_ascii=False)
    template = files("foreread.exchange").joinpath("templates/report.typ").read_bytes()
    try:
        return typst.compile(template, sys_inputs={"report": values}, pdf_standards=["a-2b"])
    except typst.TypstError as error:
        raise ExchangeError(
            f"The PDF cannot be made: {error.message}. Install a font for the report's script, "
            "such as Noto Sans CJK."
        ) from error
