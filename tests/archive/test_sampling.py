import numpy as np
import pytest
from making import scan

from foreread.archive.images.sampling import sampled_frames


def sampled(count, picture):
    return sampled_frames(count, lambda numbers: map(picture, numbers))


def test_a_short_loop_is_taken_whole():
    assert sampled(16, None) == list(range(16))


@pytest.mark.parametrize("count", [17, 100, 333, 5000])
def test_no_tenth_of_a_loop_falls_between_two_chosen_frames(count):
    chosen = sampled(count, lambda n: np.zeros((8, 8), np.uint8))
    assert len(set(chosen)) == 16
    assert np.diff([-1, *chosen, count]).max() - 1 < count / 10


@pytest.mark.parametrize("shown", [range(2, 400, 10), range(7, 400, 20)])
def test_frames_that_differ_are_chosen_wherever_they_lie(shown):
    assert set(sampled(400, lambda n: scan("abdomen", n in shown, n))) & set(shown)


def test_a_long_loop_is_not_decoded_whole():
    read = []
    sampled(5000, lambda n: read.append(n) or np.zeros((8, 8), np.uint8))
    assert 16 < len(read) < 150
