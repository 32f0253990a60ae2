"""The archive's cases, and the opaque keys that they go by in drafts."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from foreread.study import Indices, Study

# A consonant for each hexadecimal digit.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjklmnpqrst")


class CaseSource(NamedTuple):
    """The study and patient that a case's opaque key stands for. `images` are files' digests."""

    study_id: str
    patient_id: str
    images: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Case:
    """One section of one training study. `images` are rows among all the training images."""

    study: int
    key: str
    text: str
    impression: str
    labels: set[str]
    images: Indices


def case_key(study: Study, digests: Iterable[str]) -> str:
    """The same after every training, and unguessable without the study's own image files.

    It has no digits or vowels, so it cannot be taken for an id or spell a name.
    """
    secret = json.dumps([study.id, sorted(digests)]).encode()
    return "c" + hashlib.sha256(secret).hexdigest()[:12].translate(_LETTERS)


def thumbnail_name(key: str, section: int) -> str:
    """What a model folder calls the picture of a case's section, by the section's number."""
    return f"{key}-{section}"
