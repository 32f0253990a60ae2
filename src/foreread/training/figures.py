"""Count how a section's drafts compare with its reports: held out in training, or in `evaluate`."""

import math
from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import compress

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from foreread.draft import SectionState
from foreread.evidence import EVEN_ODDS, Told
from foreread.language.labeller import Labeller
from foreread.language.parse.tokens import tokens
from foreread.language.taxonomy.findings import OTHER, Taxonomy
from foreread.model.card import Counts, LabelFigures, SectionFigures, added
from foreread.model.decider import Decider
from foreread.model.plan import Plan
from foreread.model.section import SectionModel, is_right
from foreread.study import Floats, Indices
from foreread.writing.composer.composer import Composer
from foreread.writing.verifier import Verifier

# Texts that are compared with each other to find the most typical. The time grows as its square.
_COMPARED = 300
# Held-out cases of a section that are put into words, to count their edits. It bounds the time.
_COMPOSED = 200


class SectionScorer:
    """Counts, for one section of one study, what the card's `QUESTIONS` are answered from.

    `template` is what a clinician starts from without a draft: the clinic's own normal text or,
    if it gave none, the archive's most typical normal one. Where most cases are abnormal, a text
    with the commonest finding in it is harder to beat, so edits are counted against that too.
    A section that had too few cases for a `model` has neither.
    """

    def __init__(self, name: str, model: SectionModel | None, taxonomy: Taxonomy) -> None:
        self.template, typical = _starting_texts(model) if model else ("", "")
        self._starts = {"edits_saved": tokens(self.template), "typing_saved": tokens(typical)}
        self._template_labels = Labeller(taxonomy, name).labels(self.template) - {OTHER}
        self._abnormal = taxonomy.abnormal(name)
        self._sides = {
            finding.label(side): (finding.name, side)
            for finding in taxonomy.of(name)
            for side in taxonomy.rules.sides
        }

    def findings(self, stated: Set[str], true: Set[str] | None) -> Counts:
        """`true` is None if the report has no such section, and then all that is stated is false.

        A finding too rare to name counts as one that is true and never stated.
        """
        normal = true is not None and self._abnormal.isdisjoint(true)
        stated, true = stated - {OTHER}, true or set()
        return {
            "precision": (len(stated & true), len(stated)),
            "recall": (len(stated & true), len(true)),
            "wrong_side": self._wrong_side(stated, true),
            "false_alarms": (int(normal and not self._abnormal.isdisjoint(stated)), int(normal)),
        }

    def marks(self, state: SectionState, true: Set[str]) -> Counts:
        abnormal = not self._abnormal.isdisjoint(true)
        return {
            "abnormal_called_normal": (int(abnormal and state == "normal"), int(abnormal)),
            "uncertain": (int(state == "uncertain"), 1),
        }

    def typing(self, text: str, report: str) -> Counts:
        """A clinician would not have begun a section that the report lacks, so it saves nothing."""
        words = tokens(report)
        edits = Levenshtein.distance(tokens(text), words)
        counts = {"edits": (edits, int(bool(report)))}
        for key, start in self._starts.items():
            usual = Levenshtein.distance(start, words) if report else 0
            counts[key] = usual - edits, usual
        return counts

    def template_findings(self, true: Set[str]) -> Counts:
        """The `findings` and `marks` of the template, left as it is."""
        normal = self._abnormal.isdisjoint(self._template_labels)
        marks = self.marks("normal" if normal else "abnormal", true)
        return self.findings(self._template_labels, true) | marks

    def template_typing(self, report: str) -> Counts:
        return self.typing(self.template if report else "", report)

    def _wrong_side(self, stated: Set[str], true: Set[str]) -> tuple[int, int]:
        """A side is held to the report's for that finding or, if it gives none, for any other."""
        reported = defaultdict(set)
        for finding, side in (self._sides[label] for label in true & self._sides.keys()):
            reported[finding].add(side)
        anywhere = set[str]().union(*reported.values())
        given = [self._sides[label] for label in stated & self._sides.keys()]
        if not (given and anywhere):
            return 0, 0
        return int(any(side not in reported.get(name, anywhere) for name, side in given)), 1


def _starting_texts(model: SectionModel) -> tuple[str, str]:
    """The template, and the most typical text of all.

    Where hardly any case is normal they are the same, since those few are not the usual wording.
    """
    texts = _sample(model.texts) or [""]
    normal = _sample(list(compress(model.texts, ~model.columns.abnormal(model.truth))))
    typical = _nearest(normal + texts, texts)
    usual = _nearest(normal, texts) if normal and model.phrasebook.styles[0].has_normal else typical
    return model.own_template or usual, typical


def _nearest(candidates: Sequence[str], texts: Sequence[str]) -> str:
    """The candidate that is fewest edits from all the texts."""
    distinct = list(dict.fromkeys(candidates))
    words = (list(map(tokens, own)) for own in (distinct, texts))
    return distinct[int(np.argmin(cdist(*words, scorer=Levenshtein.distance).sum(1)))]


def _sample(texts: Sequence[str]) -> list[str]:
    written = [text for text in texts if text]
    return written[:: len(written) // _COMPARED + 1]


def held_out_figures(
    name: str,
    model: SectionModel,
    judged: Indices,
    probabilities: Floats,
    taxonomy: Taxonomy,
    plan: Plan,
) -> SectionFigures:
    """`probabilities` are those of the `judged` cases, from heads that never saw their patients."""
    columns, truth = model.columns, model.truth[judged]
    decider, scorer = Decider(taxonomy, name, model.truth), SectionScorer(name, model, taxonomy)
    verdicts = [
        decider.verdict(columns.by_label(row), float(columns.abnormal(row)), Told())
        for row in probabilities
    ]
    true = list(map(columns.chosen, truth))
    drafts = [
        scorer.findings(verdict.stated, labels)
        | scorer.marks(_state(verdict.abnormal, model, plan), labels)
        for verdict, labels in zip(verdicts, true, strict=True)
    ]
    composer = Composer(model.phrasebook, 0, model.cases, taxonomy, name, Verifier(taxonomy, name))
    template, step = list(map(scorer.template_findings, true)), math.ceil(len(judged) / _COMPOSED)
    for verdict, case in zip(verdicts[::step], judged[::step], strict=True):
        text = " ".join(statement.text for statement in composer.join(composer.pieces(verdict)))
        # It stands for the cases passed over, so that sections of any size add up fairly.
        report = model.texts[case]
        drafts += [scorer.typing(text, report)] * step
        template += [scorer.template_typing(report)] * step
    stated = np.array([columns.row(False, verdict.stated) for verdict in verdicts])
    diseases = set(taxonomy.diseases(name))
    right = [
        is_right(verdict.stated & diseases, labels, abnormal)
        for verdict, labels, abnormal in zip(verdicts, true, columns.abnormal(truth), strict=True)
    ]
    return SectionFigures(
        cases=len(judged),
        abnormal=int(columns.abnormal(truth).sum()),
        right=float(np.mean(right)),
        labels={
            label: LabelFigures(
                cases=int(has.sum()), stated=int(said.sum()), hits=int((has & said).sum())
            )
            for label, has, said in zip(
                model.labels, columns.labelled(truth).T, columns.labelled(stated).T, strict=True
            )
        },
        drafts=added(drafts),
        template=added(template),
    )


def _state(abnormal: float, model: SectionModel, plan: Plan) -> SectionState:
    """By the probability alone. A draft has more doubts: of its images and its similar cases."""
    if model.has_too_few_cases(plan) or model.is_borderline(abnormal, plan):
        return "uncertain"
    return "abnormal" if abnormal >= EVEN_ODDS else "normal"
