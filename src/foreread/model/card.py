"""The model card, and the clinician's questions that it and `evaluate` both answer."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import Field

from foreread.language.taxonomy.findings import OTHER
from foreread.runtime.pages import page
from foreread.runtime.stored import Stored

# The part and the whole that a figure is the ratio of, by the figure's key.
Counts = dict[str, tuple[int, int]]

_FORMS = {"share": "{:.0%}", "saving": "{:z.0%}", "count": "{:.1f}", "score": "{:z.3f}"}


class Figure(NamedTuple):
    """What a figure is called in plain words, and what it means in one line.

    A "share" is so many cases of so many. A "saving" is a percentage too, and may be negative.
    """

    name: str
    meaning: str
    form: Literal["share", "saving", "count", "score"] = "share"
    lower_is_better: bool = False

    def show(self, value: float) -> str:
        """A share that is nearly none or nearly all gets a decimal, so as not to pass for it."""
        if self.form == "share" and (0 < value < 0.095 or 0.99 < value < 1):
            return f"{min(max(value, 0.001), 0.999):.1%}"
        return _FORMS[self.form].format(value)


QUESTIONS = {
    "precision": Figure(
        "Stated findings that are true",
        "Of the findings and details (such as a side) stated, those the report has too.",
    ),
    "recall": Figure(
        "True findings that are stated",
        "Of the findings and details in the reports, those that the draft states.",
    ),
    "recall_with_suggestions": Figure(
        "True findings stated or suggested",
        "The same, counting the suggestions that are listed beside the draft.",
    ),
    "wrong_side": Figure(
        "Wrong side",
        "Where draft and report both give a side, how often the draft has one the report lacks.",
        lower_is_better=True,
    ),
    "abnormal_called_normal": Figure(
        "Missed abnormalities",
        "Of the abnormal sections, those called normal with no [check] mark.",
        lower_is_better=True,
    ),
    "false_alarms": Figure(
        "False alarms",
        "Of the normal sections, those in which an abnormal finding is stated.",
        lower_is_better=True,
    ),
    "uncertain": Figure(
        "Marked uncertain",
        "Of all sections, those that are marked [check].",
        lower_is_better=True,
    ),
    "edits": Figure(
        "Edits left in a section",
        "Words (characters in Chinese) to add, delete or change to reach the report, on average.",
        "count",
        lower_is_better=True,
    ),
    "edits_saved": Figure(
        "Edits saved: normal template",
        "How many fewer edits the draft needs than the template. Below zero, it needs more.",
        "saving",
    ),
    "typing_saved": Figure(
        "Edits saved: most typical text",
        "The same against the archive's most typical text, even if that has a finding in it.",
        "saving",
    ),
}
FINDING_QUESTIONS = {
    "sensitivity": Figure("Sensitivity", "Where the report has it, how often the draft states it."),
    "specificity": Figure(
        "Specificity", "Where the report lacks it, how often the draft lacks it too."
    ),
    "precision": Figure(
        "True when stated", "Where the draft states it, how often the report has it."
    ),
}


class LabelFigures(Stored):
    """How many cases have a label, how many were given it, and how many both."""

    cases: int
    stated: int
    hits: int

    def counts(self, sections: int) -> Counts:
        """The answers to `FINDING_QUESTIONS`, where that many sections were judged."""
        without = sections - self.cases
        return {
            "sensitivity": (self.hits, self.cases),
            "specificity": (without - (self.stated - self.hits), without),
            "precision": (self.hits, self.stated),
        }


class SectionFigures(Stored):
    """A section's results on held-out cases. `right` is the share that `is_right` accepts.

    `drafts` and `template` are each one's answers to `QUESTIONS`. Format 1 has neither.
    """

    cases: int
    abnormal: int
    right: float
    labels: dict[str, LabelFigures]
    drafts: Counts = Field(default_factory=dict)
    template: Counts = Field(default_factory=dict)


class Card(Stored):
    """The model card: what a model learned from, and its figures on held-out patients.

    `routers` has each router's accuracy. `unnamed` is, for each section, blanked wording that
    became "other finding".
    """

    studies: int
    patients: int
    images: int
    by_llm: bool
    routers: dict[str, float]
    sections: dict[str, SectionFigures]
    unnamed: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]

    def markdown(self, trunk: str) -> str:
        return page(
            "foreread.model",
            "card.md",
            card=self,
            trunk=trunk,
            drafts=added(section.drafts for section in self.sections.values()),
            usual=added(section.template for section in self.sections.values()),
            questions=QUESTIONS,
            finding_questions=FINDING_QUESTIONS,
            other=OTHER,
            text=_text,
        )


def added(counts: Iterable[Counts]) -> Counts:
    total: Counts = {}
    for own in counts:
        for key, (part, whole) in own.items():
            parts, wholes = total.get(key, (0, 0))
            total[key] = parts + part, wholes + whole
    return total


def _text(words: str) -> str:
    return "".join(
        f"\\{character}" if character in "\\|<>[]*`" else character for character in words
    )
