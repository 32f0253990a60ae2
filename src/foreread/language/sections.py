"""Split reports into sections: by their headings or, without any, by organ keywords."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from pydantic import BaseModel, ConfigDict

from foreread.language.parse.clauses import ANSWERS, clauses, sentences
from foreread.language.rules.lexicon import Lexicon

_HEADING = re.compile(
    r"(?m)(?:^|(?<=[.。;；]))[ \t]*"
    r"(?:[#*]*(?P<name>[^\W\d_][^:：.。,，;；\n\[\]*]{0,40}?)\** ?[:：]\**"
    r"|(?<![^\n])[#*【 ]*(?P<alone>[^\W\d_][^:：.。,，;；\n\[\]*】]{1,30})(?:\**$|】))"
)
_COMMON = 0.02
_SAMPLE = 500


class Section(BaseModel):
    """A part of a report that describes one organ, or everything."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    heading: str  # as drafts print it; empty where the archive has none
    aliases: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()


class Layout(BaseModel):
    """The sections of an archive's reports, in their usual order."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sections: tuple[Section, ...]
    impression: str | None = None


IMPRESSION = "\0impression"


def split(text: str, layout: Layout, lexicon: Lexicon) -> dict[str, str]:
    """Blanked text by section name, and under `IMPRESSION`. Empty sections are left out."""
    names = {alias: section.name for section in layout.sections for alias in section.aliases}
    parts: dict[str, list[str]] = defaultdict(list)
    loose, trailing = [], []
    for heading, body in _cut(text, set(names), lexicon):
        role = lexicon.heading_role(heading)
        if heading.casefold() in names:
            parts[names[heading.casefold()]].append(body)
        elif role == "impression":
            parts[IMPRESSION].append(body)
        elif role == "body" or not heading:
            loose.append(body)
        elif role == "ignored":
            trailing.append(body.lstrip().partition("\n")[2])
    headed = {name for name, bodies in parts.items() if "".join(bodies).strip()} - {IMPRESSION}
    # In a report with no other body, it is what follows a line such as "Patient: ...".
    body = "\n".join(loose if headed or "".join(loose).strip() else trailing)
    for name, sentence in _by_keywords(body, layout, lexicon, preamble=bool(headed)):
        if name not in headed:
            parts[name].append(sentence)
    joined = {name: "\n".join(bodies).strip() for name, bodies in parts.items()}
    return {name: body for name, body in joined.items() if re.search(r"\w", body)}


def find_layout(
    reports: Sequence[str], lexicon: Lexicon, min_reports: int, organs: Sequence[str] = ()
) -> Layout:
    """The layout of blanked `reports`. `organs` are the names that the images go by, if any."""
    enough = max(min(min_reports, len(reports)), _COMMON * len(reports))
    names = _common_headings(reports, lexicon, enough)
    cuts = [[h for h, body in _cut(text, names, lexicon) if h and body.strip()] for text in reports]
    spellings = Counter(heading for cut in cuts for heading in dict.fromkeys(cut))

    def commonest(role: str) -> str | None:
        found = [h for h, _ in spellings.most_common() if lexicon.heading_role(h) == role]
        used = sum(spellings[heading] for heading in found) >= len(reports) / 2
        return found[0] if used else None

    impression = commonest("impression")
    organ_cuts = [[h for h in cut if h.casefold() in names] for cut in cuts]
    if sum(map(bool, organ_cuts)) >= len(reports) / 2:
        return Layout(sections=_headed(organ_cuts, lexicon), impression=impression)
    by_keyword = _named(organs, lexicon) if organs else _examined_apart(reports, lexicon, enough)
    if len(by_keyword) > 1:
        return Layout(sections=by_keyword, impression=impression)
    heading = commonest("body") or ""
    return Layout(sections=(Section(name=heading, heading=heading),), impression=impression)


def _cut(text: str, names: set[str], lexicon: Lexicon) -> list[tuple[str, str]]:
    """(heading, body) pairs; the first has no heading."""
    found, heading, start = [], "", 0
    for match in _HEADING.finditer(text):
        name = (match["name"] or match["alone"]).strip()
        role = lexicon.heading_role(name)
        # An organ too rare to have a section must not pass for part of the one above it.
        other_organ = bool(
            names and match["name"] and _opens_line(match) and _is_organ(name, lexicon)
        )
        if name.casefold() in names or role or other_organ:
            found.append((heading, text[start : match.start()]))
            heading, start = name, match.end()
    return [*found, (heading, text[start:])]


def _opens_line(match: re.Match[str]) -> bool:
    return match.start() == 0 or match.string[match.start() - 1] == "\n"


def _is_organ(name: str, lexicon: Lexicon) -> bool:
    roles = {word.role for word in lexicon.scan(name)}
    return "site" in roles and roles <= {"site", "aspect", "and", "or"}


def _is_question(name: str, answer: str, lexicon: Lexicon) -> bool:
    """In "Effusion: none" or "Effusion: small, left", the heading is itself the finding."""
    roles = {word.role for word in lexicon.scan(answer[:80])} - {"filler", "comma"}
    return bool(roles) and roles.issubset(ANSWERS) and not _is_organ(name, lexicon)


def _common_headings(reports: Sequence[str], lexicon: Lexicon, enough: float) -> set[str]:
    opening: Counter[str] = Counter()
    anywhere: Counter[str] = Counter()
    with_lines = 0
    for text in reports:
        found = [
            (name.strip().casefold(), _opens_line(match))
            for match in _HEADING.finditer(text)
            if (name := match["name"] or match["alone"])
            and (match["name"] or _is_organ(name, lexicon))
            and not lexicon.heading_role(name)
            and not _is_question(name, text[match.end() :].partition("\n")[0], lexicon)
        ]
        first = {name for name, opens in found if opens}
        opening.update(first)
        anywhere.update({name for name, _ in found})
        with_lines += len(first) > 1
    # Where headings have their own lines, a colon inside a line marks something smaller.
    counts = opening if with_lines >= 0.2 * len(reports) else anywhere
    return {name for name, count in counts.items() if count >= enough}


def _headed(cuts: list[list[str]], lexicon: Lexicon) -> tuple[Section, ...]:
    """One section for headings that name the same organs and never share a report."""
    reports: dict[str, set[int]] = defaultdict(set)
    for number, cut in enumerate(cuts):
        for heading in cut:
            reports[heading].add(number)
    groups: list[list[str]] = []
    for heading in sorted(reports, key=lambda h: (-len(reports[h]), h)):
        for group in groups:
            alike = _organ_words(heading, lexicon) == _organ_words(group[0], lexicon) != set()
            apart = not any(reports[heading] & reports[other] for other in group)
            if heading.casefold() == group[0].casefold() or (alike and apart):
                group.append(heading)
                break
        else:
            groups.append([heading])
    first = {heading: group[0] for group in groups for heading in group}
    order = _usual_order([[first[heading] for heading in cut] for cut in cuts])
    return tuple(
        Section(
            name=group[0],
            heading=group[0],
            aliases=tuple(sorted({heading.casefold() for heading in group})),
            sites=tuple(dict.fromkeys(lexicon.sites(group[0]))),
        )
        for group in sorted(groups, key=lambda group: order.index(group[0]))
    )


def _organ_words(heading: str, lexicon: Lexicon) -> set[str]:
    return {word.key for word in lexicon.scan(heading) if word.role in ("site", "side", "plain")}


def _usual_order(orders: list[list[str]]) -> list[str]:
    ahead = Counter(pair for order in orders for pair in combinations(dict.fromkeys(order), 2))
    names = sorted({name for order in orders for name in order})
    return sorted(names, key=lambda a: sum(ahead[b, a] > ahead[a, b] for b in names))


def _named(organs: Sequence[str], lexicon: Lexicon) -> tuple[Section, ...]:
    sections = [Section(name=o, heading="", sites=tuple(lexicon.sites(o))) for o in organs]
    return tuple(sections) if all(section.sites for section in sections) else ()


def _examined_apart(reports: Sequence[str], lexicon: Lexicon, enough: float) -> tuple[Section, ...]:
    """Organs that are examined together share a section; each such group also occurs alone."""
    mentions = [list(dict.fromkeys(lexicon.sites(text))) for text in reports]
    seen: dict[str, set[int]] = defaultdict(set)
    for number, sites in enumerate(mentions):
        for site in sites:
            seen[site].add(number)
    groups: dict[str, list[str]] = {}
    for site in sorted(seen, key=lambda s: (-len(seen[s]), s)):
        if len(seen[site]) >= enough:
            shared = {lead: len(seen[site] & seen[lead]) / len(seen[site]) for lead in groups}
            lead = max(shared, key=shared.__getitem__, default=None)
            groups.setdefault(lead if lead and shared[lead] >= 0.9 else site, []).append(site)
    lead_of = {site: lead for lead, sites in groups.items() for site in sites}
    leads = [[lead_of[site] for site in sites if site in lead_of] for sites in mentions]
    alone = Counter(found[0] for found in leads if len(set(found)) == 1)
    # An organ that is only named when something is wrong with it was not examined apart.
    cleared = {
        lead_of.get(word.key)
        for text in reports[:_SAMPLE]
        for sentence in sentences(text, lexicon)
        for clause in clauses(sentence, lexicon)
        for word in clause.words
        if clause.reassures and word.role == "site"
    }
    unplaced = sum(not found for found in leads)
    if unplaced > 0.05 * len(reports) or any(alone[o] < enough or o not in cleared for o in groups):
        return ()
    return tuple(Section(name=o, heading="", sites=tuple(groups[o])) for o in _usual_order(leads))


def _by_keywords(
    text: str, layout: Layout, lexicon: Lexicon, *, preamble: bool
) -> list[tuple[str, str]]:
    """Each sentence goes with the first organ that it names, or else with the one before it."""
    if len(layout.sections) == 1:
        return [(layout.sections[0].name, text)]
    owner = {site: section.name for section in layout.sections for site in section.sites}

    def first_organ(words: str, otherwise: str | None) -> str | None:
        return next((owner[site] for site in lexicon.sites(words) if site in owner), otherwise)

    found, current = [], None if preamble else first_organ(text, None)
    for sentence in sentences(text, lexicon):
        if (current := first_organ(sentence, current)) is not None:
            found.append((current, sentence))
    return found
