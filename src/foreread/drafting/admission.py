"""What a model asks of a study before it drafts: its anatomy, its looks, and one patient."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from foreread.archive.file_names import are_frontal_and_lateral, of_different_owners
from foreread.language.body_parts import body_parts, filed_under
from foreread.model.state import ModelState
from foreread.study import Flags, Floats
from foreread.vision.familiarity import Calibration, calibrate
from foreread.vision.trunk.session import Trunk

# The examples that are measured for a model that was saved without a calibration. Each takes half
# a millisecond, whenever the model is opened.
_MEASURED_ON_OPENING = 600
# An archive has one picture of each view if fewer than this share of its studies repeat a view.
_SELDOM = 0.1
# Its studies have no more pictures than this share of them do. The very most could be a stray's.
_USUAL_STUDIES = 0.98


class Admission:
    """The checks that decide which of a study's images one model may draft from."""

    def __init__(self, state: ModelState, trunk: Trunk) -> None:
        self._state, self._familiarity = state, state.familiarity
        self._calibration = state.familiarity.calibration or _calibrate(state, trunk)
        self._limits = self._calibration.strangeness

    def other_anatomy(self, examined: str) -> str:
        """The body parts that a header's text names, if the archive had none of them."""
        named = body_parts(examined)
        if not named or not self._body_parts or named & self._body_parts:
            return ""
        return " and ".join(sorted(named))

    def familiar_frames(self, descriptors: Floats) -> Flags:
        """The frames of one file to use. At least half of them are."""
        if len(descriptors) == 1:
            return np.ones(1, bool)
        summaries = self._familiarity.summaries(descriptors)
        return self._limits.familiar_frames(self._strangeness(summaries))

    def summary(self, descriptors: Floats) -> Floats:
        """All that `judge` needs of one file's frames."""
        return self._familiarity.summaries(descriptors.mean(0))

    def judge(self, summaries: Floats) -> tuple[Flags, Flags]:
        """Which images of one study may be drafted from, and which look unusual."""
        strangeness = self._strangeness(summaries)
        return self._limits.familiar(strangeness, summaries), self._limits.unusual(strangeness)

    def several_patients(self, names: Sequence[str], modalities: Sequence[int]) -> str:
        """Why these pictures, with no header to say whose they are, may not be one patient's."""
        if owners := of_different_owners(names):
            return (
                f"The names {owners[0]} and {owners[1]} are of different patients or studies. "
                "Give each study its own folder or, if they are one study, rename the files."
            )
        most = self._most_pictures
        if not most or max(Counter(modalities).values()) <= most or are_frontal_and_lateral(names):
            return ""
        each = " of each modality" if self._state.modality_router else ""
        return (
            f"These {len(names)} pictures may be of different patients: a study in the model's "
            f"archive has {most}{each}. Give each study its own folder with no more than that, or "
            "give each file by itself."
        )

    def _strangeness(self, summaries: Floats) -> Floats:
        each = [self._familiarity.strangeness(row, self._calibration) for row in summaries]
        return np.array(each, np.float32)

    @cached_property
    def _most_pictures(self) -> int | None:
        """Of each modality, where a study has one picture of each view, as radiographs do.

        Where views repeat, as on ultrasound, more pictures are only a more thorough examination.
        """
        state = self._state
        counts = np.array([len(case.images) for case in state.cases.values()] or [1])
        # With several organs, pictures of each are expected, whether or not any view repeats.
        repeated = 1 if state.organ_router else self._calibration.repeated_views
        if (counts > 1).mean() * repeated >= _SELDOM:
            return None
        modalities = len(state.modality_router.names) if state.modality_router else 1
        return math.ceil(int(np.quantile(counts, _USUAL_STUDIES, method="higher")) / modalities)

    @cached_property
    def _body_parts(self) -> frozenset[str]:
        """What a header may name. Empty if nothing says what the archive had."""
        state, writing = self._state, self._state.writing
        texts = list(state.organ_router.names if state.organ_router else ())
        if writing:
            texts += [writing.commonest_report, writing.all_clear]
            texts += [text for s in writing.layout.sections for text in (s.name, *s.sites)]
            texts += [text for f in writing.taxonomy.findings for text in (f.name, f.site or "")]
        return filed_under({*state.body_parts, *(p for text in texts for p in body_parts(text))})


def _calibrate(state: ModelState, trunk: Trunk) -> Calibration:
    """An example that is in no case is one of the archive's `examples/`, and stands alone."""
    cases = {digest: case for case in state.cases.values() for digest in case.images}
    owners = [
        (cases[digest].study_id, cases[digest].patient_id) if digest in cases else (digest, digest)
        for digest in state.familiarity.digests
    ]
    studies, patients = (
        np.unique(ids, return_inverse=True)[1] for ids in zip(*owners, strict=True)
    )
    return calibrate(state.familiarity, studies, patients, trunk, _MEASURED_ON_OPENING)
