"""Which images of a study are too strange to draft from, and which only deserve a warning?"""

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Flags, Floats

# A study is refused if it is stranger than all but this share of the archive's own.
_REFUSED = 0.02
# This share of the archive's own studies would get a warning. At half of it, more than one in ten
# films with a third cut off get none.
_WARNED = 0.04
# An image is plainly of a known kind if it is no stranger than this share of the archive's own.
_PLAIN = 0.75
# Alone, an image is foreign at this many times the limit for a study, which hardly any of the
# archive's own reach.
_FOREIGN = 1.3
# Another site changes all of a study's images. So beside plain images, the allowance for it is
# at most this many times the limit for a study.
_BESIDE_PLAIN = 2
# A frame is left out if it is foreign and this many times as strange as the loop's middling one.
_ODD_FRAME = 2
# A few patients show little of how far the next may lie, so each limit is raised by this share,
# divided by their number.
_FEW_PATIENTS = 3


class Strangeness(Stored):
    """How strange the archive's own images are, and the limits that follow for a new study's.

    `alone` has the strangeness of each image, and `paired` that of each with the most similar image
    of its study. Up to `other_site`, a study may be the same examination from another hospital.
    """

    alone: StoredFloats
    paired: StoredFloats
    other_site: float
    patients: int

    def familiar(self, strangeness: Floats, summaries: Floats) -> Flags:
        """The images of one study to draft from.

        One image says little, since a rare finding is strange too. So each is judged with the one
        most like it, and all of them together.
        """
        foreign = self._foreign(len(strangeness))
        kept = strangeness <= foreign
        if not kept.any():
            return kept
        scores = np.full(len(kept), np.inf)
        scores[kept] = paired(strangeness[kept], summaries[kept])
        plain: Flags = scores <= np.quantile(self.paired, _PLAIN)
        limit = self._limit(self.paired if len(kept) > 1 else self.alone, _REFUSED)
        # Capped, so that one stray photograph does not condemn the rest.
        if np.minimum(strangeness, foreign).mean() > max(limit, self.other_site):
            return plain
        if not (scores <= limit).any():
            return kept
        # Each pair is one more chance for a study of the archive's own to pass the limit.
        stray = self._limit(self.paired, _REFUSED / max(len(kept) / 2, 1))
        return scores <= max(stray, limit, min(self.other_site, _BESIDE_PLAIN * limit))

    def unusual(self, strangeness: Floats) -> Flags:
        """The images of one study that deserve a warning."""
        return strangeness > self._limit(self.alone, _WARNED / len(strangeness))

    def familiar_frames(self, strangeness: Floats) -> Flags:
        """The frames of a loop, without any such as a title or a probe in the air."""
        odd = _ODD_FRAME * float(np.median(strangeness))
        return strangeness <= max(odd, self._foreign(len(strangeness)))

    def _foreign(self, images: int) -> float:
        rarest = self._limit(self.alone, _REFUSED / images)
        return max(_FOREIGN * self._limit(self.alone, _REFUSED), rarest, self.other_site)

    def _limit(self, own: Floats, share: float) -> float:
        """The strangeness that this share of the archive's own exceed."""
        return float(np.quantile(own, 1 - share)) * (1 + _FEW_PATIENTS / self.patients)


def paired(strangeness: Floats, summaries: Floats) -> Floats:
    """For each image of a study, the mean of its strangeness and that of the one most like it."""
    similarity = summaries @ summaries.T
    np.fill_diagonal(similarity, -np.inf)
    means: Floats = (strangeness + strangeness[similarity.argmax(1)]) / 2
    return means
