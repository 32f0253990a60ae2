"""The tokens that text similarity is measured on."""

import re

from foreread.language.rules.words import HAN

_UNSCORED = re.compile(r"\[[^\]]*\]|_[A-Za-z0-9]{1,8}_")
_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")


def tokens(text: str) -> list[str]:
    """Lower-case words, or characters for Chinese, without punctuation and blanks."""
    return _TOKEN.findall(_UNSCORED.sub(" ", text).lower())
