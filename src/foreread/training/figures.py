"""What a section's drafts would have stated of its held-out cases."""

import numpy as np

from foreread.evidence import Told
from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.card import LabelFigures, SectionFigures
from foreread.model.decider import Decider
from foreread.model.section import SectionModel, is_right
from foreread.study import Floats, Indices


def held_out_figures(
    name: str, model: SectionModel, judged: Indices, probabilities: Floats, taxonomy: Taxonomy
) -> SectionFigures:
    """`probabilities` are those of the `judged` cases, from heads that never saw their patients."""
    columns, decider, truth = (
        model.columns,
        Decider(taxonomy, name, model.truth),
        model.truth[judged],
    )
    verdicts = [
        decider.verdict(columns.by_label(row), float(columns.abnormal(row)), Told())
        for row in probabilities
    ]
    stated = np.array([columns.row(False, verdict.stated) for verdict in verdicts])
    diseases = set(taxonomy.diseases(name))
    right = [
        is_right(verdict.stated & diseases, columns.chosen(has), columns.abnormal(has))
        for verdict, has in zip(verdicts, truth, strict=True)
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
    )
