"""Drafts, for a terminal or a folder."""

import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from foreread.cli.terminal import say
from foreread.draft import Draft


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"


def write_drafts(drafts: Iterable[Draft], form: Format, folder: Path | None) -> bool:
    """Write each draft as it comes, and say whether all were drafted."""
    if folder:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    complete, taken = True, set[str]()
    for draft in drafts:
        text = draft.to_json() if form is Format.JSONL else f"{draft}\n"
        if folder:
            suffix = "jsonl" if form is Format.JSONL else "txt"
            (folder / f"{_file_name(draft.study_id, taken)}.{suffix}").write_text(
                text.rstrip() + "\n", "utf-8"
            )
        else:
            print(text, flush=True)
        if draft.status != "drafted":
            complete = False
            say(f"{draft.study_id} is {draft.status}: {draft.warnings[0]}")
    return complete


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
                f'  "{s.text}" after {", ".join(s.sources) or "the taxonomy"}'
                for s in section.sentences
            ]
            lines.append(f"  similar cases: {similar}")
    return "\n".join(lines)
