"""From raw reports to sections that are safe to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foreread.language.blanks import blank
from foreread.language.lexicon import Lexicon
from foreread.language.sections import IMPRESSION, Layout, split
from foreread.language.vocabulary import Vocabulary
from foreread.study import Study


@dataclass(frozen=True, slots=True)
class Report:
    """A report by section, with identifiers, measurements and rare wording blanked."""

    study_id: str
    patient_id: str
    sections: dict[str, str]
    impression: str = ""

    def text(self, layout: Layout) -> str:
        parts = [(s.heading, self.sections.get(s.name, "")) for s in layout.sections]
        parts.append((layout.impression or "", self.impression))
        return "\n".join(
            f"{heading}: {body}" if heading else body for heading, body in parts if body
        )

    def described(self, section: str, layout: Layout) -> str:
        """What the report says of a section: with only one, the impression is about it too."""
        text = self.sections.get(section, "")
        return f"{text}\n{self.impression}".strip() if len(layout.sections) == 1 else text


def read_report(study: Study, layout: Layout, lexicon: Lexicon) -> Report:
    parts = split(blank(study.report, lexicon), layout, lexicon)
    impression = parts.pop(IMPRESSION, "")
    if not parts and impression and len(layout.sections) == 1:
        parts = {layout.sections[0].name: impression}
    return Report(study.id, study.patient_id, parts, impression)


def withhold_private(
    reports: Sequence[Report], lexicon: Lexicon, min_patients: int, approved: Iterable[str] = ()
) -> list[Report]:
    texts = ((r.patient_id, t) for r in reports for t in (*r.sections.values(), r.impression))
    withhold = Vocabulary(texts, lexicon, min_patients, approved).withhold
    return [
        Report(
            report.study_id,
            report.patient_id,
            {name: withhold(text) for name, text in report.sections.items()},
            withhold(report.impression),
        )
        for report in reports
    ]
