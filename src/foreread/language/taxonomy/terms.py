"""Find the terms that one section's reports use for findings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from foreread.language.parse.phrases import Term
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import QUALIFIERS, WITHHELD
from foreread.language.taxonomy.uses import Use, wording

_MOST_USES = 0.95  # a compound adds nothing if each half has more uses than this without it
_USUAL_KIND = 0.5
_FRAMED = 0.3  # of a term's patients have it stated as findings are, for it to be no fragment
_USUAL_SITE = 0.15  # as many patients as name no site, for a site to be the one that they mean
_FRAMES = (
    "site",
    "verb",
    "comparison",
    "hedge",
    "article",
    "seeing",
    "showing",
    "blank",
    "yes",
    "link",
    *QUALIFIERS,
)


@dataclass
class Usage:
    """Who asserts a term of one site, and how they write it."""

    term: Term
    site: str | None
    needs_site: bool = True
    patients: set[str] = field(default_factory=set)
    wordings: Counter[str] = field(default_factory=Counter)
    sentences: set[str] = field(default_factory=set)
    history: Counter[bool] = field(default_factory=Counter)  # whether each use is an operation
    concluded: bool = False  # some impression uses it

    @property
    def is_value(self) -> bool:
        return "=" in self.term[0]

    @property
    def commonest(self) -> str:
        return self.wordings.most_common(1)[0][0]

    def absorb(self, other: "Usage") -> None:
        self.patients |= other.patients
        self.wordings += other.wordings
        self.sentences |= other.sentences
        self.history += other.history


def mine_terms(
    uses: Sequence[Use], denied: Mapping[Term, set[str]], rules: Lexicon, min_patients: int
) -> list[Usage]:
    """The terms of phrases that are neither routine nor denied.

    A term is a phrase that several patients' reports use by itself. It then also counts inside
    longer phrases: "nodule" in "cystic nodule".
    """
    terms = _standing_alone(uses, denied, rules, min_patients)
    usages: dict[Term, dict[str | None, Usage]] = defaultdict(dict)
    for use in uses:
        phrase = use.phrase
        for start, end in (
            [(0, len(phrase.term))] if phrase.words[0].role == "value" else phrase.parts()
        ):
            healthy = all(word.role == "healthy" for word in phrase.content[start:end])
            if (term := phrase.term[start:end]) in terms and not healthy:
                usage = usages[term].setdefault(phrase.site, Usage(term, phrase.site))
                usage.patients |= use.patients
                usage.wordings[wording(use, rules, start, end)] += len(use.patients)
                usage.sentences.add(use.sentence)
                usage.history[
                    any(word.role == "operation" for word in phrase.content[start:end])
                ] += 1
    mined = [usage for sites in usages.values() for usage in _by_site(sites, min_patients)]
    # The last word of "talipes equinovarus" is no term of its own unless it is ever used as one.
    whole = {use.phrase.term for use in uses}
    fuller = {(u.term[-1:], frozenset(u.patients)) for u in mined if len(u.term) > 1}
    return _without_compounds(
        [
            u
            for u in mined
            if u.term in whole
            or u.term in denied
            or rules.names_disease(u.commonest)
            or (u.term, frozenset(u.patients)) not in fuller
        ]
    )


def _standing_alone(
    uses: Sequence[Use], denied: Mapping[Term, set[str]], rules: Lexicon, min_patients: int
) -> set[Term]:
    alone: dict[Term, set[str]] = defaultdict(set)
    framed: dict[Term, set[str]] = defaultdict(set)
    for use in uses:
        phrase = use.phrase
        terms = [phrase.term]
        if rules.space and phrase.content[-1].role in ("plain", "operation"):
            terms.append(phrase.term[-1:])  # the head of a phrase is its last word
        for term in (term for term in terms if WITHHELD not in term):
            alone[term] |= use.patients
            if term in denied or _is_framed(use, rules):
                framed[term] |= use.patients
    asserted = {
        term
        for term, patients in alone.items()
        if len(patients) + len(denied.get(term, ())) >= min_patients
        and len(framed[term]) >= _FRAMED * len(patients)
    }
    often_denied = (term for term, patients in denied.items() if len(patients) >= min_patients)
    return asserted | {
        term for term in often_denied if len("".join(term)) > 1 and WITHHELD not in term
    }


def _is_framed(use: Use, rules: Lexicon) -> bool:
    """Whether the phrase is stated as a finding is: alone, placed, graded, sized or hedged."""
    phrase, words = use.phrase, use.clause.words
    if any(word.role != "plain" for word in phrase.words) or words[0] == phrase.words[0]:
        return True
    first, last = words.index(phrase.words[0]), words.index(phrase.words[-1])
    beside = (*words[max(first - 1, 0) : first], *words[last + 1 : last + 3])
    return any(word.role in _FRAMES for word in beside) or rules.names_disease(wording(use, rules))


def _by_site(sites: dict[str | None, Usage], min_patients: int) -> list[Usage]:
    """Mentions that name no site go with the usual one; with no usual one, any site will do."""
    unsited = sites.pop(None, None)
    ranked = sorted(sites.values(), key=lambda usage: (-len(usage.patients), usage.site))
    if ranked and (not unsited or len(ranked[0].patients) >= _USUAL_SITE * len(unsited.patients)):
        ranked[0].needs_site = False
        if unsited:
            ranked[0].absorb(unsited)
    elif unsited:
        unsited.needs_site = False
        for usage in ranked:
            if len(usage.patients) < min_patients:
                unsited.absorb(usage)
        ranked.append(unsited)
    return [usage for usage in ranked if len(usage.patients) >= min_patients]


def _without_compounds(usages: list[Usage]) -> list[Usage]:
    """Drop "calcified nodule" where "calcified" and "nodule" are terms with other uses too."""
    patients = {(usage.term, usage.site): len(usage.patients) for usage in usages}

    def usual(usage: Usage, cut: int) -> bool:
        """Where most granulomas are "calcified granulomas", that is a name of its own."""
        head = patients.get((usage.term[cut:], usage.site), 0)
        return len(usage.term) == 2 and len(usage.patients) >= _USUAL_KIND * head

    def redundant(usage: Usage, cut: int) -> bool:
        halves = (
            patients.get((half, usage.site), 0) for half in (usage.term[:cut], usage.term[cut:])
        )
        return _MOST_USES * min(halves) > len(usage.patients) and not usual(usage, cut)

    return [u for u in usages if not any(redundant(u, cut) for cut in range(1, len(u.term)))]
