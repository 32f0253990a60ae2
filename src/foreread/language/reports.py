"""From raw reports to sections that are safe to learn from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from foreread.draft import headed
from foreread.language.privacy.blanks import blank
from foreread.language.privacy.vocabulary import Vocabulary
from foreread.language.rules.lexicon import Lexicon
from foreread.language.sections import IMPRESSION, Layout, split
from foreread.study import Study

Labels = dict[str, set[str]]  # a report's labels, for each section that it describes


@dataclass(frozen=True, slots=True)
class Report:
    """A report by section, with identifiers, measurements and rare wording blanked."""

    study_id: str
    patient_id: str
    sections: dict[str, str]
    impression: str = ""

    def text(self, layout: Layout) -> str:
        return report_text(self.sections, layout, self.impression)

    def described(self, section: str, layout: Layout) -> str:
        """What the report says of a section: with only one, the impression is about it too."""
        text = self.sections.get(section, "")
        return f"{text}\n{self.impression}".strip() if len(layout.sections) == 1 else text


def report_text(sections: Mapping[str, str], layout: Layout, impression: str = "") -> str:
    """Sections by name as one report, under the archive's headings and in its order."""
    parts = [(section.heading, sections.get(section.name, "")) for section in layout.sections]
    parts.append((layout.impression or "", impression))
    return "\n".join(headed(heading, body) for heading, body in parts if body)


def read_report(study: Study, layout: Layout, lexicon: Lexicon) -> Report:
    parts = split(blank(study.report, lexicon), layout, lexicon)
    impression = parts.pop(IMPRESSION, "")
    if not parts and impression and len(layout.sections) == 1:
        parts = {layout.sections[0].name: impression}
    return Report(study.id, study.patient_id, parts, impression)


def withholder(
    reports: Sequence[Report], lexicon: Lexicon, min_patients: int, approved: Iterable[str] = ()
) -> Callable[[Report], Report]:
    """Takes from any report its names, and the wording that too few of `reports` share."""
    texts = ((r.patient_id, t) for r in reports for t in (*r.sections.values(), r.impression))
    withhold = lru_cache(maxsize=20_000)(
        Vocabulary(texts, lexicon, min_patients, approved).withhold
    )
    return lambda report: Report(
        report.study_id,
        report.patient_id,
        {name: withhold(text) for name, text in report.sections.items()},
        withhold(report.impression),
    )
