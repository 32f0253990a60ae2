"""Label whole reports: each section, each fetus or lesion, and what only the impression says."""

from collections import defaultdict

from foreread.language.labeller import Labeller
from foreread.language.layout.sections import Layout
from foreread.language.layout.splitting import UNPLACED
from foreread.language.parse.sentences import sentences
from foreread.language.reports import Labels, Report
from foreread.language.taxonomy.findings import OTHER, Taxonomy


class ReportLabeller:
    """Reads every part of a report with the part of the taxonomy that applies to it."""

    def __init__(self, layout: Layout, taxonomy: Taxonomy) -> None:
        self._layout, self._rules = layout, taxonomy.rules
        self.sections = {s.name: Labeller(taxonomy, s.name) for s in layout.sections}
        self._abnormal = {name: taxonomy.abnormal(name) for name in self.sections}
        self._unplaced = Labeller(taxonomy, UNPLACED)

    def labels(self, report: Report) -> Labels:
        labels = {
            name: self.sections[name].labels(report.described(name, self._layout))
            for name in report.sections
        }
        if len(self._layout.sections) > 1:
            for sentence in sentences(report.impression, self._rules):
                self._conclude(sentence, labels)
        return labels

    def by_subject(self, report: Report) -> dict[tuple[str, str], set[str]]:
        """The labels of each fetus or numbered lesion, by section and subject."""
        labels: dict[tuple[str, str], set[str]] = defaultdict(set)
        for section, subject, text in report.subjects:
            labels[section, subject] |= self.sections[section].labels(text)
        return labels

    def asserts_elsewhere(self, report: Report) -> bool:
        """Whether the text that has no section is anything but normal."""
        return bool(self._unplaced.labels(report.unplaced))

    def _conclude(self, sentence: str, labels: Labels) -> None:
        """A finding in the impression is never lost, though no section above it states one."""
        read = {
            name: self.sections[name].labels(sentence) & self._abnormal[name] for name in labels
        }
        if not read or not all(read.values()):
            return  # some section knows all of it to be normal
        named = {name: said - {OTHER} for name, said in read.items() if said != {OTHER}}
        if any(said & labels[name] for name, said in named.items()):
            return
        sites = set(self._rules.sites(sentence))
        organs = [
            s.name for s in self._layout.sections if s.name in labels and sites & set(s.sites)
        ]
        if len(named) == 1 and (not organs or named.keys() <= set(organs)):
            [(name, said)] = named.items()
            if OTHER not in read[name]:
                labels[name] |= said
                return
        general = [self._layout.general] if self._layout.general in labels else []
        if not any(labels[name] & self._abnormal[name] for name in organs or labels):
            for name in organs or general or labels:
                labels[name or ""].add(OTHER)
