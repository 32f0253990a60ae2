"""Group the terms that mean one finding."""

import math

from rapidfuzz.distance import Prefix

from foreread.language.taxonomy.terms import Usage

_ALWAYS_TOGETHER = 0.9


def group_synonyms(usages: list[Usage], patients: int) -> list[list[Usage]]:
    """Groups of terms, the most used first in each."""
    groups: list[list[Usage]] = []
    for usage in sorted(
        usages, key=lambda u: (-len(u.patients), len(u.term), u.term, u.site or "")
    ):
        group = next(
            (g for g in groups if any(_synonymous(other, usage, patients) for other in g)), None
        )
        if group is None:
            groups.append([usage])
        else:
            group.append(usage)
    return groups


def _synonymous(a: Usage, b: Usage, patients: int) -> bool:
    if a.site != b.site and None not in (a.site, b.site):
        return False
    if _abbreviates(a, b) or _abbreviates(b, a) or _same_root(a, b):
        return True
    return _overlap(a, b) and _correlation(a.patients, b.patients, patients) >= _ALWAYS_TOGETHER


def _overlap(a: Usage, b: Usage) -> bool:
    """One term is part of the other. Unrelated findings can go together and still be two."""
    first, second = (f"\0{chr(0).join(usage.term)}\0" for usage in (a, b))
    return first in second or second in first


def _same_root(a: Usage, b: Usage) -> bool:
    """A noun and its adjective, whose stems differ only at the very end."""
    if len(a.term) != 1 or len(b.term) != 1 or a.term == b.term:
        return False
    shorter, longer = sorted((len(a.term[0]), len(b.term[0])))
    return Prefix.similarity(a.term[0], b.term[0]) >= max(5, shorter - 1, longer - 3)


def _abbreviates(short: Usage, long: Usage) -> bool:
    initials = {
        "".join(word[0] for word in wording.split()).upper()
        for wording in long.wordings
        if wording.count(" ") >= 2
    }
    # A wording lacks its grade, so an abbreviation may have one letter more: "chronic", say.
    return any(w.isupper() and not initials.isdisjoint((w, w[1:])) for w in short.wordings)


def _correlation(a: set[str], b: set[str], total: int) -> float:
    """The phi coefficient of two sets of patients."""
    spread = math.sqrt(len(a) * len(b) * (total - len(a)) * (total - len(b)))
    return (len(a & b) * total - len(a) * len(b)) / spread if spread else float(a == b)
