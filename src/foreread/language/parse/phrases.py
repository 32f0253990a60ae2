"""The phrases of a sentence that could name a finding, with the organ that each is about."""

from dataclasses import dataclass
from functools import lru_cache

from foreread.language.parse.clauses import Clause, clauses
from foreread.language.rules.lexicon import CONTENT, Lexicon, Word, only_deviates

Term = tuple[str, ...]
_INSIDE = (*CONTENT, "absence", "aspect", "site", "grade")


@dataclass(frozen=True, slots=True)
class Phrase:
    """A run of content words. `words` also holds the organ and aspect words that touch them."""

    term: Term
    words: tuple[Word, ...]
    site: str | None
    asserted: bool

    @property
    def content(self) -> list[Word]:
        return [word for word in self.words if _is_content(word)]

    @property
    def only_deviates(self) -> bool:
        """ "Enlarged" names nothing by itself, so it is no part of "enlarged nodes"."""
        return only_deviates(self.words)


@lru_cache(maxsize=50_000)
def phrases(sentence: str, lexicon: Lexicon) -> tuple[tuple[Clause, tuple[Phrase, ...]], ...]:
    found = []
    topic = None
    for clause in clauses(sentence, lexicon):
        sites = [word for word in clause.words if word.role == "site"]
        runs = [(run, True) for run in _runs(clause.words[: clause.asserted])]
        if not clause.has("aside"):
            runs += [(run, False) for run in _runs(clause.words[clause.asserted :])]
        here = tuple(
            Phrase(
                term=tuple(
                    "absent" if w.role == "absence" else w.key for w in run if _is_content(w)
                ),
                words=run,
                site=site_of(clause, run, lexicon) or topic,
                asserted=asserted,
            )
            for run, asserted in runs
        )
        found.append((clause, here))
        if sites and lexicon.topic_carries:
            topic = sites[-1].key
    return tuple(found)


def _is_content(word: Word) -> bool:
    return word.role in CONTENT or word.role == "absence"


def _runs(words: tuple[Word, ...]) -> list[tuple[Word, ...]]:
    runs: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        compared = at > 0 and words[at - 1].role == "comparison" and word.role == "deviation"
        if word.role in _INSIDE and not compared:
            runs[-1].append(word)
        else:
            runs.append([])
    return [tuple(run) for run in runs if any(map(_is_content, run))]


def site_of(clause: Clause, run: tuple[Word, ...], lexicon: Lexicon) -> str | None:
    """The organ nearest to `run`, or the part of it where `run` says only how that is."""

    def distance(site: Word) -> int:
        return max(run[0].start - site.end, site.start - run[-1].end, 0)

    site = min((word for word in clause.words if word.role == "site"), key=distance, default=None)
    if site is None:
        return None
    return (only_deviates(run) and lexicon.part(clause.text[site.start : site.end])) or site.key
