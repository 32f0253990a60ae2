"""Group the terms that mean one finding, by their spelling and by the parts of their words."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import Prefix

from foreread.language.parse.clauses import clauses
from foreread.language.parse.phrases import Term
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import stem
from foreread.language.taxonomy.terms import Usage
from foreread.language.taxonomy.uses import Use, patients_of, wording

_SIDED = re.compile("^(?:dextro|levo)")  # Latin for a side, which is no part of what a finding is
Group = list[Usage]  # the most used first
_ALWAYS_TOGETHER = 0.9
_STRAY = 0.3  # of the usual site's patients


class Synonyms:
    """Tells whether two terms of one archive mean the same."""

    def __init__(self, uses: Sequence[Use], rules: Lexicon) -> None:
        self._rules, self._patients = rules, len(patients_of(uses))
        spelled_out: dict[str, set[Term]] = defaultdict(set)
        for use in uses if rules.space else ():
            spelled_out[_initials(wording(use, rules))].add(use.phrase.term[-1:])
        # "PE" is a pleural effusion or a pulmonary embolism, and an archive may have both.
        self._ambiguous = {letters for letters, heads in spelled_out.items() if len(heads) > 1}

    def grouped(self, groups: list[Group], site: str | None) -> list[Group]:
        """The groups, joined where they hold synonyms. `site` is the section's own."""
        meanings = {id(u): _meaning(u, site, self._rules) for group in groups for u in group}

        def same(a: Usage, b: Usage) -> bool:
            return (bool(meanings[id(a)]) and meanings[id(a)] == meanings[id(b)]) or self._alike(
                a, b
            )

        kept: list[Group] = []
        for group in sorted(groups, key=lambda group: by_use(group[0])):
            joined = [other for other in kept if any(same(a, b) for a in other for b in group)]
            kept = [other for other in kept if not any(other is one for one in joined)]
            kept.append(merged([*joined, group]))
        return sorted(kept, key=lambda group: by_use(group[0]))

    def _alike(self, a: Usage, b: Usage) -> bool:
        if a.term == b.term and not self._rules.topic_carries:
            usual, other = sorted((a, b), key=by_use)
            return _is_stray_site(usual, other, self._rules)
        if a.site != b.site and None not in (a.site, b.site):
            return False
        if self._abbreviates(a, b) or self._abbreviates(b, a) or _same_root(a, b):
            return True
        together = _correlation(a.patients, b.patients, self._patients) >= _ALWAYS_TOGETHER
        return together and _overlap(a, b)

    def _abbreviates(self, short: Usage, long: Usage) -> bool:
        """An abbreviation may have a letter for a side or a grade, which a wording lacks."""
        return any(
            letters == initials
            or (letters[1:] == initials and (len(initials) > 2 or letters[0] in "LR"))
            for letters in short.wordings
            if letters.isupper() and (len(letters) > 2 or letters not in self._ambiguous)
            for initials in map(_initials, long.wordings)
            if len(initials) > 1
        )


def by_use(usage: Usage) -> tuple[int, int, tuple[str, ...], str]:
    return -len(usage.patients), len(usage.term), usage.term, usage.site or ""


def merged(groups: list[Group]) -> Group:
    return sorted((usage for group in groups for usage in group), key=by_use)


def _is_stray_site(usual: Usage, other: Usage, rules: Lexicon) -> bool:
    """ "Scarring near the pleura" is scarring still; "pericardial effusion" is another effusion."""
    named = sum(uses for written, uses in other.wordings.items() if rules.sites(written))
    seldom = len(other.patients) < _STRAY * len(usual.patients)
    return (
        seldom and named < other.wordings.total() / 2 and not rules.only_deviates(other.commonest)
    )


def _meaning(usage: Usage, site: str | None, rules: Lexicon) -> frozenset[str]:
    """What a term says, part by part: "cholelithiasis" and "gallstones" give the same."""
    written, parts = usage.commonest, set[str]()
    for clause in clauses(written, rules):
        for word in (w for w in clause.words if w.role in ("plain", "operation", "deviation")):
            roots = _roots(clause.text[word.start : word.end].lower(), rules)
            parts.update(
                roots
                or [re.sub(_SIDED, "", word.key)]
                * (word.role != "operation" or len(usage.term) == 1)
            )
    if not parts or not rules.roots or usage.is_value:
        return frozenset()
    if not any(rules.sites(part) for part in parts) and (usage.site or site):
        parts.add(usage.site or site or "")
    return frozenset(map(stem, parts))


@lru_cache(maxsize=8192)
def _roots(word: str, rules: Lexicon) -> tuple[str, ...]:
    """The meanings of the one or two roots that a word is made of, if it is made of known ones."""
    roots = "|".join(sorted(rules.roots, key=len, reverse=True)) or "\0"
    match = re.fullmatch(rf"({roots})(?:[oi]?({roots}))?(?:s|osis|otic)?", word)
    return tuple(rules.roots[root] for root in match.groups() if root) if match else ()


def _overlap(a: Usage, b: Usage) -> bool:
    """One term is part of the other. Unrelated findings can go together and still be two."""
    first, second = (f"\0{chr(0).join(usage.term)}\0" for usage in (a, b))
    return first in second or second in first


def _same_root(a: Usage, b: Usage) -> bool:
    """A noun and its adjective, whose stems differ only at the very end."""
    if len(a.term) != 1 or len(b.term) != 1 or a.term == b.term or not a.term[0].isalpha():
        return False
    shorter, longer = sorted((len(a.term[0]), len(b.term[0])))
    return Prefix.similarity(a.term[0], b.term[0]) >= max(5, shorter - 1, longer - 3)


@lru_cache(maxsize=65536)
def _initials(written: str) -> str:
    return "".join(word[:1] for word in re.split("[ -]", written.upper()))


def _correlation(a: set[str], b: set[str], total: int) -> float:
    """The phi coefficient of two sets of patients."""
    spread = math.sqrt(max(len(a) * len(b) * (total - len(a)) * (total - len(b)), 0))
    return (len(a & b) * total - len(a) * len(b)) / spread if spread else float(a == b)
