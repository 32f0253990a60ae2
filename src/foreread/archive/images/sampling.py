"""Choose the frames of a loop to look at, so that a finding in a tenth of them is seen."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from foreread.study import Pixels

# Reads the frames with these numbers, which are in order.
FrameReader = Callable[[Sequence[int]], Iterable[Pixels]]

# Each costs a pass of the trunk.
_MOST_FRAMES = 16
# Spread evenly, so that no run of a tenth of the loop can fall between two.
_EVEN_FRAMES = 10
# The most that are decoded to choose from. The chance that all miss a given tenth is 1 in 700,000.
_CANDIDATES = 128
# Frames are compared at this size, where speckle averages out and a lesion still shows.
_SIDE = 16


def sampled_frames(count: int, read: FrameReader) -> list[int]:
    """An even spread of a loop's `count` frames, and then those that it explains least.

    A frame is explained by any blend of the chosen ones. So a change of gain or a slight movement
    is no reason to choose one, and something that none of them shows is.
    """
    if count <= _MOST_FRAMES:
        return list(range(count))
    even = [(2 * n + 1) * count // (2 * _EVEN_FRAMES) for n in range(_EVEN_FRAMES)]
    numbers = sorted({*even, *_candidates(count)})
    unexplained = np.stack([_sketch(pixels) for pixels in read(numbers)])
    chosen: list[int] = []
    for turn in range(_MOST_FRAMES):
        sizes = np.linalg.norm(unexplained, axis=1)
        sizes[chosen] = -1
        row = numbers.index(even[turn]) if turn < len(even) else int(sizes.argmax())
        chosen.append(row)
        if sizes[row] >= 1:  # less than one grey level is rounding
            direction = unexplained[row] / sizes[row]
            unexplained -= np.outer(unexplained @ direction, direction)
    return sorted(numbers[row] for row in chosen)


def _candidates(count: int) -> list[int]:
    """One from each stretch, at a seeded random place: a fixed step could miss every heartbeat."""
    stretches, random = min(count, _CANDIDATES), np.random.default_rng(0)
    edges = [n * count // stretches for n in range(stretches + 1)]
    return [int(random.integers(start, end)) for start, end in pairwise(edges)]


def _sketch(pixels: Pixels) -> np.ndarray:
    small = np.atleast_3d(cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))
    return np.broadcast_to(small, (_SIDE, _SIDE, 3)).ravel().astype(np.float64)
