import numpy as np
import pytest
from making import altered

import foreread
from foreread.evaluation.confidence import Call, Calls, score_confidence, sweep
from foreread.evaluation.intervals import bootstrap
from foreread.evaluation.scoring import share


def test_calibration_error_and_the_confident_half_by_hand():
    calls = [
        Call(n, p, true) for n, (p, true) in enumerate([(0.9, 1), (0.9, 1), (0.6, 1), (0.6, 0)])
    ]
    scores = bootstrap(score_confidence(Calls(calls, calls[2:], {}), 4), np.arange(4))
    assert [score.value for score in scores.values()] == pytest.approx([0.1, 0.1, 0.25, 0])
    assert list(sweep(calls)) == [(2, 2), (4, 3)]


def test_a_paired_interval_cancels_what_both_sides_share():
    noise = np.random.default_rng(0).random(50)
    better, worse = ({"m": share([(value + gain, 1) for value in noise])} for gain in (0.01, 0))
    gain = bootstrap(better, np.arange(50), worse)["m"]
    assert (gain.low, gain.high) == pytest.approx((0.01, 0.01))


def test_the_page_has_groups_curves_and_the_worst_drafts_as_text(model, phantom, tmp_path):
    def change(row):
        report = row["report"].replace(
            "Heart: ", "Heart: A pericardial effusion. <script>x</script> "
        )
        return row | {"report": report, "Site": f"<b>{len(row['report']) % 2}"}

    scores = foreread.evaluate(model, altered(phantom, tmp_path, change), by="site")
    assert len(scores.groups) == 2
    for key in ("recall", "abnormal_called_normal", "uncertain"):
        assert sum(group[key].whole for group in scores.groups.values()) == scores.model[key].whole
    assert str(scores).count("Missed abnormalities") == 3
    assert all(
        part in scores.html
        for part in (
            "Are confident sections safer?",
            "average precision",
            "Missed: Heart: pericardial",
        )
    )
    assert "data:image/jpeg" in scores.html and "&lt;script&gt;" in scores.html
    assert "<script" not in scores.html and "<b>0" not in scores.html and "://" not in scores.html
    with pytest.raises(foreread.ForereadError, match="scanner"):
        foreread.evaluate(model, phantom, by="scanner")
