"""What the names of a study's pictures say about whose they are."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

# An id may start with a letter, but only after a gap: "path1" and "patient_img1" give none.
_ID = r"(?:[ _#.-]*(?:id|no))?[ _#.-]*((?:(?<![a-z])[a-z])?\d+)"
# Only an id that is called one counts, since a bare number may just count the pictures. So may
# the number that ends "study_2.png", and so a study's id must have more of the name after it.
_OWNERS = (
    re.compile(rf"(?<![a-z])(?:patient|pat|pid|mrn|subject|subj|患者|病人){_ID}"),
    re.compile(rf"(?<![a-z])(?:study|case|exam|accession|acc|病例|检查号?){_ID}(?=\D)"),
)
_FRONTAL = re.compile(r"(?<![a-z])(?:pa|ap|frontal)(?![a-z])|正位")
_LATERAL = re.compile(r"(?<![a-z])(?:lat|lateral)(?![a-z])|侧位")


def of_different_owners(names: Sequence[str]) -> tuple[str, str] | None:
    """Two of the names, if they give different patients' or studies' ids."""
    for owner in _OWNERS:
        by_id = {ids[-1].lstrip("0"): name for name in names if (ids := owner.findall(_bare(name)))}
        if len(by_id) > 1:
            first, second, *_ = by_id.values()
            return first, second
    return None


def are_frontal_and_lateral(names: Sequence[str]) -> bool:
    """Whether there are two names, which differ only in that one says frontal and one lateral."""
    # The review service puts a number and a colon before each name.
    bare = [_bare(name).rpartition(": ")[2] for name in names]
    return len(bare) == 2 and any(
        _FRONTAL.sub("/", frontal) == _LATERAL.sub("/", lateral) != frontal
        for frontal, lateral in (bare, bare[::-1])
    )


def _bare(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix).lower()
