"""One section's phrasebook: all that the composer knows of how the archive writes."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from foreread.language.labeller import Labeller
from foreread.language.taxonomy.findings import OTHER, Taxonomy
from foreread.runtime.stored import Stored
from foreread.writing.phrasebook.entries import Entry, collect_entries
from foreread.writing.phrasebook.passages import Passage, passages
from foreread.writing.phrasebook.styles import sort_by_style
from foreread.writing.phrasebook.template import Normal, Placement, TemplateLearner

# Cases that are read. More would teach little, and take long on a large archive.
_MOST_CASES = 20_000


class CaseText(NamedTuple):
    """A case's blanked section and impression, and the labels that it was trained with."""

    text: str
    impression: str
    labels: Set[str]


class Style(Stored):
    """One way in which the archive writes a section. `has_normal` is whether normal cases use it.

    `entries` and `placements` are by subject: a finding, or the slot of values such as "breech".
    """

    template: tuple[Normal, ...]
    entries: dict[str, Entry]
    placements: dict[str, Placement]
    has_normal: bool


class Phrasebook(Stored):
    """How an archive writes one section.

    The first of the `styles` is learned from all cases, and any other from those that `style_of`
    gives its number. `conclusions` are the entries of the impression. `ends_with_stop` is false for
    an archive of short readings that have no full stop.
    """

    styles: tuple[Style, ...]
    style_of: tuple[int, ...]
    conclusions: dict[str, Entry]
    ends_with_stop: bool


def collect_phrasebook(
    cases: Sequence[CaseText],
    own_template: str,
    taxonomy: Taxonomy,
    section: str,
) -> Phrasebook:
    """From a section's cases, and the clinic's own template if it gave one."""
    labeller, rules = Labeller(taxonomy, section), taxonomy.rules
    texts, impressions, known = zip(*cases[:_MOST_CASES], strict=True)
    *cut, own = passages([*texts, own_template], labeller)
    findings, abnormal = taxonomy.of(section), taxonomy.abnormal(section)
    names = {finding.name for finding in findings} | {OTHER}
    labels = [(labeller.labels(t) | given) & names for t, given in zip(texts, known, strict=True)]
    normal = {number for number, found in enumerate(labels) if found.isdisjoint(abnormal)}
    organs = {finding.name: rules.organ(finding.site) for finding in findings}
    given = [passage for passage in own if not passage.subjects]

    def style(members: dict[int, list[Passage]]) -> Style:
        learner = TemplateLearner(members, labels, normal, given, labeller)
        template = learner.template(organs)
        return Style(
            template=template,
            entries=collect_entries(members, labeller),
            placements=learner.placements(template),
            has_normal=learner.has_normal,
        )

    usual = style(dict(enumerate(cut)))
    style_of = [0] * len(cut) if given else sort_by_style(cut, usual.template)
    others = (
        style({at: case for at, case in enumerate(cut) if style_of[at] == number})
        for number in range(1, max(style_of) + 1)
    )
    slots = {finding.name: finding.slot for finding in findings}
    # An impression speaks of every section, and only some of it of this one's findings.
    concluded = [
        [p for p in case if not {*found, *map(slots.get, found)}.isdisjoint(p.subjects)]
        for case, found in zip(passages(impressions, labeller), labels, strict=True)
    ]
    stopped = sum(rules.stop.strip() in text for text in texts)
    return Phrasebook(
        styles=(usual, *others),
        style_of=tuple(style_of),
        conclusions=collect_entries(dict(enumerate(concluded)), labeller),
        ends_with_stop=2 * stopped > len(texts),
    )
