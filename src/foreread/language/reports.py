"""From raw reports to sections that are safe to learn from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from foreread.draft import headed
from foreread.language.layout.headings import lines
from foreread.language.layout.sections import Layout
from foreread.language.layout.splitting import IMPRESSION, UNPLACED, Passage, SetAside, split
from foreread.language.privacy.blanks import blank, blank_lines, tidy
from foreread.language.privacy.vocabulary import Vocabulary
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Taxonomy
from foreread.study import Study

Labels = dict[str, set[str]]  # a report's labels, for each section that it describes
# What can follow "Signed by:" and still be a name; a sentence of a history cannot.
_NAME_ALONE = re.compile(r"(?:[^\W\d_][\w'’-]*[.,]{0,2} ?){1,4}")


@dataclass(frozen=True, slots=True)
class Report:
    """A report by section, with names, identifiers and measurements blanked.

    `subjects` repeats what it says of each fetus or numbered lesion. `unplaced` is clinical text
    that belongs to none of the archive's sections.
    """

    study_id: str
    patient_id: str
    sections: dict[str, str]
    impression: str = ""
    unplaced: str = ""
    subjects: tuple[Passage, ...] = ()
    set_aside: tuple[SetAside, ...] = ()

    def text(self, layout: Layout) -> str:
        return report_text(self.sections, layout, self.impression)

    def described(self, section: str, layout: Layout) -> str:
        """What the report says of a section: with only one, the impression is about it too."""
        text = self.sections.get(section, "")
        return f"{text}\n{self.impression}".strip() if len(layout.sections) == 1 else text


class ReportReader:
    """Reads an archive's reports with the names that only the whole archive can show removed."""

    def __init__(
        self,
        studies: Sequence[Study],
        rules: Lexicon,
        min_shared: int,
        taxonomy: Taxonomy | None = None,
    ) -> None:
        """The vocabulary is learned from `studies`. A `taxonomy`'s wording is never held back."""
        self._rules = rules = taxonomy.rules if taxonomy else rules
        approved = [term for f in taxonomy.findings for term in f.terms] if taxonomy else []
        approved += taxonomy.normal_wording if taxonomy else ()
        tidied = {text: tidy(text, rules) for text in {study.report for study in studies}}
        self._blanked = {text: blank_lines(tidied[text], rules) for text in tidied}
        written = {line for text in tidied.values() for line in text.splitlines()}
        people = [name for line in written for name in _people(line, rules)]
        people += [name for study in studies for name in study.names]
        texts = ((study.patient_id, self._blanked[study.report]) for study in studies)
        self._vocabulary = Vocabulary(texts, rules, min_shared, approved, people)

    def blanked(self, study: Study) -> str:
        text = self._blanked.get(study.report) or blank(study.report, self._rules)
        return self._vocabulary.without_names(text)

    def read(self, study: Study, layout: Layout) -> Report:
        return _report(study, self.blanked(study), layout, self._rules)

    def without_rare_words(self, report: Report) -> Report:
        """The report as it may be stored or sent: with no word that only a few patients have."""
        withhold = self._vocabulary.without_rare_words
        return replace(
            report,
            sections={name: withhold(text) for name, text in report.sections.items()},
            impression=withhold(report.impression),
            unplaced=withhold(report.unplaced),
            subjects=tuple(part._replace(text=withhold(part.text)) for part in report.subjects),
            set_aside=tuple(line._replace(text=withhold(line.text)) for line in report.set_aside),
        )


def read_report(text: str, layout: Layout, rules: Lexicon) -> Report:
    """Text that is no part of an archive, such as a draft."""
    return _report(Study(""), blank(text, rules), layout, rules)


def report_text(sections: Mapping[str, str], layout: Layout, impression: str = "") -> str:
    """Sections by name as one report, under the archive's headings and in its order."""
    parts = [(section.heading, sections.get(section.name, "")) for section in layout.sections]
    parts.append((layout.impression or "", impression))
    return "\n".join(headed(heading, body) for heading, body in parts if body)


def _report(study: Study, blanked: str, layout: Layout, rules: Lexicon) -> Report:
    parts = split(blanked, layout, rules)
    sections = parts.texts()
    impression, unplaced = sections.pop(IMPRESSION, ""), sections.pop(UNPLACED, "")
    if not sections and impression and len(layout.sections) == 1:
        sections = {layout.sections[0].name: impression}
    subjects = tuple(part for part in parts.passages if part.place in sections)
    return Report(
        study.id,
        study.patient_id,
        sections,
        impression,
        unplaced,
        subjects if any(part.subject for part in subjects) else (),
        tuple(parts.set_aside),
    )


def _people(line: str, rules: Lexicon) -> list[str]:
    """The names that a line gives as such: after a title, or after "Signed by"."""
    named = [match[0] for match in re.finditer(rules.patterns["name"], line)]
    if ":" in line or "：" in line:
        for heading, body, _ in lines(line, frozenset(), rules):
            if rules.heading_role(heading) == "person" and _NAME_ALONE.fullmatch(body):
                named.append(body)
    return [re.sub(rules.patterns["title"], "", name) for name in named]
