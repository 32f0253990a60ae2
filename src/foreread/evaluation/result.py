"""An evaluation's scores, as text for a terminal and as JSON."""

import json
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from foreread.draft import Draft, headed
from foreread.evaluation.glossary import LEADING, TOPICS, described
from foreread.evaluation.intervals import Score, Scores, Share
from foreread.evaluation.questions import FindingScores
from foreread.model.card import FINDING_QUESTIONS, Figure

_WIDTH = 100  # of a terminal, in characters


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A model's scores on the test studies, beside those of three baselines.

    The baseline `template` is each section's most typical normal text, and has only the leading
    scores. `constant` is the archive's commonest report, and `nearest` is each section's most
    similar case. `gains` are the model's scores less each baseline's, on the same resampled
    patients. `groups` has the model's scores for each value of the column that was named.
    """

    studies: int
    model: Scores
    constant: Scores = field(default_factory=dict)
    nearest: Scores = field(default_factory=dict)
    gains: dict[str, Scores] = field(default_factory=dict)
    groups: dict[str, Scores] = field(default_factory=dict)
    drafts: tuple[Draft, ...] = ()
    html: str = ""
    template: Scores = field(default_factory=dict)
    findings: tuple[FindingScores, ...] = ()

    def to_json(self) -> str:
        values = {
            name: getattr(self, name) for name in self.__slots__ if name not in ("drafts", "html")
        }
        return json.dumps(values, ensure_ascii=False, default=asdict)

    def __str__(self) -> str:
        head = f"{self.studies:,} test studies. In brackets: the 95% interval."
        parts = (self._questions(), self._findings(), self._groups(), self._papers())
        return "\n\n".join([head, *filter(None, map("\n".join, parts))])

    def _questions(self) -> Iterator[str]:
        if not self.drafts:
            return
        rows = [
            [
                figure.name,
                _with_interval(figure, self.model.get(key)),
                how_many(self.model.get(key)),
                figure.show(self.template[key].value) if key in self.template else "-",
            ]
            for key, figure in LEADING.items()
        ]
        header, *lines = _table([["HOW GOOD ARE THE DRAFTS?", "drafts", "", "template"], *rows])
        yield header
        for line, figure in zip(lines, LEADING.values(), strict=True):
            yield from (line, f"    {figure.meaning}")
        yield from _note(
            "The template is each section's most typical normal text, or the clinic's own, left "
            "as it is. Where hardly any case is normal, it has the usual findings. A dash means "
            "that there was nothing to count."
        )

    def _findings(self) -> Iterator[str]:
        main = [finding for finding in self.findings if not finding.detail]
        if not main:
            return
        rows = [
            [
                headed(finding.section, finding.name),
                f"{finding.cases:,}",
                *(_with_interval(f, finding.scores.get(k)) for k, f in FINDING_QUESTIONS.items()),
            ]
            for finding in main
        ]
        names = [figure.name.lower() for figure in FINDING_QUESTIONS.values()]
        yield from _table([["EACH FINDING", "cases", *names], *rows])
        yield from (f"    {f.name}. {f.meaning}" for f in FINDING_QUESTIONS.values())
        if len(main) < len(self.findings):
            yield "Sides, places and other details are in --html and --json."

    def _groups(self) -> Iterator[str]:
        rows: list[list[str]] = []
        for group, scores in self.groups.items():
            rows += [[], [f"GROUP {group}"]]
            rows += [
                [figure.name, _with_interval(figure, scores[key]), how_many(scores[key])]
                for figures in (LEADING, *TOPICS.values())
                for key, figure in described(figures, scores)
            ]
        yield from _table(rows[1:])

    def _papers(self) -> Iterator[str]:
        baselines = {"constant report": self.constant, "nearest case": self.nearest}
        rows: list[list[str]] = []
        for topic, figures in TOPICS.items():
            own = list(described(figures, self.model))
            beside = {n: side for n, side in baselines.items() if any(k in side for k, _ in own)}
            rows += [[], [topic.upper(), "model", *beside]] if own else []
            rows += [
                [
                    figure.name,
                    str(self.model[key]),
                    *(figure.show(s[key].value) if key in s else "" for s in beside.values()),
                ]
                for key, figure in own
            ]
        yield from _table(rows[1:])
        if self.constant:
            yield from _note(
                "The constant report is the archive's commonest, and the nearest case is copied "
                "from the most similar images. Compare F1 at the best thresholds with published "
                "figures: a draft states only what is likely. --html explains every score."
            )


def how_many(score: Score | None) -> str:
    return f"{score.part:,} of {score.whole:,}" if isinstance(score, Share) else ""


def interval(figure: Figure, score: Score) -> str:
    return f"{figure.show(score.low).removesuffix('%')} to {figure.show(score.high)}"


def _with_interval(figure: Figure, score: Score | None) -> str:
    return f"{figure.show(score.value)} ({interval(figure, score)})" if score else "-"


def _note(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines in columns. The last cell of a row widens no column."""
    widths: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row[:-1]):
            widths[column] = max(widths.get(column, 0), _width(cell))
    return [
        "  ".join(
            cell + " " * (widths.get(column, 0) - _width(cell)) for column, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]


def _width(text: str) -> int:
    """A terminal gives a Chinese character two cells."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
