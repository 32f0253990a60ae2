"""Open a model that was saved in format 1."""

import math
from collections import Counter
from typing import Any

import numpy as np

from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.section import USUAL_SHARE
from foreread.vision.heads.columns import LabelColumns
from foreread.writing.phrasebook.book import CaseText, collect_phrasebook

# Cases that a phrasebook is learned from, which bounds the time to open a large model.
_READ_CASES = 1500


def from_format_1(state: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Any]:
    """`model.json` in the present format. Its phrasebooks are learned from its cases' text.

    That format has no case's impression, and counts a study's images but not a section's.
    """
    if (writing := state["writing"]) is None:
        return state
    taxonomy = Taxonomy.model_validate(writing["taxonomy"])
    organs = Counter(
        case
        for name, section in writing["sections"].items()
        for case in section["cases"]
        if writing["coverage"][name]["organs"] is not None
    )

    def upgraded(name: str, old: dict[str, Any]) -> dict[str, Any]:
        lines = [line[0] for line in old["wording"]["lines"]]
        cases = old["wording"]["cases"]
        texts = [" ".join("".join(lines[n] + end for n, end in case).split()) for case in cases]
        labels = map(LabelColumns(old["labels"]).chosen, arrays[old["truth"]][:_READ_CASES])
        written = [CaseText(text, "", own) for text, own in zip(texts, labels, strict=False)]
        own_organ = writing["coverage"][name]["organs"] is not None
        images = [
            len(state["cases"][case][2]) / (organs[case] if own_organ else 1)
            for case in old["cases"]
        ]
        modalities = (
            1 if state["modality_router"] is None else len(state["modality_router"]["names"])
        )
        kept = ("labels", "cases", "truth", "fusion", "classifier", "corpus")
        return {key: old[key] for key in kept} | {
            "texts": texts,
            "impressions": [""] * len(texts),
            "own_template": "",
            "phrasebook": collect_phrasebook(written, "", taxonomy, name),
            "usual_images": math.ceil(np.quantile(images, USUAL_SHARE) / modalities),
            "abnormal_percentiles": old["decision"]["abnormal"],
            "best_f1": old["decision"]["thresholds"],
        }

    sections = {name: upgraded(name, old) for name, old in writing["sections"].items()}
    return state | {"writing": writing | {"taxonomy": taxonomy, "sections": sections}}
