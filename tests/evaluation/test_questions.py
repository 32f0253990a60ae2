"""A clinician's questions, as `evaluate` and the model card answer them."""

import json
from dataclasses import replace

import numpy as np
import pytest

import foreread
from foreread.draft import Draft, DraftSection, StatedFinding, Suggestion
from foreread.evaluation.glossary import LEADING, TOPICS, described
from foreread.evaluation.intervals import bootstrap
from foreread.evaluation.questions import Questions
from foreread.evaluation.scoring import best_f1_labels, read_texts
from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy
from foreread.model.card import QUESTIONS, LabelFigures, SectionFigures
from foreread.training.figures import SectionScorer, held_out_figures

EFFUSION = "pericardial effusion"
ILL, WELL = "A pericardial effusion is seen.", "The heart is normal."


def heart(model, texts, abnormal, **changes):
    """The phantom's heart section, as if it had been trained on these cases."""
    section = model.writing.sections["Heart"]
    truth = np.array([section.columns.row(ill, [EFFUSION] * ill) for ill in abnormal], bool)
    return section.model_copy(update={"texts": tuple(texts), "truth": truth, **changes})


@pytest.fixture
def writing(model):
    sections = model.writing.sections | {"Heart": heart(model, [WELL, WELL, ILL], [0, 0, 1])}
    return model.writing.model_copy(update={"sections": sections})


def counts(metrics):
    return {key: tuple(metric.counts.sum(0)) for key, metric in metrics.items()}


@pytest.fixture
def studies(writing):
    """Three abnormal hearts and three normal ones, and a study whose report has no heart."""

    def draft(text, state, *suggested):
        suggestions = tuple(Suggestion(name, 0.3, name) for name in suggested)
        section = DraftSection("Heart", state, name="Heart", text=text, suggestions=suggestions)
        return Draft("", "drafted", sections=(section,))

    pairs = [
        (ILL, draft(ILL, "abnormal")),
        (ILL, draft(f"[check] {WELL}", "uncertain", EFFUSION)),
        (ILL, draft(WELL, "normal")),
        (WELL, draft(WELL, "normal")),
        (WELL, draft(ILL, "abnormal")),
        (WELL, Draft("", "refused")),
        ("", draft(ILL, "abnormal")),
    ]
    drafts = [own for _, own in pairs]
    reports = read_texts([text and f"Heart: {text}" for text, _ in pairs], writing)
    return Questions(reports, writing), drafts, read_texts([d.text for d in drafts], writing)


def test_the_questions_by_hand(studies):
    """The two sentences are 4 edits apart, the normal one has 4 words, and the other 5."""
    questions, drafts, written = studies
    assert counts(questions.of_texts(written) | questions.of_drafts(drafts, written)) == {
        "precision": (1, 3),
        "recall": (1, 3),
        "recall_with_suggestions": (2, 3),
        "wrong_side": (0, 0),
        "abnormal_called_normal": (1, 3),
        "false_alarms": (1, 3),
        "uncertain": (1, 5),
        "edits": (0 + 4 + 4 + 0 + 4 + 4 + 5, 6),
        "edits_saved": (12 - 21, 12),
        "typing_saved": (12 - 21, 12),
    }


def test_the_template_misses_everything_and_saves_nothing(studies):
    scores = bootstrap(studies[0].of_template(), np.arange(7))
    assert {key: score.value for key, score in scores.items()} == {
        "recall": 0,
        "recall_with_suggestions": 0,
        "abnormal_called_normal": 1,
        "false_alarms": 0,
        "uncertain": 0,
        "edits": 2,
        "edits_saved": 0,
        "typing_saved": 0,
    }


def test_a_findings_sensitivity_and_specificity_by_hand(studies):
    questions, _, written = studies
    [finding] = questions.by_finding(written, np.arange(7))
    assert (finding.section, finding.name, finding.cases) == ("Heart", EFFUSION, 3)
    assert {key: (score.part, score.whole) for key, score in finding.scores.items()} == {
        "sensitivity": (1, 3),
        "specificity": (2, 4),
        "precision": (1, 3),
    }


@pytest.fixture
def sided():
    findings = [Finding(name=n, terms=(n,), qualifiers=("left", "right")) for n in ("cyst", "mass")]
    return SectionScorer("", None, Taxonomy(language="en", findings=tuple(findings)))


@pytest.mark.parametrize(
    ("stated", "true", "expected"),
    [
        ({"cyst, left"}, {"cyst, left", "cyst, right"}, (0, 1)),
        ({"cyst, left", "cyst, right"}, {"cyst, left"}, (1, 1)),
        ({"cyst, left"}, {"cyst, right", "mass, left"}, (1, 1)),
        ({"cyst, left"}, {"mass, left"}, (0, 1)),
        ({"cyst, left"}, {"mass, right"}, (1, 1)),
        ({"cyst, left"}, {"cyst"}, (0, 0)),
        ({"cyst"}, {"cyst, left"}, (0, 0)),
    ],
)
def test_a_side_is_wrong_only_where_the_report_gives_another(sided, stated, true, expected):
    assert sided.findings(stated, true)["wrong_side"] == expected


def test_a_finding_too_rare_to_name_is_never_found(sided):
    answers = sided.findings({"cyst", OTHER}, {"cyst", OTHER})
    assert (answers["precision"], answers["recall"]) == ((1, 1), (1, 2))


def test_where_most_cases_are_abnormal_the_typical_text_is_not_the_template(model):
    def scorer(*cases, **changes):
        return SectionScorer("Heart", heart(model, *cases, **changes), model.writing.taxonomy)

    mostly_ill = [ILL, ILL, WELL], [1, 1, 0]
    assert scorer(*mostly_ill).template == WELL
    assert scorer(*mostly_ill).typing("A pericardial effusion.", ILL) == {
        "edits": (2, 1),
        "edits_saved": (2, 4),
        "typing_saved": (-2, 0),
    }
    assert scorer(*mostly_ill, own_template="Normal heart.").template == "Normal heart."
    book = model.writing.sections["Heart"].phrasebook
    styles = (book.styles[0].model_copy(update={"has_normal": False}),)
    hardly_any_normal = book.model_copy(update={"styles": styles})
    assert scorer(*mostly_ill, phrasebook=hardly_any_normal).template == ILL
    assert scorer([ILL], [1]).template_findings({EFFUSION})["precision"] == (1, 1)


def test_the_best_f1_takes_each_labels_own_threshold(model, writing):
    best = np.full(len(writing.sections["Heart"].labels) + 1, 0.9, np.float32)
    best[writing.sections["Heart"].columns.of(EFFUSION)] = 0.25
    writing.sections["Heart"] = heart(model, [], [], best_f1=best)
    section = DraftSection(
        "Heart",
        "uncertain",
        name="Heart",
        images=("a.png",),
        findings=(StatedFinding(OTHER, 0.6),),
        unstated=(StatedFinding(EFFUSION, 0.3),),
    )
    draft = Draft("", "drafted", sections=(section, replace(section, name="Impression", images=())))
    assert best_f1_labels(draft, writing, calibrated=True) == {"Heart": {EFFUSION}}
    assert best_f1_labels(draft, writing, calibrated=False) == {"Heart": {OTHER}}


def test_the_cards_held_out_answers_by_hand(model):
    """With so few abnormal cases, a section is normal under 10% and abnormal from 75%."""
    section = model.writing.sections["Heart"]
    section = section.model_copy(update={"abnormal_percentiles": np.ones(101, np.float32)})
    ill = section.columns.abnormal(section.truth)
    judged = np.concatenate([np.flatnonzero(ill)[:3], np.flatnonzero(~ill)[:3]])
    probabilities = np.outer(
        [0.9, 0.3, 0.05, 0.6, 0.05, 0.05], section.columns.row(True, [EFFUSION])
    )
    figures = held_out_figures(
        "Heart", section, judged, probabilities, model.writing.taxonomy, model.state.plan
    )
    keys = "precision", "recall", "abnormal_called_normal", "false_alarms", "uncertain"
    assert [figures.drafts[key] for key in keys] == [(1, 2), (1, 3), (1, 3), (1, 3), (2, 6)]
    assert figures.template["abnormal_called_normal"] == (3, 3)
    assert figures.drafts["edits_saved"] == (
        figures.template["edits"][0] - figures.drafts["edits"][0],
        figures.template["edits"][0],
    )


def test_the_card_adds_up_its_sections_and_leads_with_the_questions(model):
    def section(precision):
        labels = {
            "a|b": LabelFigures(cases=10, stated=8, hits=6),
            "rare": LabelFigures(cases=5, stated=0, hits=0),
            OTHER: LabelFigures(cases=2, stated=0, hits=0),
        }
        drafts = {"precision": precision, "wrong_side": (0, 0), "edits_saved": (-1, 4)}
        return SectionFigures(cases=50, abnormal=12, right=0.5, labels=labels, drafts=drafts)

    sections = {"Head": section((1, 2)), "Heart": section((8, 8))}
    card = model.state.card.model_copy(update={"sections": sections}).markdown("trunk")
    assert "| Stated findings that are true | **90% (9 of 10)** |" in card.split("Trained on")[0]
    assert "| Wrong side | **-** |" in card and "| **-25%** |" in card
    assert r"| a\|b | 10 | 60% (6 of 10) | 95% (38 of 40) | 75% (6 of 8) |" in card
    assert "rare (5 cases)." in card


def test_a_share_that_is_nearly_none_or_all_is_not_rounded_to_it():
    shown = map(QUESTIONS["precision"].show, (0, 0.0001, 0.034, 0.5, 0.9999, 1))
    assert list(shown) == ["0%", "0.1%", "3.4%", "50%", "99.9%", "100%"]


def test_every_output_leads_with_the_questions_and_names_every_score(model, phantom):
    scores = foreread.evaluate(model, phantom)
    figures = LEADING | {key: f for topic in TOPICS.values() for key, f in topic.items()}
    named = dict(described(figures, scores.model))
    assert named.keys() == scores.model.keys()
    for output in (str(scores), scores.html):
        assert all(figure.name in output for figure in named.values())
        order = ("Stated findings that are true", "Sensitivity", "best thresholds", "BLEU")
        assert sorted(order, key=output.index) == list(order)
    values = json.loads(scores.to_json())
    assert next(iter(values["model"])) == "precision"
    assert values["template"]["abnormal_called_normal"]["value"] == 1
    assert values["gains"]["template"]["recall"]["value"] == scores.model["recall"].value > 0
    assert {"sensitivity", "specificity"} <= values["findings"][0]["scores"].keys()
