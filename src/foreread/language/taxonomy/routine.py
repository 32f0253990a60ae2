"""Learn what an archive says routinely: its measurements, and what its authors count as normal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foreread.language.parse.clauses import Clause
from foreread.language.parse.phrases import Phrase, Term, phrases
from foreread.language.parse.sentences import sentences
from foreread.language.parse.values import is_routine_value
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import MEASUREMENT
from foreread.language.taxonomy.uses import Texts, Use, patients_of, uses_of, wording

# Wording is routine if reports that conclude "normal" have it at least this often, for each time
# that other reports do. A finding is near 0, and what has nothing to do with health is near 1.
_AS_OFTEN = 0.5
_FEWEST_CLEARED = 5  # patients, as a finding needs
_FEWEST_UNCLEARED = 3  # with a grade that is never beside "normal", to show that it is a finding
_SOME = 0.05  # of those reports must have it, or it may be one that an author let pass
# "No acute disease" leaves room for old findings, so beside it only usual wording is routine.
_USUAL = 0.25
_UBIQUITOUS = 0.5  # of the impressions, for a phrase to be a part of their template
_MEASURED = 0.9  # of a name's uses have a number after them


@dataclass(frozen=True, slots=True)
class AllClear:
    """The patients whose reports conclude that all is well: `plainly`, or at least `broadly`."""

    plainly: set[str]
    broadly: set[str]

    def is_routine(self, patients: set[str], everyone: set[str], suspect: bool) -> bool:
        """Whether what `patients` have is normal. It is `suspect` if it reads like a finding."""
        for clear, least in (
            (self.plainly, _SOME),
            (self.broadly, _USUAL if suspect else 2 * _SOME),
        ):
            clear = clear & everyone
            cleared = len(patients & clear)
            others = (len(patients) - cleared) / max(len(everyone) - len(clear), 1)
            if cleared >= max(_FEWEST_CLEARED, len(clear) * max(_AS_OFTEN * others, least)):
                return True
        return False


def find_all_clear(impressions: Texts, denied: Mapping[Term, set[str]], rules: Lexicon) -> AllClear:
    """An impression's own template, such as the age of a pregnancy, does not count against it."""
    writers: dict[Term, set[str]] = defaultdict(set)
    everyone = {patient for patient, text in impressions if text}
    beside_health: set[Term] = set()
    for use in uses_of(impressions, rules):
        if use.phrase.needs_a_name and not reads_like_finding(use, denied, rules):
            writers[use.phrase.term] |= use.patients
            roles = {word.role for word in rules.scan(use.sentence)}
            if not use.phrase.site and not roles.isdisjoint(("healthy", "fine")):
                beside_health.add(use.phrase.term)  # "live twins, concordant growth"
    template = {
        term
        for term, who in writers.items()
        if len(who) >= (_USUAL / 2 if term in beside_health else _UBIQUITOUS) * len(everyone)
    }
    verdicts = {text: _verdict(text, template, rules) for text in {t for _, t in impressions}}

    def all_of(*accepted: str | None) -> set[str]:
        return everyone - {who for who, text in impressions if verdicts[text] not in accepted}

    return AllClear(all_of("plainly"), all_of("plainly", "broadly"))


def _verdict(impression: str, template: set[Term], rules: Lexicon) -> str | None:
    read = [pair for s in sentences(impression, rules) for pair in phrases(s, rules)]
    stated = [p for _, here in read for p in here if p.needs_a_name and not _is_routine_value(p)]
    words = [word for clause, _ in read for word in clause.words]
    if any(phrase.term not in template for phrase in stated):
        return None
    excepted = any(word.key in rules.exceptions for word in words)
    general = any(_clears_all(clause, here, bool(stated)) for clause, here in read)
    if stated and (excepted or not general):
        return None
    if general and not excepted and not any(w.role == "comparison" for w in words):
        return "plainly"
    return "broadly" if any(clause.reassures for clause, _ in read) else None


def _clears_all(clause: Clause, here: Sequence[Phrase], beside_template: bool) -> bool:
    """ "Normal study" and "no abnormality" do; "no acute disease" and "no fracture" do not."""
    if clause.has("grade") or (beside_template and clause.has("site") and not clause.has("study")):
        return False
    if any(word.role in ("normal", "healthy", "value") for word in clause.stated):
        return True
    denied = [phrase for phrase in here if phrase.mood == "denied"]
    return clause.has("negation") and all(phrase.only_deviates for phrase in denied)


def _is_routine_value(phrase: Phrase) -> bool:
    return phrase.words[0].role == "value" and is_routine_value(phrase.term[0])


def concluded_terms(uses: Sequence[Use], all_clear: AllClear, min_patients: int) -> set[Term]:
    """The terms that authors put in an impression, in place of "normal"."""
    patients: dict[Term, set[str]] = defaultdict(set)
    for use in (use for use in uses if use.phrase.needs_a_name):
        for start in range(len(use.phrase.term)):
            patients[use.phrase.term[start:]] |= use.patients
    return {
        term
        for term, who in patients.items()
        if len(who) >= min_patients and len(who & all_clear.broadly) < _SOME * len(who)
    }


def reads_like_finding(use: Use, denied: Mapping[Term, set[str]], rules: Lexicon) -> bool:
    """Whether it is ever denied, or is a deviation, graded, or named as a disease is."""
    phrase = use.phrase
    marked = any(word.role in ("deviation", "grade", "operation") for word in phrase.words)
    ruled_out = phrase.term in denied or phrase.term[-1:] in denied
    return marked or ruled_out or rules.names_disease(wording(use, rules))


def measured_names(
    uses: Sequence[Use], denied: Mapping[Term, set[str]], rules: Lexicon, min_patients: int
) -> dict[Term, str]:
    """Abbreviations that come with a number, and phrases such as "fold thickness"."""
    measured: dict[Term, set[str]] = defaultdict(set)
    stated: dict[Term, set[str]] = defaultdict(set)
    names, everyone = {}, patients_of(uses)
    for use in (use for use in uses if use.phrase.is_stated):
        term, words = use.phrase.term, use.clause.words
        stated[term] |= use.patients
        after = [w for w in words if w.start >= use.phrase.words[-1].end and w.role != "colon"]
        if after and after[0].key == MEASUREMENT and not reads_like_finding(use, denied, rules):
            name = wording(use, rules)
            if use.phrase.words[-1].role == "measure" or name != name.lower():
                measured[term] |= use.patients
                names[term] = name
    # A rare abbreviation with a size is more likely a lesion's.
    least = max(min_patients, _USUAL * len(everyone))
    return {
        term: names[term]
        for term, patients in measured.items()
        if len(patients) >= max(least, _MEASURED * len(stated[term]))
    }


def routine_wording(
    uses: Sequence[Use],
    all_clear: AllClear,
    concluded: set[Term],
    denied: Mapping[Term, set[str]],
    rules: Lexicon,
) -> dict[tuple[Term, frozenset[str]], str]:
    """The wording of each routine term of one section, with the grades that make it so, if any.

    `concluded` are terms that impressions state, and so are routine only with a grade. A
    deviation is left to be a variant.
    """
    everyone = patients_of(uses)
    by_term: dict[Term, dict[frozenset[str], list[Use]]] = defaultdict(lambda: defaultdict(list))
    for use in uses:
        if use.phrase.needs_a_name and use.phrase.words[0].role != "value":
            by_term[use.phrase.term][use.clause.grades].append(use)

    def is_routine(among: Sequence[Use]) -> bool:
        suspect = among[0].phrase.term in concluded or reads_like_finding(among[0], denied, rules)
        return all_clear.is_routine(patients_of(among), everyone, suspect)

    routine = {}
    for term, graded in by_term.items():
        every_use = [use for among in graded.values() for use in among]
        # "Trace regurgitation" may be routine where "severe regurgitation" never is.
        never = any(
            len(patients := patients_of(among)) >= _FEWEST_UNCLEARED
            and not patients & all_clear.broadly
            for among in graded.values()
        )
        cleared = patients_of(every_use) & all_clear.broadly
        never |= term in concluded and len(cleared) < _UBIQUITOUS * len(all_clear.broadly)
        never |= frozenset() not in graded and reads_like_finding(every_use[0], denied, rules)
        choices = (
            {g: among for g, among in graded.items() if g}
            if never
            else {frozenset[str](): every_use}
        )
        for grades, among in choices.items():
            lead = max(among, key=lambda use: len(use.patients))
            if is_routine(among) and (
                grades or not any(w.role == "deviation" for w in lead.phrase.words)
            ):
                words = (word for word in lead.clause.words if word.role == "grade" and grades)
                before = [lead.clause.text[word.start : word.end].lower() for word in words]
                routine[term, grades] = rules.space.join([*before, wording(lead, rules)])
    return routine
