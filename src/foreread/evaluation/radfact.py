"""RadFact's logical scores (Bannur et al. 2024): a language model judges entailment both ways."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StringConstraints, create_model

from foreread.errors import LlmError
from foreread.evaluation.scoring import Metric, ratio, share
from foreread.evaluation.text_metrics import Table
from foreread.llm.client import Answer, Llm
from foreread.runtime.progress import Progress

_SPLIT = (
    "Rewrite this report as a list of phrases in its own language. Each describes one finding, "
    "present or absent, with its side, place and severity, and can be read alone. Add nothing."
)
_JUDGE = (
    "Decide whether the reference phrases logically entail the hypothesis: whether it must be "
    "true if they are. Quote the phrases that are evidence. What the reference does not mention "
    "is not entailed, even if the hypothesis only calls it normal."
)


_Status: Any = Literal["entailment", "not_entailment"]


class _Phrases(Answer):
    phrases: list[Annotated[str, StringConstraints(max_length=200)]] = Field(max_length=60)


def radfact(
    llm: Llm, drafts: Sequence[str], references: Sequence[str], progress: Progress
) -> dict[str, Metric]:
    """Both texts must be blanked. A study that the judge fails on is left out, and counted."""
    judged = llm.each(lambda pair: _study(llm, *pair), zip(drafts, references, strict=True))
    rows = list(progress(judged, "Judging entailment", len(drafts)))
    if not any(rows):
        raise LlmError(f"{llm.where} gave no usable judgement for any study.")
    counts = np.array([row or (0, 0, 0, 0) for row in rows], np.float64)
    return {
        "radfact_precision": Metric(counts, lambda total: ratio(total[0], total[1])),
        "radfact_recall": Metric(counts, lambda total: ratio(total[2], total[3])),
        "radfact_f1": Metric(counts, _f1),
        "radfact_judged": share([(row is not None, 1) for row in rows]),
    }


def _f1(total: Table) -> float:
    """The harmonic mean of the two corpus means."""
    precision, recall = ratio(total[0], total[1]), ratio(total[2], total[3])
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _study(llm: Llm, draft: str, reference: str) -> tuple[float, ...] | None:
    """Precision and recall, each with 1 where it is defined and 0 where its side is empty."""
    written, true = _phrases(llm, draft), _phrases(llm, reference)
    if written is None or true is None:
        return None
    row: list[float] = []
    for hypotheses, premises in ((written, true), (true, written)):
        verdicts = [_entails(llm, premises, hypothesis) for hypothesis in hypotheses]
        if None in verdicts:
            return None
        row += [verdicts.count(True) / len(verdicts), 1] if verdicts else [0, 0]
    return tuple(row)


def _phrases(llm: Llm, text: str) -> list[str] | None:
    if not any(character.isalpha() for character in text):
        return []
    answer = llm.ask(_SPLIT, {"report": text}, _Phrases)
    return [phrase for phrase in answer.phrases if phrase.strip()] if answer else None


def _entails(llm: Llm, premises: list[str], hypothesis: str) -> bool | None:
    if not premises:
        return False
    premise: Any = Literal[tuple(dict.fromkeys(premises))]
    shape: Any = create_model(
        "Verdict",
        __base__=Answer,
        evidence=(list[premise], Field(max_length=len(premises))),
        status=(_Status, ...),
    )
    answer: Any = llm.ask(_JUDGE, {"reference": premises, "hypothesis": hypothesis}, shape)
    return None if answer is None else bool(answer.status == "entailment")
