import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreread.retrieval.gate import RetrievalGate, is_routed, rank_confidence


def ranks(pattern):
    return np.array([mark == "+" for mark in pattern])


@pytest.mark.parametrize(
    ("pattern", "printed", "default"),
    [
        ("++++++++++", 0.99995, 0.99995),
        ("+++++-----", 0.54612, 0.54612),
        ("+-+-+-+-+-", 0.00108, 0),
        ("+---------", 0.4996, 0),
    ],
)
def test_the_papers_values_and_the_closed_hole(pattern, printed, default):
    assert rank_confidence(ranks(pattern), RetrievalGate(form="printed")) == pytest.approx(
        printed, abs=5e-5
    )
    assert rank_confidence(ranks(pattern), RetrievalGate()) == pytest.approx(default, abs=5e-5)


@given(st.lists(st.booleans(), min_size=1, max_size=10))
def test_a_routed_hit_is_backed_by_most_of_its_neighbours_weight(labels):
    weights = np.exp(-0.2 * np.arange(1, len(labels)))
    if is_routed(rank_confidence(np.array(labels), RetrievalGate()), RetrievalGate()):
        assert weights @ (np.array(labels[1:]) == labels[0]) > weights.sum() / 2
