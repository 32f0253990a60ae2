"""Gather each section's terms into groups that are one finding each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from foreread.language.parse.phrases import Term
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.conclusions import Statement, same_findings
from foreread.language.taxonomy.synonyms import Group, Synonyms, merged
from foreread.language.taxonomy.terms import mine_terms
from foreread.language.taxonomy.uses import Use

_IMPRESSION = -1  # in place of a section's number


class Body(NamedTuple):
    """The unexplained phrases of one section, and the one site that it is about, if any."""

    uses: list[Use]
    site: str | None


def group_terms(
    bodies: Sequence[Body],
    concluded: list[Use],
    denied: Mapping[Term, set[str]],
    cleared: Mapping[Term, set[str]],
    synonyms: Synonyms,
    rules: Lexicon,
    min_patients: int,
) -> list[list[Group]]:
    """Each section's groups, with the wordings that the impressions use for them."""

    def groups_of(uses: list[Use], site: str | None) -> list[Group]:
        mined = mine_terms(uses, denied, rules, min_patients)
        abnormal = (u for u in mined if len(cleared.get(u.term, ())) < len(u.patients))
        return synonyms.grouped([[usage] for usage in abnormal], site)

    sole = len(bodies) == 1  # then the impression is about that section too
    owned = [
        (number, group)
        for number, (uses, site) in enumerate(bodies)
        for group in groups_of([*uses, *concluded] if sole else uses, site)
    ]
    owned += [] if sole else [(_IMPRESSION, group) for group in groups_of(concluded, None)]
    conclusions = {use.sentence for use in concluded}
    for usage in (usage for _, group in owned for usage in group):
        usage.concluded = not conclusions.isdisjoint(usage.sentences)

    def statements(uses: list[Use], owner: int) -> dict[Statement, set[str]]:
        numbers: dict[str, set[int]] = defaultdict(set)
        for number, (section, group) in enumerate(owned):
            if (sole or section == owner) and not group[0].is_value:
                for sentence in set[str]().union(*(usage.sentences for usage in group)):
                    numbers[sentence].add(number)
        said: dict[Statement, set[str]] = defaultdict(set)
        for use in (use for use in uses if use.sentence in numbers):
            said[frozenset(numbers[use.sentence])] |= use.patients
        return said

    described = {
        s: who for n, body in enumerate(bodies) for s, who in statements(body.uses, n).items()
    }
    patients = [set[str]().union(*(usage.patients for usage in group)) for _, group in owned]
    joined = [{number} for number in range(len(owned))]
    for same in same_findings(described, statements(concluded, _IMPRESSION), patients):
        touched = [numbers for numbers in joined if numbers & same]
        joined = [*(numbers for numbers in joined if not numbers & same), set().union(*touched)]
    return [
        synonyms.grouped(
            [
                merged(
                    [owned[n][1] for n in sorted(numbers) if owned[n][0] in (section, _IMPRESSION)]
                )
                for numbers in joined
                if any(owned[n][0] == section for n in numbers)
            ],
            body.site,
        )
        for section, body in enumerate(bodies)
    ]
