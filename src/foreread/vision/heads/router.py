"""Which organ, or which modality, does each image of a study show?"""

import numpy as np

from foreread.runtime.stored import Stored
from foreread.study import Floats, Indices, Patches
from foreread.vision.heads.attention import Attention
from foreread.vision.heads.linear import Linear, softmax
from foreread.vision.heads.quadratic import Quadratic

# A class this much less likely than the best is ruled out, so that an image needs attention sums
# only for the few sections that it may end up in.
_RULED_OUT = 1e-3


class ImageRouter(Stored):
    """A classifier that gives each image its organ, or its modality.

    It has `attention`, weighed by `trust`, where its `head` alone made mistakes.
    `opening_cost` is the log-odds that a study's images must give for one more organ.
    """

    names: tuple[str, ...]
    head: Linear | Quadratic
    attention: Attention | None
    trust: float
    opening_cost: float

    def probabilities(self, vector: Floats, patches: Patches) -> Floats:
        """Of one image. What is ruled out gets none, so no image ever ends up there."""
        scores = self.head(vector)
        if self.attention:
            scores += self.trust * self.attention.scores(self.attention.sums(patches, 0))
        probabilities = softmax(scores)
        return np.where(probabilities >= _RULED_OUT * probabilities.max(), probabilities, 0)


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
