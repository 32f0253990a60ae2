"""Each phrase of some reports, with the patients whose reports have it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from foreread.language.parse.clauses import Clause
from foreread.language.parse.phrases import Phrase, Term, phrases
from foreread.language.parse.scope import ABSENT
from foreread.language.parse.sentences import sentences
from foreread.language.parse.values import slot_of
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import CONTENT

Texts = list[tuple[str, str]]  # each with its patient
_LONGEST_ABBREVIATION = 5


class Use(NamedTuple):
    """A phrase in one distinct sentence."""

    sentence: str
    clause: Clause
    phrase: Phrase
    patients: set[str]


def writers(texts: Iterable[tuple[str, str]], rules: Lexicon) -> dict[str, set[str]]:
    """The patients of each distinct sentence. Archives repeat themselves, so this is far fewer."""
    lines: dict[str, set[str]] = defaultdict(set)
    for patient, text in texts:
        for line in text.split("\n"):
            lines[line].add(patient)
    patients: dict[str, set[str]] = defaultdict(set)
    for line, who in lines.items():
        for sentence in sentences(line, rules):
            patients[sentence] |= who
    return patients


def uses_of(texts: Iterable[tuple[str, str]], rules: Lexicon) -> list[Use]:
    return [
        Use(sentence, clause, phrase, patients)
        for sentence, patients in writers(texts, rules).items()
        for clause, here in phrases(sentence, rules)
        for phrase in here
    ]


def patients_of(uses: Iterable[Use]) -> set[str]:
    return set[str]().union(*(use.patients for use in uses))


def cleared_terms(uses: Iterable[Use]) -> dict[Term, set[str]]:
    """What reports call normal is something that a body has, whatever else they say of it."""
    cleared: dict[Term, set[str]] = defaultdict(set)
    for _, _, phrase, patients in uses:
        for start, end in phrase.parts() if phrase.mood == "normal" else ():
            cleared[phrase.term[start:end]] |= patients
    return cleared


def denied_terms(uses: Iterable[Use], rules: Lexicon) -> dict[Term, set[str]]:
    """What reports take the trouble to deny is what they would call a finding."""
    denied: dict[Term, set[str]] = defaultdict(set)
    for _, _, phrase, patients in uses:
        if phrase.mood == "denied":
            denied[phrase.term] |= patients
            if rules.space:  # the head of a phrase is its last word
                denied[phrase.term[-1:]] |= patients
    return denied


def wording(use: Use, rules: Lexicon, start: int = 0, end: int | None = None) -> str:
    """A slice of a phrase as written, with the organ and aspect words at its edges."""
    clause, phrase, content = use.clause, use.phrase, use.phrase.content
    end = len(content) if end is None else end
    if made := _made_up(use, rules, start, end):
        return made
    first = phrase.words.index(content[start - 1]) + 1 if start else 0
    last = phrase.words.index(content[end]) if end < len(content) else len(phrase.words)
    words = [word for word in phrase.words[first:last] if word.role != "grade"]
    if words[0].role == "aspect" and any(
        w.role in ("side", "place") and 0 <= words[0].start - w.end <= 1 for w in clause.words
    ):
        del words[0]  # the "lobe" of "left lobe"
    shouting = use.sentence.isupper() and " " in use.sentence.strip()
    written = {(w.start, w.end): (clause.text[w.start : w.end], w.role) for w in words}.values()
    return rules.space.join(
        word
        if role in ("plain", "operation") and _is_abbreviation(word, shouting)
        else word.lower()
        for word, role in written
    )


def bare_wording(use: Use, rules: Lexicon) -> str:
    """A phrase's content words alone."""
    words = tuple(word for word in use.phrase.words if word.role in CONTENT)
    phrase = Phrase(use.phrase.term, words, None, use.phrase.mood)
    return wording(use._replace(phrase=phrase), rules)


def _is_abbreviation(word: str, shouting: bool) -> bool:
    capitals = sum(map(str.isupper, word)) >= max(2, len(word) - 2)
    pronounceable = shouting and len(word) > 3 and bool(set(word[1:]) & set("AEIOUY"))
    return capitals and len(word) <= _LONGEST_ABBREVIATION and not pronounceable


def _made_up(use: Use, rules: Lexicon, start: int, end: int) -> str | None:
    """A wording for what the text does not say in one run of words: an absence, or a value."""
    first, text = use.phrase.content[start], use.clause.text
    if first.role == "value":
        name, value = slot_of(first.key)
        slot = next((slot for slot in rules.slots if slot.name == name), None)
        part = "".join(use.phrase.term[start + 1 : end])
        return slot.wording.format(value) if slot else f"{name.upper()} {value}{part}"
    if end - start == 1 and first.role == "deviation" and first.key.startswith(ABSENT):
        if first.key != ABSENT:
            return rules.not_seen.format(text[first.start : first.end].lower())
        return rules.not_seen.format(use.phrase.site) if use.phrase.site else None
    return None
