"""The card, plan and taxonomy as format 1 wrote them, to tell whether a user has edited them.

That format's manifest has no checksums of these files, so they are made again from model.json. The
wording here is that release's, and must not follow later changes.
"""

import hashlib
import os
from typing import Any

from foreread.runtime.settings import yaml_text

_PLAN_GUIDE = "Edit a copy, and pass it to `foreread train --plan`."
_TAXONOMY_GUIDE = """\
Correct this file and pass it to `foreread train --taxonomy`.
  name        what drafts call the finding
  terms       wordings that state it; to merge two findings, move one's terms to the other
  site        the organ that it must be said of, or null for any
  needs_site  false if the terms also mean this finding where no organ is named
  feature_of  the findings that it may describe; none for a disease in its own right
  variant     true for a normal variant: stated on evidence, but the section stays normal
  qualifiers  sides, places, grades and counts that get labels of their own
Wording under normal_wording is no finding. Whatever is listed nowhere is an "other finding"."""
_ESCAPES = str.maketrans({character: f"\\{character}" for character in "\\|<>[]*`"})


def format1_checksums(state: dict[str, Any]) -> dict[str, str]:
    """By file name. `state` is the parsed model.json."""
    texts = {"plan.yaml": yaml_text(state["plan"], _PLAN_GUIDE)}
    if state["writing"]:
        texts["taxonomy.yaml"] = yaml_text(state["writing"]["taxonomy"], _TAXONOMY_GUIDE)
    texts = {name: text.replace("\n", os.linesep) for name, text in texts.items()}
    texts["card.md"] = _card(state["card"], state["plan"]["trunk"])
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}


def _card(card: dict[str, Any], trunk: str) -> str:
    lines = [
        "# foreread model",
        "Research software, not a certified medical device. Its drafts are unsigned, and a "
        "clinician must check each against the images.",
        "**This folder holds patient data:** blanked report text, thumbnails, image features "
        "and study ids. Keep it as you keep the archive.",
        f"Trained on {card['studies']:,} studies of {card['patients']:,} patients "
        f"({card['images']:,} images), with the trunk `{trunk}`. The labels were mined from the "
        f"reports by {'a language model' if card['by_llm'] else 'rules'}. The figures below are "
        "cross-validated by patient; the same folds chose the thresholds, so they run slightly "
        "high.",
        *(
            f"The {name} router placed {share:.1%} of the labelled images correctly."
            for name, share in card["routers"].items()
        ),
        *(note.translate(_ESCAPES) for note in card["notes"]),
    ]
    for name, figures in card["sections"].items():
        lines.append(f"## {name.translate(_ESCAPES) or 'Report'}")
        lines += _section(figures, "; ".join(card["unnamed"].get(name, ())))
    return "\n\n".join(lines) + "\n"


def _section(figures: dict[str, Any], unnamed: str) -> list[str]:
    table = ["| label | cases | precision | recall | F1 |", "| --- | --- | --- | --- | --- |"]
    missed = []
    for label, counts in figures["labels"].items():
        cases, stated, hits = counts["cases"], counts["stated"], counts["hits"]
        ratios = ((hits, stated), (hits, cases), (2 * hits, cases + stated))
        cells = (f"{part / whole:.2f}" if whole else "-" for part, whole in ratios)
        table.append(f"| {label.translate(_ESCAPES)} | {cases} | {' | '.join(cells)} |")
        if not hits and label != "other finding":
            missed.append(label)
    return [
        f"{figures['cases']:,} cases, {figures['abnormal']:,} of them abnormal. In "
        f"{figures['right']:.1%} the model was right that all was normal, or stated a true "
        "finding.",
        "\n".join(table),
        "### What the model cannot name",
        f"Labels that it never found: {'; '.join(missed).translate(_ESCAPES) or 'none'}.",
        "Wording too rare for a label: "
        f"{unnamed.translate(_ESCAPES) or 'none that patients share'}.",
        "Nor can it name anything that the archive does not hold.",
    ]
