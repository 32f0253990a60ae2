"""Drafts, for a terminal or a folder."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from foreread.cli.terminal import say
from foreread.draft import Draft
from foreread.errors import ForereadError

if TYPE_CHECKING:
    from foreread.study import Study

Format = Literal["text", "jsonl", "html", "pdf", "dicom-sr", "fhir"]


def write_drafts(
    drafts: Iterable[tuple["Study", Draft]], form: Format, folder: Path | None, language: str
) -> bool:
    """Write each draft as it comes, and say whether all were drafted."""
    if folder:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    elif form in ("pdf", "dicom-sr") and sys.stdout.isatty():
        raise ForereadError(f"{form} is not for a terminal. Give a folder with -o.")
    complete, printed, taken = True, False, set[str]()
    for study, draft in drafts:
        if draft.status != "drafted":
            complete = False
            say(f"{draft.study_id} is {draft.status}: {draft.warnings[0]}")
        if rendered := _rendered(study, draft, form, language):
            content, suffix = rendered
            if folder:
                (folder / f"{_file_name(draft.study_id, taken)}.{suffix}").write_bytes(content)
            elif printed and form not in ("text", "jsonl", "fhir"):
                raise ForereadError(
                    f"Only the first study was written: {form} takes a file each. Give -o."
                )
            else:
                sys.stdout.buffer.write(content + b"\n" * (form in ("text", "fhir")))
                sys.stdout.flush()
                printed = True
    return complete


def _rendered(
    study: "Study", draft: Draft, form: Format, language: str
) -> tuple[bytes, str] | None:
    """A study that was not drafted gets no document, which could be filed as its report."""
    if form == "text":
        return f"{draft}\n".encode(errors="replace"), "txt"
    if form == "jsonl":
        return f"{draft.to_json()}\n".encode(errors="replace"), "jsonl"
    if draft.status != "drafted":
        return None
    from foreread.exchange.document import Document
    from foreread.exchange.formats import FILE_TYPES, render

    return render(Document.of(draft, study, language), form), FILE_TYPES[form].suffix


def _file_name(study_id: str, taken: set[str]) -> str:
    """An id from a DICOM header may hold anything, and two studies may share one."""
    safe = (
        re.sub(r"[^\w.-]", "_", study_id).lstrip(".").encode()[:200].decode(errors="ignore")
        or "study"
    )
    name, copies = safe, 1
    while name.casefold() in taken:
        copies += 1
        name = f"{safe}-{copies}"
    taken.add(name.casefold())
    return name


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
