"""The model card: what it learned from, how it did on held-out patients, and what it lacks."""

from foreread.language.taxonomy.findings import OTHER
from foreread.runtime.stored import Stored


class LabelFigures(Stored):
    """How many held-out cases have a label, how many were given it, and how many both."""

    cases: int
    stated: int
    hits: int


class SectionFigures(Stored):
    """A section's results on held-out cases. `right` is the share that `is_right` accepts."""

    cases: int
    abnormal: int
    right: float
    labels: dict[str, LabelFigures]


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
        lines = [
            "# foreread model",
            "Research software, not a certified medical device. Its drafts are unsigned, and a "
            "clinician must check each against the images.",
            "**This folder holds patient data:** blanked report text, thumbnails, image features "
            "and study ids. Keep it as you keep the archive.",
            f"Trained on {self.studies:,} studies of {self.patients:,} patients "
            f"({self.images:,} images), with the trunk `{trunk}`. The labels were mined from the "
            f"reports by {'a language model' if self.by_llm else 'rules'}. The figures below are "
            "cross-validated by patient; the same folds "
            "chose the thresholds, so they run slightly high.",
            *(
                f"The {name} router placed {share:.1%} of the labelled images correctly."
                for name, share in self.routers.items()
            ),
            *map(_text, self.notes),
        ]
        for name, figures in self.sections.items():
            lines += [
                f"## {_text(name) or 'Report'}",
                *_section(figures, self.unnamed.get(name, ())),
            ]
        return "\n\n".join(lines) + "\n"


def _section(figures: SectionFigures, unnamed: tuple[str, ...]) -> list[str]:
    table = ["| label | cases | precision | recall | F1 |", "| --- | --- | --- | --- | --- |"]
    for label, n in figures.labels.items():
        ratios = ((n.hits, n.stated), (n.hits, n.cases), (2 * n.hits, n.cases + n.stated))
        cells = (f"{part / whole:.2f}" if whole else "-" for part, whole in ratios)
        table.append(f"| {_text(label)} | {n.cases} | {' | '.join(cells)} |")
    missed = [label for label, n in figures.labels.items() if not n.hits and label != OTHER]
    return [
        f"{figures.cases:,} cases, {figures.abnormal:,} of them abnormal. In {figures.right:.1%} "
        "the model was right that all was normal, or stated a true finding.",
        "\n".join(table),
        "### What the model cannot name",
        f"Labels that it never found: {_text('; '.join(missed)) or 'none'}.",
        f"Wording too rare for a label: {_text('; '.join(unnamed)) or 'none that patients share'}.",
        "Nor can it name anything that the archive does not hold.",
    ]


def _text(words: str) -> str:
    return "".join(
        f"\\{character}" if character in "\\|<>[]*`" else character for character in words
    )
