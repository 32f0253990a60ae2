"""The path from probabilities and notes to a section's text, with no images and no training."""

import numpy as np
from making import labelled

from foreread.drafting.notes.reader import NoteReader
from foreread.evidence import Evidence, Told
from foreread.model.decider import Decider
from foreread.vision.heads.columns import LabelColumns
from foreread.writing.impression import write_impression
from foreread.writing.phrasebook.book import CaseText, collect_phrasebook
from foreread.writing.section import SectionWriter


class Clinic:
    """One section of an archive that has each report that many times."""

    def __init__(self, counts, section="", template="", labelling=None):
        labelling = labelling or labelled(counts)
        self.counts, self.taxonomy, self.name = counts, labelling.taxonomy, section
        self.labels = self.taxonomy.labels(section)
        self.abnormal = self.taxonomy.abnormal(section)
        self.texts = {
            study: CaseText(r.sections[section], r.impression, labelling.labels[study][section])
            for study, r in labelling.reports.items()
            if section in r.sections
        }
        cases, columns = list(self.texts.values()), LabelColumns(self.labels)
        truth = np.array([columns.row(bool(c.labels & self.abnormal), c.labels) for c in cases])
        book = collect_phrasebook(cases, template, self.taxonomy, section)
        [own] = [s for s in labelling.layout.sections if s.name == section]
        self.decider = Decider(self.taxonomy, section, truth)
        self.writer = SectionWriter(own, book, list(self.texts), self.taxonomy)
        self.notes = NoteReader(labelling.layout, self.taxonomy)

    def evidence(self, chances=(), notes=""):
        """`chances` are the likely labels, or labels with their probabilities."""
        chances = chances if isinstance(chances, dict) else dict.fromkeys(chances, 0.98)
        assert set(chances) <= set(self.labels), self.labels
        parents, probabilities = self.taxonomy.parents(self.name), {}
        for label in self.labels:
            unlikely = 0.001 * probabilities.get(parents.get(label), 1)
            probabilities[label] = chances.get(label, unlikely)
        abnormal = max(probabilities[label] for label in self.abnormal)
        told = self.notes.read(notes, [self.name]).get(self.name, Told())
        verdict = self.decider.verdict(probabilities, abnormal, told)
        return Evidence(verdict, probabilities, self.decider.suggestions(probabilities, verdict))

    def section(self, chances=(), notes=""):
        evidence = self.evidence(chances, notes)
        return self.writer.finish(self.writer.compose(evidence), evidence, ())

    def text(self, chances=(), notes=""):
        return self.section(chances, notes).text

    def impression(self, chances=(), notes=""):
        conclusions = self.writer.conclusions(self.evidence(chances, notes))
        sections = [self.section(chances, notes)]
        return write_impression("Impression", sections, conclusions, self.taxonomy, "Normal.").text


CHEST = Clinic(
    {
        "The heart is normal. The lungs are clear. No effusion.": 30,
        "The heart is normal. A 12 mm nodule in the left lung. No effusion.": 8,
        "The heart is normal. A 9 mm nodule in the right lung. No effusion.": 6,
        "The heart is enlarged. The lungs are clear. No effusion.": 8,
        "The heart is normal. The lungs are clear. Small effusion, larger than before.": 6,
        "The heart is normal. The lungs are clear. No effusion. Right pneumothorax.": 6,
        "Stable scarring.": 6,
        "The heart is normal. The wires are intact. Sequestration.": 2,
    }
)
_NECK = "颈部未见肿大淋巴结。"
THYROID = Clinic(
    {
        f"甲状腺大小正常，回声均匀，未见结节。{_NECK}": 30,
        f"甲状腺大小正常，左叶可见低回声结节，大小约1cm，边界清晰。{_NECK}": 14,
        f"甲状腺大小正常，右叶可见无回声结节，大小约1cm，边界清晰。{_NECK}": 14,
        f"甲状腺大小正常，右叶可见结节，大小约2cm，内见钙化，边界欠清晰。{_NECK}": 8,
        f"甲状腺增大，回声均匀，未见结节。{_NECK}": 8,
    }
)
