"""One HTML page, needing no other file, on which a clinician corrects a taxonomy.

A browser has no labeller. So the page is told how this one reads each wording, and at which sites
the archive uses it, which is enough to merge findings without losing a mention.
"""

import base64
import hashlib
import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from foreread.language.labeller import Reading, phrase_of
from foreread.language.parse.phrases import Phrase, Term, phrases
from foreread.language.privacy.blanks import BLANK, IDENTIFYING
from foreread.language.rules.lexicon import extended, lexicon
from foreread.language.rules.words import WITHHELD
from foreread.language.taxonomy.findings import FORMAT, OTHER, Finding, names_something
from foreread.language.taxonomy.uses import Use, patients_of, wording, writers
from foreread.runtime.pages import page

if TYPE_CHECKING:
    from foreread.training.labels import Labelling

Json = dict[str, Any]

_SCRIPTS = ("texts.js", "edits.js", "yaml.js", "dom.js", "page.js")  # each needs those before it
_EXAMPLES = 4  # of a wording: as many lines as a finding's controls take up beside them
_CANDIDATES = 12  # a wording's clearest sentences, among which the most varied are chosen
_CONTEXT = 120  # bytes on each side of a highlight, so about as wide in Chinese as in English
_FEWEST_PATIENTS = 3  # fewer, and a clause is one patient's story rather than the archive's habit
_MOST_UNKNOWN = 30  # clauses of a section; more would not fit into a short sitting
# A rare word's blank says nothing of who the patient is, and a rare finding may have no other text.
_PERSONAL = IDENTIFYING - {WITHHELD}


class _Occurrence(NamedTuple):
    """The slice of a phrase that one term matches."""

    use: Use
    start: int
    end: int


def taxonomy_page(labelling: "Labelling") -> str:
    """The page's HTML. The file that it saves has the same header as one that `label` writes."""
    taxonomy = labelling.taxonomy
    sections = [_SectionWording(labelling, section.name) for section in labelling.layout.sections]
    by_name = {section.name: section for section in sections}
    header = takewhile(lambda line: line.startswith("#"), taxonomy.to_yaml().splitlines())
    archive = taxonomy.model_dump(mode="json") | {
        "format": FORMAT,
        "header": list(header),
        "fields": list(Finding.model_fields),
        "other": OTHER,
        "sections": list(by_name),
        "findings": [by_name[f.section].finding(f) for f in taxonomy.findings],
        "unknown": [clause for section in sections for clause in section.not_understood()],
    }
    script, style = "\n".join(map(_template, _SCRIPTS)), _template("page.css")
    return page(
        "foreread.training",
        "taxonomy.html",
        archive=archive,
        script=script,
        style=style,
        script_hash=_policy_hash(script),
        style_hash=_policy_hash(style),
    )


class _SectionWording:
    """Where one section's reports use each term, and what they say that no term covers."""

    def __init__(self, labelling: "Labelling", name: str) -> None:
        self.name = name
        taxonomy, reports = labelling.taxonomy, labelling.reports.values()
        self._labeller = labeller = labelling.labeller.sections[name]
        self._rules = taxonomy.rules
        self._plain_rules = extended(lexicon(taxonomy.language), taxonomy.anatomy)
        labelled = {
            (report.patient_id, label)
            for report in reports
            for label in labelling.labels[report.study_id].get(name, ())
        }
        self._patients = Counter(label for _, label in labelled)
        self._stated: dict[tuple[str, Term], list[_Occurrence]] = defaultdict(list)
        self._sites: dict[Term, set[str | None]] = defaultdict(set)
        self._unnamed: dict[tuple[str, Term], list[Use]] = defaultdict(list)
        texts = (
            (report.patient_id, report.described(name, labelling.layout))
            for report in reports
            if name in report.sections
        )
        for sentence, patients in writers(texts, labeller.lexicon).items():
            for at, (clause, here) in enumerate(phrases(sentence, labeller.lexicon)):
                for phrase in (phrase for phrase in here if phrase.is_stated):
                    use = Use(sentence, clause, phrase, patients)
                    self._record(use, labeller.read(sentence)[at])

    def _record(self, use: Use, reading: Reading) -> None:
        phrase = use.phrase
        findings = next((m.findings for m in reading.mentions if m.phrase == phrase), [])
        for start, end in phrase.parts():
            term = phrase.term[start:end]
            self._sites[term].add(phrase.site)
            for finding in findings:
                self._stated[finding.name, term].append(_Occurrence(use, start, end))
        if reading.other and not findings and phrase.needs_a_name:
            self._unnamed[use.clause.text, phrase.term].append(use)

    def finding(self, finding: Finding) -> Json:
        read = {text: phrase_of(text, self._rules) for text in finding.terms}
        occurrences: dict[str, list[_Occurrence]] = defaultdict(list)
        for term in {phrase.term for phrase in read.values()}:
            # "Opacities" and "bone opacity" are one term. A mention goes to the one with its site.
            texts = {p.site: text for text, p in reversed(read.items()) if p.term == term}
            usual = texts.get(None) or texts.get(finding.site) or texts[next(reversed(texts))]
            for occurrence in self._stated[finding.name, term]:
                occurrences[texts.get(occurrence.use.phrase.site, usual)].append(occurrence)
        return finding.model_dump(mode="json") | {
            "terms": [self._wording(text, finding.site, occurrences[text]) for text in read],
            "count": self._patients[finding.name],
            "counts": {q: self._patients[finding.label(q)] for q in finding.qualifiers},
        }

    def not_understood(self) -> list[Json]:
        """The commonest clauses that are an "other finding", each with the wording to decide on."""
        rows = []
        for (clause, term), uses in self._unnamed.items():
            patients = len(patients_of(uses))
            if patients < _FEWEST_PATIENTS or _is_personal(clause):
                continue
            text = wording(uses[0], self._rules)
            # A clause can hold normal wording beside what was not understood.
            known = not any(r.other or r.mentions for r in self._labeller.read(text))
            if known or not self._reads_as(text, term):
                continue
            occurrences = [_Occurrence(use, 0, len(term)) for use in uses]
            alone = _Occurrence(uses[0]._replace(sentence=clause), 0, len(term))
            rows.append(
                {
                    "section": self.name,
                    "count": patients,
                    "clause": _highlighted(alone),
                    "term": self._wording(text, None, occurrences),
                    "graded": self._graded(uses[0], text),
                }
            )
        return heapq.nlargest(_MOST_UNKNOWN, rows, key=lambda row: row["count"])

    def _wording(self, text: str, site: str | None, occurrences: Sequence[_Occurrence]) -> Json:
        """`seen` are the sites where it states its finding, and `elsewhere` those where not."""
        phrase = phrase_of(text, self._rules)
        seen = Counter(occurrence.use.phrase.site for occurrence in occurrences)
        sites = filter(None, dict.fromkeys([site, *seen]))
        placed = ((at, next(self._naming_site(text, phrase, at), None)) for at in sites)
        return {
            "text": text,
            "key": "|".join(phrase.term),
            "site": phrase.site,
            "deviates": phrase.only_deviates,
            "seen": [at for at, _ in seen.most_common()],
            "elsewhere": sorted(filter(None, self._sites[phrase.term] - seen.keys())),
            "placed": [{"site": at, "text": named} for at, named in placed if named],
            "examples": _examples(occurrences),
        }

    def _naming_site(self, text: str, phrase: Phrase, site: str) -> Iterator[str]:
        """Ways to write a term so that it matches at `site`, whatever its finding's own site is."""
        space = self._rules.space
        bare = space.join(text[w.start : w.end] for w in phrase.words if w.role != "site")
        for named in (text, f"{site}{space}{bare}", f"{site}{space}{text}"):
            if self._reads_as(named, phrase.term) and phrase_of(named, self._rules).site == site:
                yield named

    def _graded(self, use: Use, text: str) -> str | None:
        """To call "trace fluid" normal must not make all fluid normal."""
        clause, words = use.clause, use.phrase.words
        grades = [word for word in clause.words if word.role == "grade"]
        if all(word in words for word in grades):
            graded = clause.text[words[0].start : words[-1].end].lower()
        else:
            graded = self._rules.space.join([*(clause.text[w.start : w.end] for w in grades), text])
        return graded if grades and self._reads_as(graded, use.phrase.term) else None

    def _reads_as(self, text: str, term: Term) -> bool:
        rules = self._plain_rules
        return names_something(text, rules) and phrase_of(text, rules).term == term


def _examples(occurrences: Sequence[_Occurrence]) -> list[tuple[str, str, str]]:
    """Common sentences with few blanks, each as unlike those before it as it can be."""

    def clarity(occurrence: _Occurrence) -> tuple[bool, float, int]:
        sentence, _, _, patients = occurrence.use
        return WITHHELD not in sentence, len(patients) / (1 + sentence.count("[")), -len(sentence)

    shown = {o.use.sentence: o for o in occurrences if not _is_personal(o.use.sentence)}
    clearest = heapq.nlargest(_CANDIDATES, shown.values(), key=clarity)
    left = {o.use.sentence: set(pairwise(o.use.sentence.lower())) for o in clearest}
    chosen: list[str] = []
    said: set[tuple[str, str]] = set()
    while left and len(chosen) < _EXAMPLES:
        chosen.append(min(left, key=lambda s: (s.count("["), len(left[s] & said) / len(left[s]))))
        said |= left.pop(chosen[-1])
    return [_highlighted(shown[sentence]) for sentence in chosen]


def _highlighted(occurrence: _Occurrence) -> tuple[str, str, str]:
    """The sentence in three pieces, of which the middle one is the term."""
    (sentence, clause, phrase, _), start, end = occurrence
    words = phrase.words if end - start == len(phrase.term) else phrase.content[start:end]
    offset = sentence.find(clause.text)
    first, last = offset + words[0].start, offset + words[-1].end
    before = _shortened(sentence[:first][::-1])[::-1]
    return before, sentence[first:last], _shortened(sentence[last:].rstrip())


def _shortened(text: str) -> str:
    kept = text.encode()[:_CONTEXT].decode(errors="ignore")
    return text if kept == text else re.sub(r"[A-Za-z]*$", "…", kept, count=1)


def _is_personal(text: str) -> bool:
    return not _PERSONAL.isdisjoint(BLANK.findall(text))


def _template(name: str) -> str:
    return files("foreread.training").joinpath("templates", name).read_text("utf-8")


def _policy_hash(inline: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
