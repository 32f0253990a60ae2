"""The phrases of a sentence that could name a finding, with the organ that each is about."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from foreread.language.parse.clauses import Clause, clauses
from foreread.language.parse.scope import Mood
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import CONTENT, Word, only_deviates

Term = tuple[str, ...]
_INSIDE = (*CONTENT, "aspect", "measure", "site", "grade")
_LONGEST_TERM = 12  # words, or Chinese characters


@dataclass(frozen=True, slots=True)
class Phrase:
    """A run of content words. `words` also holds the organ and aspect words that touch them."""

    term: Term
    words: tuple[Word, ...]
    site: str | None
    mood: Mood

    @property
    def content(self) -> list[Word]:
        return [word for word in self.words if word.role in CONTENT]

    @property
    def is_stated(self) -> bool:
        return self.mood not in ("denied", "aside")

    @property
    def needs_a_name(self) -> bool:
        """Whether the phrase, if nothing is known of it, keeps its section from being normal."""
        healthy = all(word.role == "healthy" for word in self.content)
        stray = len(self.words) == 1 and not self.only_deviates and len(self.term[0]) < 2
        return self.mood in ("asserted", "described") and not healthy and not stray

    @property
    def only_deviates(self) -> bool:
        """ "Enlarged" names nothing by itself, so it is no part of "enlarged nodes"."""
        return only_deviates(self.words)

    def parts(self) -> Iterator[tuple[int, int]]:
        """The slices of the term that may name a finding."""
        content, whole = self.content, self.only_deviates
        for start in range(len(content)):
            for end in range(start + 1, min(start + _LONGEST_TERM, len(content)) + 1):
                if whole or not only_deviates(content[start:end]):
                    yield start, end


@lru_cache(maxsize=100_000)
def phrases(sentence: str, lexicon: Lexicon) -> tuple[tuple[Clause, tuple[Phrase, ...]], ...]:
    read, topic = [], None
    for clause in clauses(sentence, lexicon):
        here = tuple(
            Phrase(
                term=tuple(word.key for word in run if word.role in CONTENT),
                words=run,
                site=site_of(clause, run, lexicon) or topic,
                mood=mood,
            )
            for run, mood in _runs(clause)
        )
        read.append((clause, here))
        if lexicon.topic_carries:
            topic = next((word.key for word in reversed(_sites(clause))), topic)
    return tuple(read)


def _runs(clause: Clause) -> Iterator[tuple[tuple[Word, ...], Mood]]:
    def kind(pair: tuple[Word, Mood]) -> tuple[Mood, bool] | None:
        word, mood = pair
        return (mood, word.role == "value") if word.role in _INSIDE else None

    for key, pairs in groupby(zip(clause.words, clause.moods, strict=True), kind):
        run = tuple(word for word, _ in pairs)
        if key and any(word.role in CONTENT for word in run):
            yield run, key[0]


def _sites(clause: Clause) -> list[Word]:
    """Two organs written as one word, as in "hepatorenal", count as the first."""
    sites = [word for word in clause.words if word.role == "site"]
    joined = {b for a, b in pairwise(sites) if a.end == b.start and a.key != b.key}
    return [word for word in sites if word not in joined]


def site_of(clause: Clause, run: tuple[Word, ...], lexicon: Lexicon) -> str | None:
    """The organ nearest to `run`, or the part of it where `run` says only how that is."""

    def distance(site: Word) -> int:
        return max(run[0].start - site.end, site.start - run[-1].end, 0)

    site = min(_sites(clause), key=distance, default=None)
    if site is None or run[0].role == "value":
        return None
    return (only_deviates(run) and lexicon.part(clause.text[site.start : site.end])) or site.key
