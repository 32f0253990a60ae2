"""Learn an archive's layout from its reports: which headings are organs, and what is routine."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from foreread.language.layout import routine_lines as routine
from foreread.language.layout.boilerplate import (
    FEWEST_REPORTS,
    are_signed,
    find_boilerplate,
    find_fields,
)
from foreread.language.layout.headings import Line, is_organ, is_question, lines
from foreread.language.layout.keywords import examined_apart, named_after, usual_order
from foreread.language.layout.sections import Layout, Section
from foreread.language.layout.splitting import IMPRESSION, LOOSE, UNPLACED, Split, by_headings
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import REASSURING

_SAMPLE = 3000  # reports, evenly spread; a layout shows long before that
_COMMON = 0.02  # of the reports have a heading, for it to get a section
_DESCRIBING = 0.2  # of an unknown heading's texts call something normal, for it to be an organ
_ORGANS_SHARE = 0.35  # of the text stands under organs' headings, for them to be the layout
_GENERAL = 0.1  # of the reports have text under no organ, for that to get a section


def find_layout(
    reports: Sequence[str], rules: Lexicon, min_reports: int, organs: Sequence[str] = ()
) -> Layout:
    """The layout of blanked `reports`. `organs` are the names that the images go by, if any."""
    reports = reports[:: len(reports) // _SAMPLE + 1]
    enough = max(min(min_reports, len(reports)), _COMMON * len(reports))
    cut = [[line for line in lines(text, frozenset(), rules) if line.text] for text in reports]
    spellings = Counter(
        heading for report in cut for heading in dict.fromkeys(line.heading for line in report)
    )

    def commonest(role: str) -> str | None:
        used = [
            heading for heading, _ in spellings.most_common() if rules.heading_role(heading) == role
        ]
        return used[0] if sum(map(spellings.__getitem__, used)) >= len(reports) / 2 else None

    body = commonest("body") or ""
    whole = Layout(sections=(Section(name=body, heading=body),), impression=commonest("impression"))
    sections = _organ_sections(reports, cut, rules, enough)
    layout = whole.model_copy(update={"sections": sections, "general": body}) if sections else whole
    layout = _with_routine(layout, reports, cut, rules)
    split = [by_headings(text, layout, rules) for text in reports]
    if sections and _are_the_layout(sections, split):
        loose = sum(LOOSE in report.texts() for report in split)
        if loose < max(enough, _GENERAL * len(reports)):
            return layout.model_copy(update={"general": None})
        return layout.model_copy(update={"sections": (*whole.sections, *sections)})
    layout = layout.model_copy(update={"sections": whole.sections, "general": None})
    texts = [by_headings(text, layout, rules).texts().get(LOOSE, "") for text in reports]
    by_keyword = named_after(organs, rules) if organs else examined_apart(texts, rules, enough)
    return layout.model_copy(update={"sections": by_keyword}) if len(by_keyword) > 1 else layout


def _organ_sections(
    reports: Sequence[str], cut: list[list[Line]], rules: Lexicon, enough: float
) -> tuple[Section, ...]:
    """A heading is an organ only on evidence: its own words, or text that describes anatomy."""
    # Where headings have their own lines, a colon inside a line marks something smaller.
    lined = sum(sum(_is_candidate(line, rules) for line in report) > 1 for report in cut)
    if lined < 0.2 * len(cut):
        cut = [[line for line in lines(text, None, rules) if line.text] for text in reports]
    uses: dict[str, list[str]] = defaultdict(list)
    repeats: Counter[str] = Counter()
    for report in cut:
        headed = _headed_texts(report, rules)
        counts = Counter(heading.casefold() for heading, _ in headed)
        repeats.update(name for name, count in counts.items() if count > 1)
        for name, text in {heading.casefold(): text for heading, text in headed}.items():
            uses[name].append(text)

    def describes(text: str) -> bool:
        return not routine.roles_of(text, rules).isdisjoint((*REASSURING, "negation", "healthy"))

    names = {
        name
        for name, texts in uses.items()
        if len(texts) >= enough and repeats[name] <= len(texts) / 2
        if is_organ(name, rules)
        or (
            (
                "plain" in routine.roles_of(name, rules)
                or rules.sites(name)
                or "healthy" in routine.roles_of(name, rules)
            )
            and sum(map(describes, texts)) >= _DESCRIBING * len(texts)
        )
    }
    orders = [
        [line.heading for line in report if line.heading.casefold() in names] for report in cut
    ]
    return _sections(orders, rules) if sum(map(bool, orders)) >= len(cut) / 2 else ()


def _is_candidate(line: Line, rules: Lexicon) -> bool:
    return (
        bool(line.heading) and not rules.heading_role(line.heading) and not is_question(line, rules)
    )


def _headed_texts(report: list[Line], rules: Lexicon) -> list[tuple[str, str]]:
    """Each heading that could be an organ's, with the text that stands directly under it."""
    headed, concluding = [], False
    for line, following in zip(report, [*report[1:], Line("", "", "")], strict=True):
        role = rules.heading_role(line.heading)
        concluding = role == "impression" or (concluding and role != "body")
        opens_group = is_organ(following.heading, rules) or rules.heading_role(following.heading)
        subgroups = following.heading and not is_organ(line.heading, rules)
        text = line.body or ("" if opens_group or subgroups else following.text)
        numbered = any(character.isdigit() for character in line.heading)
        if text and _is_candidate(line, rules) and not concluding and not numbered:
            headed.append((line.heading, text))
    return headed


def _are_the_layout(sections: Sequence[Section], split: Sequence[Split]) -> bool:
    """A heading or two beside a full body are lines of that body, and never displace it."""
    lengths: Counter[bool] = Counter()
    for place, _, text in (passage for report in split for passage in report.passages):
        lengths[place not in (LOOSE, UNPLACED)] += len(text) * (place != IMPRESSION)
    share = lengths[True] / max(lengths.total(), 1)
    return share >= (_ORGANS_SHARE if len(sections) > 1 else 1 - _GENERAL)


def _sections(orders: list[list[str]], rules: Lexicon) -> tuple[Section, ...]:
    """One section for headings that name the same organs and never share a report."""
    reports: dict[str, set[int]] = defaultdict(set)
    for number, order in enumerate(orders):
        for heading in order:
            reports[heading].add(number)
    groups: list[list[str]] = []
    for heading in sorted(reports, key=lambda h: (-len(reports[h]), h)):
        for group in groups:
            alike = _organ_words(heading, rules) == _organ_words(group[0], rules) != set()
            apart = not any(reports[heading] & reports[other] for other in group)
            if heading.casefold() == group[0].casefold() or (alike and apart):
                group.append(heading)
                break
        else:
            groups.append([heading])
    first = {heading: group[0] for group in groups for heading in group}
    usual = usual_order([[first[heading] for heading in order] for order in orders])
    return tuple(
        Section(
            name=group[0],
            heading=group[0],
            aliases=tuple(sorted({heading.casefold() for heading in group})),
            sites=tuple(dict.fromkeys(rules.sites(group[0]))),
        )
        for group in sorted(groups, key=lambda group: usual.index(group[0]))
    )


def _organ_words(heading: str, rules: Lexicon) -> set[str]:
    words = (word for word in rules.scan(heading) if word.role in ("site", "side", "plain"))
    return {rules.part(heading[word.start : word.end]) or word.key for word in words}


def _with_routine(
    layout: Layout, reports: Sequence[str], cut: list[list[Line]], rules: Lexicon
) -> Layout:
    """The layout, with the fields, boilerplate and bare signatures that many reports have."""
    if len(reports) < FEWEST_REPORTS:
        return layout
    organs = {alias for section in layout.sections for alias in section.aliases}
    fields = tuple(name for name in find_fields(cut, rules) if name not in organs)
    layout = layout.model_copy(update={"signed": are_signed(cut, rules), "fields": fields})
    split = [by_headings(text, layout, rules) for text in reports]
    return layout.model_copy(update={"boilerplate": find_boilerplate(split, rules)})
