"""ORM-RAG's corpus decoupling: a language model corrects the keyword split into organs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, create_model

from foreread.language.layout.sections import Layout
from foreread.language.parse.sentences import sentences
from foreread.language.reports import Report
from foreread.language.rules.lexicon import Lexicon
from foreread.llm.client import Answer, Llm
from foreread.runtime.progress import Progress

_REFINE = (
    "Keyword rules gave each sentence of a report an organ. Answer with the organ that each "
    "sentence is really about, in the same order. Keep the rules' choice unless it is wrong."
)


def refine_split(
    llm: Llm, reports: Sequence[Report], layout: Layout, rules: Lexicon, progress: Progress
) -> list[Report]:
    """The model only moves sentences, and never where the authors' own headings placed them."""
    if len(layout.sections) < 2 or any(section.heading for section in layout.sections):
        return list(reports)
    organ: Any = Literal[tuple(section.name for section in layout.sections)]

    def refine(report: Report) -> Report:
        placed = [(n, s) for n, text in report.sections.items() for s in sentences(text, rules)]
        if not placed:
            return report
        exactly = Field(min_length=len(placed), max_length=len(placed))
        shape: Any = create_model("Organs", __base__=Answer, organs=(list[organ], exactly))
        answer: Any = llm.ask(_REFINE, [{"sentence": s, "organ": n} for n, s in placed], shape)
        if answer is None:
            return report
        moved: dict[str, list[str]] = {}
        for name, (_, sentence) in zip(answer.organs, placed, strict=True):
            moved.setdefault(name, []).append(sentence)
        return replace(report, sections={n: "\n".join(said).strip() for n, said in moved.items()})

    return list(progress(llm.each(refine, reports), "Sorting sentences by organ", len(reports)))
