"""Learn which lines an archive's reports carry whatever they say of the patient."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from foreread.language.layout import routine_lines as routine
from foreread.language.layout.headings import Line
from foreread.language.layout.splitting import EDGE_LINES, IMPRESSION, Split
from foreread.language.parse.phrases import phrases
from foreread.language.parse.sentences import sentences
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import MEASUREMENT, QUALIFIERS

FEWEST_REPORTS = 10  # below this, that all reports share a line shows nothing
_ALWAYS = 0.95
_ROUTINE = 0.3  # of the reports have a field or a disclaimer, for it to be routine
_SOME = 0.05
_HEADING = {"plain", "site", "aspect", "and", "or", "comma"}
_FOOTNOTE = 6  # words, at least, in a line that is too long to recur by chance


def are_signed(reports: Sequence[list[Line]], rules: Lexicon) -> bool:
    """Whether a fair number of the reports begin or end with a bare name."""
    edges = (
        [
            *sentences(report[0].body, rules)[:1],
            *sentences(report[-1].body, rules)[-1:],
            *(line.text for line in report[-EDGE_LINES:]),
        ]
        for report in reports
        if len(report) > 1 or (report and len(sentences(report[0].body, rules)) > 1)
    )
    signatures = sum(any(map(routine.is_bare_name, edge)) for edge in edges)
    return signatures >= max(FEWEST_REPORTS, _SOME * len(reports))


def find_fields(reports: Sequence[list[Line]], rules: Lexicon) -> list[str]:
    """Unknown headings over nothing clinical, or above the heading of the findings."""
    idle: dict[str, list[bool]] = defaultdict(list)
    descriptive = ("aspect", "measure", "hedge", "seeing", *QUALIFIERS)
    for report in reports:
        roles = [rules.heading_role(line.heading) for line in report]
        for at, line in enumerate(report):
            if line.heading and line.body and not roles[at] and len(report) > 1:
                clinical = routine.sounds_clinical(line.text, rules)
                clinical |= not routine.roles_of(line.text, rules).isdisjoint(descriptive)
                above = "body" in roles[at:] and not routine.sounds_clinical(line.heading, rules)
                idle[line.heading.casefold()].append(above or not clinical)
    return sorted(
        name
        for name, uses in idle.items()
        if len(uses) >= _ROUTINE * len(reports) and sum(uses) >= _ALWAYS * len(uses)
    )


def find_boilerplate(reports: Sequence[Split], rules: Lexicon) -> tuple[str, ...]:
    """Sentences that most reports have and that describe no patient, and whole footnotes."""
    counts: Counter[str] = Counter()
    at_edge: Counter[str] = Counter()
    written: dict[str, str] = {}
    for report in reports:
        said = [s for passage in report.passages for s in sentences(passage.text, rules)]
        written |= {routine.sentence_key(sentence): sentence for sentence in said}
        counts.update(set(map(routine.sentence_key, said)))
        ends = (report.passages[0], *report.passages[-2:]) if len(report.passages) > 1 else ()
        at_edge.update({routine.sentence_key(s) for p in ends for s in sentences(p.text, rules)})

    # "LIGAMENTS", alone on a line above others in a report that is not all capitals, is a heading.
    headings = Counter(
        routine.sentence_key(line.text)
        for report in reports
        for line, below in pairwise(report.passages)
        if line.text.isupper() and line.text[-1].isalpha() and not below.text.isupper()
        if line.place == below.place != IMPRESSION
        and routine.roles_of(line.text, rules) <= _HEADING
    )

    def is_boilerplate(key: str) -> bool:
        sentence, share = written[key], counts[key] / len(reports)
        roles, edge = routine.roles_of(sentence, rules), at_edge[key] >= _ALWAYS * counts[key]
        about_the_test = not roles.isdisjoint(("study", "paperwork"))
        if headings[key] >= _ALWAYS * len(reports):
            return True
        if about_the_test and edge and not roles.isdisjoint(("not", "absence", "hedge", "purpose")):
            return share >= _ROUTINE  # a disclaimer, which may well name organs and diseases
        measures = (
            not roles.isdisjoint(("measure", "article", *QUALIFIERS))
            or sentence.count(MEASUREMENT) > 1
        )
        if measures or routine.sounds_clinical(sentence, rules):
            return False
        # A word or two in every report may be a specialist clinic's one disease.
        return share >= _ALWAYS and (
            about_the_test or _words(sentence, rules) >= (2 if edge else 4)
        )

    common = (key for key, count in counts.items() if count >= FEWEST_REPORTS)
    return tuple(sorted({*filter(is_boilerplate, common), *_footnotes(reports, rules)}))


def _footnotes(reports: Sequence[Split], rules: Lexicon) -> set[str]:
    """Long lines below the impression that follow "normal" too, and that the body never says.

    A grading scale is one. It names every disease, so only its indifference gives it away.
    """
    uses: Counter[str] = Counter()
    after_normal: Counter[str] = Counter()
    for report in reports:
        first, *rest = [part.text for part in report.passages if part.place == IMPRESSION] or [""]
        notes = {routine.sentence_key(line) for line in rest if _words(line, rules) >= _FOOTNOTE}
        uses.update(notes)
        after_normal.update(notes if notes and _only_reassures(first, rules) else ())
    in_body = {
        routine.sentence_key(sentence)
        for text in {p.text for report in reports for p in report.passages if p.place != IMPRESSION}
        for sentence in sentences(text, rules)
    }
    return {
        note
        for note, count in uses.items()
        if count >= max(FEWEST_REPORTS, _SOME * len(reports))
        and after_normal[note] >= _SOME * count
        and note not in in_body
        and not _only_reassures(note, rules)
    }


def _only_reassures(text: str, rules: Lexicon) -> bool:
    read = [pair for sentence in sentences(text, rules) for pair in phrases(sentence, rules)]
    asserts = any(phrase.needs_a_name for _, here in read for phrase in here)
    return not asserts and any(clause.reassures and not clause.grades for clause, _ in read)


def _words(text: str, rules: Lexicon) -> float:
    return sum(token.isalnum() for token in rules.spelling(text)) / (1 if rules.space else 2)
