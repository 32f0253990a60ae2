"""Learn from the impressions which wordings are one finding.

Authors who describe a thing in several ways still conclude it in only a few. So the statements of
the body are aligned with those of the impression, as words are in translation (IBM model 1). A set
of statements that account for each other and for nothing else is one finding.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

Statement = frozenset[int]  # the numbers of the groups of synonyms that one sentence states
Link = tuple[Statement, Statement]  # from the body to the impression
_APART = 1.3  # statements a patient
_ROUNDS = 12
_FEWEST_LINKS = 2.5  # expected alignments, for two statements to be linked
_LINK_SHARE = 0.15  # and the share of the rarer one's uses that those must be
_CLOSED = 0.85  # of the patients with a description must have one of its conclusions
_DESCRIBED = 0.6  # and of those with a conclusion, a description: some have only numbers


def same_findings(
    body: Mapping[Statement, set[str]],
    impression: Mapping[Statement, set[str]],
    groups: Sequence[set[str]],
) -> Iterator[set[int]]:
    """Sets of groups to merge. Each statement, and each of the `groups`, has its patients."""
    pending = _components(_links(body, impression))
    while pending:
        links = pending.pop()
        described, concluded = map(set, zip(*links, strict=True))
        ours, theirs = (
            set[str]().union(*(side[statement] for statement in statements))
            for side, statements in ((body, described), (impression, concluded))
        )
        # A patient has one description of a finding. Several are signs of one disease, or are held
        # together by a verdict that many findings share, which is then taken out.
        uses = sum(len(body[s]) for s in described), sum(len(impression[s]) for s in concluded)
        if max(uses[0] / len(ours), uses[1] / len(theirs)) > _APART:
            hub = Counter(target for _, target in links).most_common(1)[0][0]
            pending += _components([link for link in links if link[1] != hub])
            continue
        if len(ours & theirs) < max(_CLOSED * len(ours), _DESCRIBED * len(theirs)):
            continue
        everyone = ours | theirs
        leads = {
            statement: max(own, key=lambda n: (len(groups[n]), -n))
            for statement in described | concluded
            if (
                own := [
                    n for n in statement if len(groups[n] & everyone) >= _CLOSED * len(groups[n])
                ]
            )
        }
        yield set(leads.values())


def _links(
    body: Mapping[Statement, set[str]], impression: Mapping[Statement, set[str]]
) -> list[Link]:
    sources: dict[str, list[Statement | None]] = defaultdict(lambda: [None])
    for statement, patients in body.items():
        for patient in patients:
            sources[patient].append(statement)
    pairs = Counter(
        (target, tuple(sources[patient]))
        for target, patients in impression.items()
        for patient in sorted(patients)
    )
    sizes: dict[Statement | None, int] = {
        None: len(sources),
        **{statement: len(who) for statement, who in body.items()},
    }
    chance: dict[tuple[Statement | None, Statement], float] = defaultdict(lambda: 1.0)
    for _ in range(_ROUNDS):
        aligned: dict[tuple[Statement | None, Statement], float] = defaultdict(float)
        for (target, candidates), count in pairs.items():
            weights = [chance[source, target] for source in candidates]
            total = sum(weights)
            for source, weight in zip(candidates, weights, strict=True):
                aligned[source, target] += count * weight / total
        chance = {pair: count / sizes[pair[0]] for pair, count in aligned.items()}
    return [
        (source, target)
        for (source, target), count in (aligned.items() if pairs else ())
        if source is not None
        and count >= max(_FEWEST_LINKS, _LINK_SHARE * min(sizes[source], len(impression[target])))
    ]


def _components(links: list[Link]) -> list[list[Link]]:
    components: list[list[Link]] = []
    for source, target in links:
        joined = [part for part in components if any(a == source or b == target for a, b in part)]
        components = [part for part in components if part not in joined]
        components.append([(source, target), *(link for part in joined for link in part)])
    return components
