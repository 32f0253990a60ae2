"""Drafts, for a terminal or a folder."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from foreread.cli.terminal import say
from foreread.draft import Draft
from foreread.errors import ForereadError

if TYPE_CHECKING:
    from foreread.cli.draft_folder import DraftFolder
    from foreread.study import Study

Format = Literal["text", "jsonl", "html", "pdf", "dicom-sr", "fhir"]


def write_drafts(
    drafts: Iterable[tuple["Study", Draft]],
    form: Format,
    folder: "DraftFolder | None",
    language: str,
) -> bool:
    """Write each draft as it comes, and say whether all were drafted and written."""
    if not folder and form in ("pdf", "dicom-sr") and sys.stdout.isatty():
        raise ForereadError(f"{form} is not for a terminal. Give a folder with -o.")
    complete, printed = True, False
    for study, draft in drafts:
        if draft.status != "drafted":
            complete = False
            say(f"{draft.study_id} is {draft.status}: {draft.warnings[0]}")
        content = _rendered(study, draft, form, language)
        if folder:
            folder.write(draft, content)
        elif content is not None:
            if printed and form not in ("text", "jsonl", "fhir"):
                raise ForereadError(
                    f"Only the first study was written: {form} takes a file each. Give -o."
                )
            sys.stdout.buffer.write(content + b"\n" * (form in ("text", "fhir")))
            sys.stdout.flush()
            printed = True
    return complete and not (folder and folder.passed_over)


def suffix_of(form: Format) -> str:
    if form == "text" or form == "jsonl":
        return "txt" if form == "text" else form
    from foreread.exchange.formats import FILE_TYPES

    return FILE_TYPES[form].suffix


def _rendered(study: "Study", draft: Draft, form: Format, language: str) -> bytes | None:
    """A study that was not drafted gets no document, which could be filed as its report."""
    if form == "text":
        return f"{draft}\n".encode(errors="replace")
    if form == "jsonl":
        return f"{draft.to_json()}\n".encode(errors="replace")
    if draft.status != "drafted":
        return None
    from foreread.exchange.document import Document
    from foreread.exchange.formats import render

    return render(Document.of(draft, study, language), form)


def with_evidence(draft: Draft) -> str:
    lines = [str(draft), "", "Evidence"]
    for section in draft.sections:
        lines.append(f"{section.heading or section.name}: {section.state.replace('_', ' ')}")
        if section.images:
            similar = ", ".join(f"{n.case} ({n.similarity:.2f})" for n in section.neighbours[:3])
            lines[-1] += f", confidence {section.confidence:.2f}, {len(section.images)} images"
            lines += [f"  finding: {f.name} ({f.probability:.2f})" for f in section.findings]
            lines += [f"  doubt: {doubt}" for doubt in section.doubts]
            lines += [
                f'  "{s.text}" ({s.probability:.2f}) after {", ".join(s.cases) or "the taxonomy"}'
                for s in section.statements
                if s.probability is not None
            ]
            lines.append(f"  similar cases: {similar}")
    return "\n".join(lines)
