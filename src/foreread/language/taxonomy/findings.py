"""The findings of an archive, in a form that a clinician can read and correct."""

from collections import Counter
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from foreread.language.rules.lexicon import languages, lexicon
from foreread.runtime.settings import Settings

OTHER = "other finding"

_GUIDE = """\
Correct this file and pass it to `foreread train --taxonomy`.
  name        what drafts call the finding
  terms       wordings that state it; to merge two findings, move one's terms to the other
  site        the organ that it must be said of, or null for any
  needs_site  false if the terms also mean this finding where no organ is named
  feature_of  the findings that it may describe; none for a disease in its own right
  variant     true for a normal variant: stated on evidence, but the section stays normal
  qualifiers  sides, places, grades and counts that get labels of their own
Wording under normal_wording is no finding. Whatever is listed nowhere is an "other finding"."""


class Finding(Settings):
    name: str = Field(min_length=1, pattern=r"^[^\[\]\n]+$")
    section: str = ""
    site: str | None = None
    needs_site: bool = False
    feature_of: tuple[str, ...] = ()
    variant: bool = False
    terms: tuple[str, ...] = Field(min_length=1)
    qualifiers: tuple[str, ...] = ()
    patients: int = 0

    def label(self, qualifier: str) -> str:
        return f"{self.name}, {qualifier}"


class Taxonomy(Settings):
    format: Literal[1] = 1
    language: str
    findings: tuple[Finding, ...] = ()
    normal_wording: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.language not in languages():
            raise ValueError(f"language must be one of {', '.join(languages())}")
        rules = lexicon(self.language)
        for section in {finding.section for finding in self.findings}:
            twice = [name for name, count in Counter(self.labels(section)).items() if count > 1]
            if twice:
                raise ValueError(f"'{twice[0]}' is listed twice: give it one entry with all terms")
        diseases = {(f.section, f.name) for f in self.findings if not f.feature_of}
        for finding in self.findings:
            if stray := [n for n in finding.feature_of if (finding.section, n) not in diseases]:
                raise ValueError(
                    f"'{finding.name}' is a feature of '{stray[0]}', "
                    "which is not a disease of the same section"
                )
            for key, role in [
                (finding.site, "site"),
                *((q, "qualifier") for q in finding.qualifiers),
            ]:
                if key and key not in rules.keys(role):
                    known = ", ".join(rules.keys(role))
                    raise ValueError(
                        f"'{finding.name}' has the {role} '{key}'; choose from {known}"
                    )
        return self

    def of(self, section: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.section == section]

    def labels(self, section: str) -> list[str]:
        """Every label of a section, each after the one that it depends on."""
        findings = sorted(self.of(section), key=lambda finding: bool(finding.feature_of))
        return [name for f in findings for name in (f.name, *map(f.label, f.qualifiers))] + [OTHER]

    def parents(self, section: str) -> dict[str, str]:
        """For each label that always describes one other, that other."""
        findings = self.of(section)
        features = {f.name: f.feature_of[0] for f in findings if len(f.feature_of) == 1}
        return features | {f.label(q): f.name for f in findings for q in f.qualifiers}

    def abnormal(self, section: str) -> set[str]:
        """The labels that make a section abnormal."""
        findings = [finding for finding in self.of(section) if not finding.variant]
        return {name for f in findings for name in (f.name, *map(f.label, f.qualifiers))} | {OTHER}

    def save(self, path: Path) -> None:
        self.write(path, _GUIDE)
