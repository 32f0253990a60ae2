"""Find the terms that one section's reports use for findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from foreread.language.labeller import is_wording, parts
from foreread.language.parse.clauses import Clause, sentences
from foreread.language.parse.phrases import Phrase, Term, phrases
from foreread.language.rules.lexicon import Lexicon

_NORMAL_SHARE = 0.3
_MOST_USES = 0.95


@dataclass
class Usage:
    """Who asserts a term of one site, and how they write it."""

    term: Term
    site: str | None
    needs_site: bool = True
    patients: set[str] = field(default_factory=set)
    wordings: Counter[str] = field(default_factory=Counter)

    @property
    def commonest(self) -> str:
        return self.wordings.most_common(1)[0][0]


def mine_terms(
    texts: Iterable[tuple[str, str]], lexicon: Lexicon, min_patients: int
) -> tuple[list[Usage], list[str]]:
    """The terms of (patient, text) pairs, and the wording that only names normal anatomy.

    A term is a phrase that several patients' reports use by itself. It then also counts inside
    longer phrases: "nodule" in "cystic nodule".
    """
    writers: dict[str, set[str]] = defaultdict(set)
    for patient, text in texts:
        for sentence in sentences(text, lexicon):
            writers[sentence].add(patient)
    uses = [
        (clause, phrase, patients)
        for sentence, patients in writers.items()
        for clause, found in phrases(sentence, lexicon)
        for phrase in found
        if is_wording(phrase)
    ]
    anatomy = _anatomy(uses, lexicon, min_patients)
    uses = [use for use in uses if use[1].term not in anatomy]
    terms = _standing_alone(uses, lexicon, min_patients)
    usages: dict[Term, dict[str | None, Usage]] = defaultdict(dict)
    for clause, phrase, patients in uses:
        for start, end in parts(phrase) if phrase.asserted else ():
            if (term := phrase.term[start:end]) in terms:
                usage = usages[term].setdefault(phrase.site, Usage(term, phrase.site))
                usage.patients |= patients
                usage.wordings[_wording(clause, phrase, start, end, lexicon)] += len(patients)
    found = [usage for sites in usages.values() for usage in _by_site(sites, min_patients)]
    return _without_compounds(found), sorted(anatomy.values())


_Use = tuple[Clause, Phrase, set[str]]


def _anatomy(uses: list[_Use], lexicon: Lexicon, min_patients: int) -> dict[Term, str]:
    """What is often called normal is a part of the body, not a finding."""
    normal: dict[Term, set[str]] = defaultdict(set)
    bare: dict[Term, set[str]] = defaultdict(set)
    wordings = {}
    for clause, phrase, patients in uses:
        if phrase.asserted and not phrase.only_deviates and not clause.has("refers_back"):
            (normal if clause.reassures else bare)[phrase.term].update(patients)
            for start, end in () if clause.reassures else parts(phrase):
                bare[phrase.term[start:end]].update(patients)
            wordings[phrase.term] = _wording(clause, phrase, 0, len(phrase.term), lexicon)
    return {
        term: wordings[term]
        for term, patients in normal.items()
        if len(patients) >= max(min_patients, _NORMAL_SHARE * len(bare[term])) and bare[term]
    }


def _standing_alone(uses: list[_Use], lexicon: Lexicon, min_patients: int) -> set[Term]:
    alone: dict[Term, set[str]] = defaultdict(set)
    for clause, phrase, patients in uses:
        if not (phrase.asserted and clause.reassures):
            alone[phrase.term] |= patients
            if lexicon.space and phrase.content[-1].role == "plain":
                alone[phrase.term[-1:]] |= patients  # the head of a phrase is its last word
    return {term for term, patients in alone.items() if len(patients) >= min_patients}


def _wording(clause: Clause, phrase: Phrase, start: int, end: int, lexicon: Lexicon) -> str:
    """A slice of a phrase as written, with the organ and aspect words at its edges."""
    content = phrase.content
    first = phrase.words.index(content[start - 1]) + 1 if start else 0
    last = phrase.words.index(content[end]) if end < len(content) else len(phrase.words)
    words = [word for word in phrase.words[first:last] if word.role != "grade"]
    if words[0].role == "aspect" and any(
        w.role == "side" and w.end == words[0].start for w in clause.words
    ):
        del words[0]  # the second half of a word for a side
    spans = list(dict.fromkeys((word.start, word.end) for word in words))
    written = [clause.text[a:b] for a, b in spans]
    plain = (w if w.isupper() and len(w) < 5 else w.lower() for w in written)
    return lexicon.space.join(plain)


def _by_site(sites: dict[str | None, Usage], min_patients: int) -> list[Usage]:
    """Mentions that name no site go with the usual one; with no usual one, any site will do."""
    unsited = sites.pop(None, None)
    ranked = sorted(sites.values(), key=lambda usage: (-len(usage.patients), usage.site))
    if ranked and (not unsited or len(ranked[0].patients) >= len(unsited.patients) / 4):
        ranked[0].needs_site = False
        if unsited:
            _absorb(ranked[0], unsited)
    elif unsited:
        unsited.needs_site = False
        for usage in ranked:
            if len(usage.patients) < min_patients:
                _absorb(unsited, usage)
        ranked.append(unsited)
    return [usage for usage in ranked if len(usage.patients) >= min_patients]


def _absorb(usage: Usage, other: Usage) -> None:
    usage.patients |= other.patients
    usage.wordings += other.wordings


def _without_compounds(usages: list[Usage]) -> list[Usage]:
    """Drop "calcified nodule" where "calcified" and "nodule" are terms with other uses too."""
    patients = {(usage.term, usage.site): len(usage.patients) for usage in usages}

    def redundant(usage: Usage, cut: int) -> bool:
        halves = (
            patients.get((half, usage.site), 0) for half in (usage.term[:cut], usage.term[cut:])
        )
        return _MOST_USES * min(halves) > len(usage.patients)

    return [u for u in usages if not any(redundant(u, cut) for cut in range(1, len(u.term)))]
