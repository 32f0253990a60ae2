"""A report while it is being reviewed: what the model drafted, and what people made of it."""

from collections.abc import Iterator
from typing import Self

from pydantic import BaseModel

from foreread.draft import CHECK, Draft, DraftSection
from foreread.drafting.corrections import Corrections
from foreread.language.privacy.blanks import BLANK
from foreread.language.rules.lexicon import Lexicon
from foreread.review.merging import merge


def wording(section: DraftSection) -> str:
    """The page shows that a section is uncertain beside its text, not in it."""
    return section.text.removeprefix(CHECK).lstrip()


class SectionInReview(BaseModel):
    """`unaided` is the model's text before anyone corrected its evidence."""

    drafted: DraftSection
    unaided: str
    text: str
    revision: int = 0
    changed_by: str = ""
    confirmed: bool = False
    merged: bool = False  # typed text was carried into a new draft, and may disagree with it

    @classmethod
    def of(cls, drafted: DraftSection) -> Self:
        return cls(drafted=drafted, unaided=wording(drafted), text=wording(drafted))

    @property
    def unconfirmed(self) -> bool:
        return (self.drafted.state == "uncertain" or self.merged) and not self.confirmed

    @property
    def blanks(self) -> list[str]:
        return BLANK.findall(self.text)

    def change(self, text: str, user: str) -> None:
        self.text, self.changed_by = text, user
        self.revision += 1

    def redraft(self, drafted: DraftSection, space: str, user: str) -> None:
        before, earlier, self.drafted = wording(self.drafted), self.drafted, drafted
        if before != wording(drafted):
            self.merged |= self.text != before
            self.change(merge(before, self.text, wording(drafted), space), user)
        if before != wording(drafted) or not set(drafted.doubts) <= set(earlier.doubts):
            self.confirmed = False

    def unassessed(self, rules: Lexicon) -> str:
        """How a signed report says that the organ was not looked at."""
        words = rules.not_assessed + rules.stop.strip()
        return words if self.drafted.heading else f"{self.drafted.name}: {words}"


class ReportInReview(BaseModel):
    sections: list[SectionInReview] = []
    warnings: tuple[str, ...] = ()
    corrections: Corrections = Corrections()
    organs: dict[str, str] = {}  # by image
    language: str = "en"

    def take(self, draft: Draft, rules: Lexicon, user: str) -> None:
        """A section that the new draft lacks is kept, if anyone has typed in it."""
        earlier = {section.drafted.name: section for section in self.sections}
        self.sections = []
        for drafted in draft.sections:
            section = earlier.pop(drafted.name, None) or SectionInReview.of(drafted)
            if section.text == section.unassessed(rules) and drafted.state != "not_assessed":
                section.text = wording(section.drafted)  # a confirmation, not something typed
            section.redraft(drafted, rules.space, user)
            if self.corrections == Corrections():
                section.unaided = wording(drafted)
            self.sections.append(section)
        for section in earlier.values():
            if section.text != wording(section.drafted):
                section.merged, section.confirmed = True, False
                self.sections.append(section)
        self.warnings, self.language = draft.warnings, rules.code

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
