"""Which organ, or which modality, does each image of a study show?"""

import numpy as np

from foreread.stored import Stored
from foreread.study import Floats, Indices
from foreread.vision.linear import Linear, softmax


class Router(Stored):
    """`opening_cost` is the log-odds that a study's images must give for one more organ."""

    names: tuple[str, ...]
    head: Linear
    opening_cost: float

    def probabilities(self, vectors: Floats) -> Floats:
        return softmax(self.head(vectors))

    def assign(self, vectors: Floats) -> Indices:
        return assign(self.probabilities(vectors), self.opening_cost)


def assign(probabilities: Floats, opening_cost: float) -> Indices:
    """The organ of each image of one study, judged together.

    An organ is dropped while its images fit the study's other organs nearly as well, so one
    doubtful image does not open a section, and one clear image does.
    """
    scores = np.log(probabilities + 1e-12)
    organs = np.unique(scores.argmax(1))
    while len(organs) > 1:
        fit = scores[:, organs].max(1).sum()
        loss = [fit - scores[:, np.delete(organs, n)].max(1).sum() for n in range(len(organs))]
        if min(loss) >= opening_cost:
            break
        organs = np.delete(organs, np.argmin(loss))
    chosen: Indices = organs[scores[:, organs].argmax(1)]
    return chosen
