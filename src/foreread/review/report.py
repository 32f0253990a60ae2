"""A report while it is being reviewed: what the model drafted, and what people made of it."""

from collections.abc import Iterator
from functools import cache
from typing import Self

from pydantic import BaseModel

from foreread.draft import Draft, DraftSection
from foreread.drafting.corrections import Corrections
from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.lexicon import Lexicon, lexicon
from foreread.language.taxonomy.findings import qualified
from foreread.review.merging import merge, rewordings


def wording(section: DraftSection, rules: Lexicon) -> str:
    """A section's text without the mark of an uncertain one, which the page shows beside it."""
    if section.state != "uncertain":
        return section.text
    return rules.space.join(sentence.text for sentence in section.sentences).lstrip()


class SectionInReview(BaseModel):
    """One section of a report: the model's latest draft of it, and its text as it now stands.

    `unaided` is the model's text before anyone corrected its evidence. `revision` counts the
    changes to `text`, so that nobody overwrites one that they have not seen.
    """

    drafted: DraftSection
    unaided: str
    text: str
    revision: int = 0
    changed_by: str = ""
    confirmed: bool = False
    merged: bool = False  # typed text was carried into a new draft, and may disagree with it

    @classmethod
    def of(cls, drafted: DraftSection, rules: Lexicon) -> Self:
        text = wording(drafted, rules)
        return cls(drafted=drafted, unaided=text, text=text)

    @property
    def unconfirmed(self) -> bool:
        return (self.drafted.state == "uncertain" or self.merged) and not self.confirmed

    @property
    def blanks(self) -> list[str]:
        return BLANK.findall(self.text)

    def change(self, text: str, user: str) -> None:
        self.text, self.changed_by = text, user
        self.revision += 1

    def redraft(self, drafted: DraftSection, before: str, rules: Lexicon, user: str) -> None:
        """Take a new draft, and keep what was typed. `before` is the old draft's wording."""
        after, earlier, self.drafted = wording(drafted, rules), self.drafted, drafted
        if before != after:
            self.merged |= self.text != before
            reworded = rewordings(earlier.sentences, drafted.sentences)
            self.change(merge(before, self.text, after, rules.space, reworded), user)
        if before != after or not set(drafted.doubts) <= set(earlier.doubts):
            self.confirmed = False

    def unassessed(self, rules: Lexicon) -> str:
        """How a signed report says that the organ was not looked at."""
        words = rules.not_assessed + rules.stop.strip()
        return words if self.drafted.heading else f"{self.drafted.name}: {words}"


class ReportInReview(BaseModel):
    """A study's report until it is signed: its sections, and the corrections to its evidence.

    `organs` gives the organ of each image that was used, by the image's label.
    """

    sections: list[SectionInReview] = []
    warnings: tuple[str, ...] = ()
    corrections: Corrections = Corrections()
    organs: dict[str, str] = {}
    language: str = "en"

    def take(self, draft: Draft, rules: Lexicon, user: str) -> None:
        """Take a new draft. A section that it lacks is kept, if anyone has typed in it."""
        earlier = {section.drafted.name: section for section in self.sections}
        # The earlier draft may be by a model of another language.
        worded = {name: wording(s.drafted, lexicon(self.language)) for name, s in earlier.items()}
        self.sections = []
        for drafted in draft.sections:
            section = earlier.pop(drafted.name, None) or SectionInReview.of(drafted, rules)
            before = worded.get(drafted.name, section.text)
            if section.text == section.unassessed(rules) and drafted.state != "not_assessed":
                section.text = before  # a confirmation, not something typed
            section.redraft(drafted, before, rules, user)
            if self.corrections == Corrections():
                section.unaided = wording(drafted, rules)
            self.sections.append(section)
        for name, section in earlier.items():
            if section.text != worded[name]:
                section.merged, section.confirmed = True, False
                self.sections.append(section)
        self.warnings, self.language = draft.warnings, rules.code

    def findings(self) -> list[str]:
        """The stated findings, without the labels that give a side, place, grade or count of one.

        It needs no taxonomy, since the model that drafted a signed study may be gone.
        """
        stated = dict.fromkeys(f.name for s in self.sections for f in s.drafted.findings)
        detailed = {label for name in stated for label in _qualified(name, self.language)}
        return [name for name in stated if name not in detailed]

    def obstacles(self) -> Iterator[str]:
        """What must be dealt with before signing."""
        for section in self.sections:
            name = section.drafted.name or "The report"
            if section.blanks:
                yield f"{name} has a blank: {section.blanks[0]}."
            if section.unconfirmed:
                yield f"{name} has not been checked."
        if not any(section.text.strip() for section in self.sections):
            yield "The report is empty."


@cache
def _qualified(name: str, language: str) -> tuple[str, ...]:
    """Every label that a taxonomy in this language could derive from a finding of this name."""
    return tuple(qualified(name, key) for key in lexicon(language).keys("qualifier"))
