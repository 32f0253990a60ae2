"""The opaque keys that archive cases go by in drafts."""

import hashlib
import json
from collections.abc import Iterable

from foreread.study import Study

_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjklmnpqrst")


def case_key(study: Study, digests: Iterable[str]) -> str:
    """The same after every training, and unguessable without the study's own image files.

    It has no digits or vowels, so it cannot be taken for an id or spell a name.
    """
    secret = json.dumps([study.id, sorted(digests)]).encode()
    return "c" + hashlib.sha256(secret).hexdigest()[:12].translate(_LETTERS)
