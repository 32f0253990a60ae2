"""The findings of an archive, in a form that a clinician can read and correct."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, model_validator

from foreread.language.parse.phrases import phrases
from foreread.language.parse.values import slot_of
from foreread.language.rules.lexicon import Lexicon, extended, languages, lexicon
from foreread.language.rules.words import REASSURING
from foreread.runtime.outputs import write_outputs
from foreread.runtime.settings import Settings, settings_output, yaml_text

FORMAT: Final = 2
OTHER = "other finding"

_GUIDE = """\
Correct this file and pass it to `foreread train --taxonomy`.
  name        what drafts call the finding
  terms       wordings that state it; to merge two findings, move one's terms to the other
  site        the organ that it must be said of, or null for any
  needs_site  false if the terms also mean this finding where no organ is named
  feature_of  the findings that it may describe; none for a disease in its own right
  variant     true for a normal variant: stated on evidence, but the section stays normal
  proposed_variant  true if it may be one: it counts as abnormal until you set variant
  history     true for an operation or anything else that is known and not seen
  slot        findings with the same slot are rivals: one lesion or fetus has only one of them
  qualifiers  sides, places, grades and counts that get labels of their own
anatomy lists more sites, each with its wordings. normal_wording and measurements are no findings.
Whatever is listed nowhere is an "other finding". A key that is left out is false or empty."""


def qualified(finding: str, qualifier: str) -> str:
    """The label for a finding with one side, place, grade or count."""
    return f"{finding}, {qualifier}"


class Finding(Settings):
    """Something that reports state, with its wordings. The guide above explains each field."""

    name: str = Field(min_length=1, pattern=r"^[^\[\]\n]+$")
    section: str = ""
    site: str | None = None
    needs_site: bool = False
    feature_of: tuple[str, ...] = ()
    variant: bool = False
    proposed_variant: bool = False
    history: bool = False
    slot: str | None = None
    terms: tuple[str, ...] = Field(min_length=1)
    qualifiers: tuple[str, ...] = ()
    patients: int = 0

    def label(self, qualifier: str) -> str:
        return qualified(self.name, qualifier)


class Taxonomy(Settings):
    """An archive's findings, and the wording that it uses for what is no finding."""

    format: Literal[1, 2] = FORMAT
    language: str
    findings: tuple[Finding, ...] = ()
    anatomy: tuple[Annotated[tuple[str, ...], Field(min_length=1)], ...] = ()
    normal_wording: tuple[str, ...] = ()
    measurements: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, values: Any) -> Any:
        """That format marks no history and no slot, so they are read from the findings' names."""
        if not (isinstance(values, dict) and values.get("format") == 1):
            return values
        if values.get("language") not in languages() or not isinstance(
            values.get("findings"), list
        ):
            return values
        rules = lexicon(values["language"])
        findings = [
            _kind(finding["name"], rules) | finding
            if isinstance(finding, dict) and isinstance(finding.get("name"), str)
            else finding
            for finding in values["findings"]
        ]
        return values | {"findings": findings}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.language not in languages():
            raise ValueError(f"language must be one of {', '.join(languages())}")
        rules = extended(lexicon(self.language), self.anatomy)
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

    @property
    def rules(self) -> Lexicon:
        """The language's rules, with this archive's anatomy and any terms that they misread."""
        terms = tuple(term for finding in self.findings for term in finding.terms)
        return _rules(self.language, self.anatomy, terms)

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

    def diseases(self, section: str) -> list[str]:
        """The labels that name an abnormality, and not a feature or a qualifier of one."""
        return [f.name for f in self.of(section) if not (f.feature_of or f.variant)] + [OTHER]

    def abnormal(self, section: str) -> set[str]:
        """The labels that make a section abnormal."""
        findings = [finding for finding in self.of(section) if not finding.variant]
        return {name for f in findings for name in (f.name, *map(f.label, f.qualifiers))} | {OTHER}

    def save(self, path: Path | str, *, overwrite: bool = False) -> None:
        write_outputs({settings_output(Path(path)): self.to_yaml().encode()}, overwrite)

    def to_yaml(self) -> str:
        """In the present format, and without the keys that have their usual value."""
        values = self.model_dump(mode="json", exclude_defaults=True, exclude={"format"})
        return yaml_text({"format": FORMAT} | values, _GUIDE)


def _kind(name: str, rules: Lexicon) -> dict[str, Any]:
    words, spelled = rules.scan(name), rules.spelling(name)
    categories = (slot_of(word.key)[0].upper() for word in words if word.role == "value")
    # "Breech" alone is a presentation, and "anterior" alone could be anything.
    slots = (
        slot.name
        for slot in rules.slots
        if (spelled in slot.values and words[0].role == "plain")
        or (
            rules.has_any(name, slot.cues) and (not slot.values or rules.has_any(name, slot.values))
        )
    )
    history = any(word.role in ("operation", "history") for word in words)
    return {"history": history, "slot": next(categories, None) or next(slots, None)}


def names_something(wording: str, rules: Lexicon) -> bool:
    """Whether the rules read a wording as one phrase that states something, and as no more."""
    read = phrases(wording, rules)
    named = [phrase for _, here in read for phrase in here]
    misread = any(clause.has("blank", *REASSURING) for clause, _ in read)
    numbered = bool(re.search(r"\d", wording)) and not any(c.has("value") for c, _ in read)
    return (
        "[" not in wording
        and len(named) == 1
        and named[0].mood == "asserted"
        and not misread
        and not numbered
    )


@lru_cache(maxsize=64)
def _rules(language: str, anatomy: tuple[tuple[str, ...], ...], terms: tuple[str, ...]) -> Lexicon:
    rules = extended(lexicon(language), anatomy)
    literal = tuple(term for term in dict.fromkeys(terms) if not names_something(term, rules))
    return extended(rules, terms=literal)
