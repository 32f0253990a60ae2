import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from foreread.evaluation import text_metrics
from foreread.evaluation.intervals import bootstrap
from foreread.evaluation.scoring import counted, read_texts, score_accuracy, score_f1, share
from foreread.language.parse.tokens import tokens

ENGLISH = st.lists(st.sampled_from(["no", "left", "nodule", "is", "seen."]), max_size=14).map(
    " ".join
)
CHINESE = st.text("左叶可见结节，", max_size=20)


@given(
    st.lists(st.tuples(ENGLISH, ENGLISH), min_size=1, max_size=6)
    | st.lists(st.tuples(CHINESE, CHINESE), min_size=1, max_size=6)
)
def test_bleu_rouge_and_cider_equal_pycocoevalcap(pairs):
    drafts = [tokens(draft) for draft, _ in pairs]
    references = [tokens(f"{reference} end") for _, reference in pairs]
    got, wanted = (
        {n: [" ".join(words)] for n, words in enumerate(side)} for side in (drafts, references)
    )
    counts = np.sum(list(map(text_metrics.bleu_counts, drafts, references)), 0)
    assert text_metrics.bleu(counts) == pytest.approx(
        Bleu(4).compute_score(wanted, got, verbose=0)[0]
    )
    assert list(map(text_metrics.rouge_l, drafts, references)) == pytest.approx(
        Rouge().compute_score(wanted, got)[1]
    )
    assert text_metrics.cider(drafts, references) == pytest.approx(
        Cider().compute_score(wanted, got)[1]
    )


def test_meteor_matches_stems_and_penalises_fragments():
    assert text_metrics.meteor(["left", "nodules"], ["left", "nodule"]) == pytest.approx(
        1 - 0.5 / 8
    )
    assert text_metrics.meteor(["nodule", "left"], ["left", "nodule"]) == pytest.approx(0.5)


def test_fact_scores_by_hand(model):
    ill, well = "Heart: A pericardial effusion is seen.", "Heart: The heart is normal."
    references = [ill] * 4 + [well] * 4
    drafts = [ill, f"Heart: [check] {ill[7:]}", ill, well, well, well, ill, "Heart: [not assessed]"]
    writing = model.state.writing
    sides = [[r.labels for r in read_texts(texts, writing)] for texts in (drafts, references)]
    scores = bootstrap(score_f1(*sides, writing) | score_accuracy(*sides, writing), np.arange(8))
    values = {
        name: scores[name].value
        for name in ("micro_f1", "abnormal_accuracy/Heart", "normal_accuracy", "balanced_accuracy")
    }
    assert values == {
        "micro_f1": 0.75,
        "abnormal_accuracy/Heart": 0.75,
        "normal_accuracy": 0.5,
        "balanced_accuracy": 0.625,
    }


def test_none_or_all_of_a_few_patients_is_not_taken_as_certain():
    """Twenty studies, of which only those of five patients have anything to count."""
    metrics = {
        name: counted([(part, 1)] * 10 + [(0, 0)] * 10) for name, part in (("none", 0), ("all", 1))
    }
    none, every = bootstrap(metrics, np.arange(20) // 2).values()
    assert (none.part, none.whole, none.low, every.high) == (0, 10, 0, 1)
    assert (none.high, every.low) == pytest.approx((0.5218, 0.4782), abs=1e-4)


def test_intervals_widen_when_studies_share_patients():
    metric = {"m": share([(n < 50, 1) for n in range(100)])}
    apart, together = (
        bootstrap(metric, patients)["m"] for patients in (np.arange(100), np.arange(100) // 10)
    )
    assert apart.high - apart.low == pytest.approx(0.196, abs=0.03)
    assert together.high - together.low > 0.5
