"""Read a clinic's own normal text, which is laid out as one of its reports."""

import re
from pathlib import Path

from foreread import limits
from foreread.archive.documents.reading import DOCUMENT_BYTES, document_text
from foreread.archive.problems import Problem
from foreread.errors import FileError, SettingsError
from foreread.language.labeller import Labeller
from foreread.language.layout.sections import Layout
from foreread.language.privacy.blanks import BLANK, IDENTIFYING
from foreread.language.reports import Report, read_report
from foreread.language.taxonomy.findings import OTHER, Taxonomy


def template_text(path: Path) -> str:
    """The words of a text, RTF, Word, PDF or HTML file."""
    try:
        with path.open("rb") as file:
            text = document_text(file.read(DOCUMENT_BYTES + 1))
    except (OSError, FileError) as error:
        cause = getattr(error, "strerror", error)
        raise SettingsError(f"Cannot read the template {path}: {cause}.") from error
    if not text.strip() or len(text) > limits.REPORT_CHARACTERS:
        most = limits.REPORT_CHARACTERS
        raise SettingsError(f"The template {path} must have from 1 to {most:,} characters.")
    return text


def read_template(text: str, layout: Layout, taxonomy: Taxonomy) -> tuple[Report, list[Problem]]:
    """The template by section, with a blank for each number, and the lines that are left out."""
    rules = taxonomy.rules
    if not rules.script.search(text):
        raise SettingsError(f"The template is not in {rules.name}, as the archive's reports are.")
    report = read_report(BLANK.sub("___", text), layout, rules)
    if report.unplaced or not (report.sections or report.impression):
        headings = ", ".join(section.heading or section.name for section in layout.sections)
        raise SettingsError(
            f"The template has text under no section: '{(report.unplaced or text)[:80]}'. "
            f"Start each part with its heading and a colon. The archive's are: {headings}."
        )
    for name, words in report.sections.items():
        labeller, where = Labeller(taxonomy, name), f"The template{f' for {name}' * bool(name)}"
        if found := labeller.labels(words) & taxonomy.abnormal(name) - {OTHER}:
            raise SettingsError(f"{where} states '{min(found)}', so it is not a normal text.")
        if mark := next((m for m in re.findall(BLANK, words) if m in IDENTIFYING), None):
            raise SettingsError(f"{where} has a {mark[1:-1]}, which every draft would repeat.")
    left_out = (f"left out as a {line.reason}: {line.text}" for line in report.set_aside)
    return report, [Problem("template", what) for what in left_out]
