"""Learn the parts of the body that an archive names and the rules do not know."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from foreread.language.parse.phrases import Term
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import QUALIFIERS, WITHHELD
from foreread.language.taxonomy.uses import Use, bare_wording

_NORMAL_SHARE = 0.3  # as often called normal as stated alone, at least
_DENIED_SHARE = 0.2  # and denied less than this often: "no mass" shows that a mass is no organ
_LONGEST = 4  # words, and twice as many Chinese characters


def learn_anatomy(
    uses: Sequence[Use], denied: Mapping[Term, set[str]], rules: Lexicon, min_patients: int
) -> tuple[tuple[str, ...], ...]:
    """The wordings of each thing that reports often call normal, the commonest first."""
    normal: dict[Term, set[str]] = defaultdict(set)
    alone: dict[Term, set[str]] = defaultdict(set)
    wordings: dict[Term, Counter[str]] = defaultdict(Counter)
    spelled_out: dict[str, Counter[str]] = defaultdict(Counter)
    for use in uses:
        phrase, roles = use.phrase, {word.role for word in use.phrase.content}
        if phrase.mood == "asserted" and not _is_subject(use):
            for start in range(len(phrase.term)):  # the "nodule" of "a solid nodule" too
                alone[phrase.term[start:]] |= use.patients
        if roles <= {"plain", "healthy"} and "plain" in roles and _is_unbroken(use):
            wordings[phrase.term][bare_wording(use, rules)] += len(use.patients)
            if phrase.mood in ("normal", "described") and not use.clause.has("refers_back"):
                normal[phrase.term] |= use.patients
                spelled_out[_initials(use)][_with_place(use)] += len(use.patients)
    groups = {
        term: [written for written, _ in wordings[term].most_common()]
        for term, patients in normal.items()
        if len(patients) >= max(min_patients, _NORMAL_SHARE * len(alone[term]))
        and len(denied.get(term, ())) <= _DENIED_SHARE * len(patients)
        and len(term) <= _LONGEST * (1 if rules.space else 2)
        and len("".join(term)) > 1
        and WITHHELD not in term
        and not rules.names_disease(wordings[term].most_common(1)[0][0])
    }
    return _with_abbreviations(list(groups.values()), spelled_out, wordings)


def _with_abbreviations(
    groups: list[list[str]],
    spelled_out: Mapping[str, Counter[str]],
    wordings: Mapping[Term, Counter[str]],
) -> tuple[tuple[str, ...], ...]:
    """ "Anterior cruciate ligament" and its three initials are one site."""
    short = {w for written in wordings.values() for w in written if w.isupper() and len(w) > 2}
    known = {written for group in groups for written in group}
    for abbreviation in sorted(short & spelled_out.keys()):
        whole = spelled_out[abbreviation].most_common(1)[0][0]
        if abbreviation in known or any(whole.endswith(written) for written in known):
            joined = [group for group in groups if not {abbreviation, whole}.isdisjoint(group)]
            groups = [group for group in groups if group not in joined]
            groups.append([whole, abbreviation, *(w for group in joined for w in group)])
    return tuple(sorted(tuple(dict.fromkeys(group)) for group in groups))


def _is_unbroken(use: Use) -> bool:
    words, content = use.phrase.words, use.phrase.content
    return words.index(content[-1]) - words.index(content[0]) == len(content) - 1


def _is_subject(use: Use) -> bool:
    """In "the X is torn" and "a tear of the X", something else is what is asserted."""
    return use.clause.has("definite") or sum(w.role == "deviation" for w in use.clause.words) > 0


def _with_place(use: Use) -> str:
    """The phrase with the "anterior" or "left" before it, which an abbreviation may include."""
    words = use.clause.words
    at = words.index(use.phrase.words[0])
    first = words[at - 1] if at and words[at - 1].role in QUALIFIERS else words[at]
    return use.clause.text[first.start : use.phrase.words[-1].end].lower()


def _initials(use: Use) -> str:
    return "".join(word[0] for word in _with_place(use).split()).upper()
