import numpy as np
import pytest

from foreread.model.rivals import Combinations, are_rivals


def test_labels_are_rivals_only_if_chance_would_often_have_joined_them():
    first, second = np.arange(60) % 3 == 0, np.arange(60) % 3 == 1
    assert are_rivals(first, second)
    assert not are_rivals(first[:9], second[:9])
    assert not are_rivals(first, np.arange(60) % 2 == 0)


def both_sides(left, right, both):
    """The chance of both sides, in an archive with these counts, when each is at even odds."""
    rows = [[True, False]] * left + [[False, True]] * right + [[True, True]] * both
    ways = Combinations(np.array(rows))
    chances = ways.chances(np.array([0.5, 0.5], np.float32))
    assert chances.sum() == pytest.approx(1, abs=1e-4)
    assert chances @ ways.rows == pytest.approx([0.5, 0.5], abs=0.02)
    return chances[ways.rows.all(1)].sum()


def test_two_possible_sides_are_not_both_where_the_archive_seldom_has_both():
    assert both_sides(50, 50, 2) < 0.05
    assert both_sides(1, 1, 100) > 0.4
