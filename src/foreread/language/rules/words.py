"""A word of a report, and the roles that the rules can give it. `en.toml` explains each role."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

import snowballstemmer

Qualifier = Literal["side", "place", "grade", "count"]
Role = Literal[
    "plain", "deviation", "operation", "healthy", "value", "disorder",
    "aspect", "measure", "site", Qualifier,
    "negation", "not", "poorly", "ended", "ending", "partly", "exclusion", "no", "yes", "absence",
    "normal", "fine", "descriptor", "hedge", "comparison", "history",
    "study", "advice", "purpose", "limitation", "relative", "paperwork",
    "seeing", "showing", "verb", "definite", "article", "refers_back",
    "turn", "circumstance", "link", "and", "or", "preposition", "of", "filler",
    "blank", "comma", "colon", "pause", "bracket",
]  # fmt: skip
QUALIFIERS: tuple[Qualifier, ...] = get_args(Qualifier)
# The roles of the words that a finding's name is made of.
CONTENT = ("plain", "deviation", "operation", "healthy", "value")
REASSURING = ("normal", "fine", "descriptor")
PUNCTUATION = ("comma", "colon", "pause", "bracket")
MEASUREMENT, WITHHELD = "[measurement]", "[withheld]"
HAN = "\u3400-\u9fff"


class Word(NamedTuple):
    """A word or fixed phrase of a text. `key` is the same for every form and spelling of it."""

    role: Role
    key: str
    start: int
    end: int


def only_deviates(words: Iterable[Word]) -> bool:
    """Whether the words say how something is, as "enlarged" does, without naming a thing."""
    return all(word.role not in ("plain", "operation", "value") for word in words)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """One key for a word's inflections, and for its British and American spellings."""
    plain = re.sub("[ao]e(?=[a-z]{2})", "e", word.lower().replace("-", ""))
    # The stemmer knows no Latin or Greek plurals: "calculi", "metastases", "fistulae".
    plain = re.sub(
        r"(?<=[a-z]{3}[lc])(?:i|us)$|(?<=[a-z]{3}[aoy]s)[ie]s$|(?<=[a-z]{3}a)e$", "", plain
    )
    return str(snowballstemmer.stemmer("english").stemWord(plain))


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] != "s" else word
