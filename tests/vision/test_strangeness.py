"""The rules for a study, in an archive whose images vary as widely as ultrasound's do."""

import numpy as np
import pytest

from foreread.vision.familiarity import calibrate, fit_familiarity
from foreread.vision.strangeness import Strangeness

ARCHIVE = Strangeness(
    alone=np.linspace(0, 2, 1001, dtype=np.float32),
    paired=np.linspace(0.4, 1.6, 1001, dtype=np.float32),
    other_site=1,
    patients=1000,
)


def kept(pairs, archive=ARCHIVE):
    """Of a study in which the two images of each pair show the same view."""
    views = np.repeat(np.eye(len(pairs), dtype=np.float32), [len(pair) for pair in pairs], 0)
    return archive.familiar(np.concatenate(pairs, dtype=np.float32), views).tolist()


def test_images_that_would_each_pass_are_refused_together():
    assert kept([[1.8]]) == [True]
    assert kept([[1.8, 1.8]]) == [False, False]


def test_one_strange_view_of_a_plain_study_is_kept_since_it_may_be_a_rare_finding():
    assert kept([[0.9, 2.1], [1, 1]]) == [True] * 4


@pytest.mark.parametrize("strangeness", [1.9, 9])
def test_a_pair_of_strangers_is_set_aside_and_the_rest_are_kept(strangeness):
    assert kept([[1, 1], [strangeness] * 2]) == [True, True, False, False]


def test_one_stray_photograph_costs_the_study_no_other_image():
    assert kept([[1.4, 1.4], [1.4, 1.4], [1.4, 1.4], [50]]) == [True] * 6 + [False]


def test_another_site_excuses_a_whole_study_and_not_a_part_of_one():
    uniform = ARCHIVE.model_copy(update={"other_site": 9})
    assert kept([[5, 5], [5, 5]], uniform) == [True] * 4
    assert kept([[1, 1], [5, 5]], uniform) == [True, True, False, False]
    assert kept([[10, 10]], uniform) == [False, False]


def test_limits_from_some_examples_are_near_those_from_all(model):
    random, owners = np.random.default_rng(0), np.arange(600) // 2
    width = model.state.familiarity.examples.shape[1]
    summaries = (random.normal(size=(600, 300)) @ random.normal(size=(300, width))).astype("f4")
    whole = fit_familiarity(summaries, list(map(str, range(600))), owners, owners, model.trunk)
    some = calibrate(whole, owners, owners, model.trunk, 200)
    assert len(some.strangeness.paired) == 200 and len(some.distances) == 600
    limits = [np.quantile(c.strangeness.paired, 0.98) for c in (whole.calibration, some)]
    assert limits[1] == pytest.approx(limits[0], rel=0.03)
