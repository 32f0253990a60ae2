"""Each score's plain name and meaning, in the order in which scores are shown."""

from collections.abc import Iterable, Iterator

from foreread.model.card import QUESTIONS, Figure

LEADING = QUESTIONS | {
    "drafted": Figure("Studies drafted", "Of the test studies, those not refused or unreadable.")
}


def _score(name: str, meaning: str, lower_is_better: bool = False) -> Figure:
    return Figure(name, meaning, "score", lower_is_better)


_FINDINGS = {
    "macro_f1": _score(
        "Macro-F1 of the text",
        "Each finding's balance of false and omitted statements, averaged; 1 is perfect.",
    ),
    "micro_f1": _score(
        "Micro-F1 of the text", "The same over all findings at once, so common ones weigh more."
    ),
    "best_macro_f1": _score(
        "Macro-F1, best thresholds",
        "If the classifier guessed as freely as suits F1. Compare this with published figures.",
    ),
    "best_micro_f1": _score(
        "Micro-F1, best thresholds", "The same guesses, over all findings at once."
    ),
    "abnormal_accuracy": _score(
        "Abnormal accuracy", "Of the abnormal sections, those in which a true finding is stated."
    ),
    "normal_accuracy": _score(
        "Normal accuracy", "Of the normal sections, those described with no finding."
    ),
    "balanced_accuracy": _score("Balanced accuracy", "The mean of abnormal and normal accuracy."),
    "radfact_precision": _score(
        "RadFact precision", "Phrases of the draft that a language model finds in the report."
    ),
    "radfact_recall": _score(
        "RadFact recall", "Phrases of the report that a language model finds in the draft."
    ),
    "radfact_f1": _score("RadFact F1", "The balance of RadFact precision and recall."),
    "radfact_judged": _score("Studies judged", "Studies that the language model could judge."),
}
_WORDING = {
    "bleu1": _score("BLEU-1", "Words of the draft that the report has too; short drafts lose."),
    **{
        f"bleu{order}": _score(f"BLEU-{order}", f"The same for runs of up to {order} words.")
        for order in (2, 3, 4)
    },
    "rouge_l": _score("ROUGE-L", "How much of the two texts has the same words in the same order."),
    "meteor": _score("METEOR", "Shared words and word stems, less a penalty for another order."),
    "cider": _score("CIDEr", "Shared runs of words, where rare ones count most; from 0 to 10."),
}
_STAGES = {
    "r@1": _score(
        "Nearest case agrees", "Sections whose most similar archive case has the same findings."
    ),
    "r@5": _score("One of five agrees", "The same for any of the five most similar cases."),
    "router_accuracy": _score("Organ recognised", "Labelled images given their right organ."),
    "modality_accuracy": _score(
        "Modality recognised", "Labelled images given their right modality."
    ),
}
_CONFIDENCE = {
    "section_ece": _score(
        "Section confidence gap",
        "How far a section's confidence is from how often it is right, on average; 0 is best.",
        True,
    ),
    "finding_ece": _score(
        "Finding probability gap", "The same for the probabilities of stated findings.", True
    ),
    "section_error": _score(
        "Sections wrong",
        "Sections that state a false finding, or none though abnormal, marked [check] or not.",
        True,
    ),
    "confident_half_error": _score(
        "Wrong in the surer half", "The same among the more confident half of the sections.", True
    ),
}
# The scores that follow the leading ones, by topic.
TOPICS = {
    "Findings, as the papers score them": _FINDINGS,
    "Likeness of wording": _WORDING,
    "Similar cases and image sorting": _STAGES,
    "Confidence": _CONFIDENCE,
}


def described(figures: dict[str, Figure], keys: Iterable[str]) -> Iterator[tuple[str, Figure]]:
    """Those of the `keys` that are among the `figures`. "KEY/SECTION" is one section's score."""
    parted = [key.partition("/") for key in keys]
    for name, figure in figures.items():
        for base, slash, section in parted:
            if base == name:
                own = figure._replace(name=f"{figure.name}: {section}") if slash else figure
                yield base + slash + section, own
