"""A section's normal statements, and what each finding does to them in the archive's reports."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import compress
from statistics import mean, mode
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from foreread.language.labeller import Labeller
from foreread.language.parse.tokens import tokens
from foreread.language.privacy.blanks import IDENTIFYING
from foreread.language.rules.words import CONTENT, REASSURING
from foreread.language.taxonomy.findings import OTHER
from foreread.writing.phrasebook.entries import KEPT_SOURCES
from foreread.writing.phrasebook.passages import Passage, Written

# Cases that are compared with each other to find the most typical. The time grows as its square.
_COMPARED = 300
# With a smaller share of normal cases, they are too few to show the archive's usual wording.
_SOME_NORMAL = 0.05
# The share of those cases that must have a word for it to be routine. "The implant is intact" calls
# nothing abnormal, and is still true of some patients only.
_ROUTINE = 0.25
# The share of their words that two statements must have in common to be about the same thing.
_ALIKE = 0.5
# A statement stands beside a finding of its own organ only if the archive has put it there in this
# many cases, and this often for each time that it has without the finding.
_FEWEST_TOGETHER, _AS_OFTEN = 2, 0.4
# Beside another organ's finding it stands unless chance would have put it there this many times,
# and the archive did so at most this share of that, which allows for a mislabelled report.
_EXPECTED_TOGETHER, _HARDLY_EVER = 3, 0.1
# A statement goes with a finding if most of the finding's cases have it, and it has hardly another.
_MOST, _ITS_OWN = 0.5, 0.9


class Routine(NamedTuple):
    """A statement that names no finding. `place` orders it among a section's statements."""

    text: str
    before: str
    site: str | None
    place: float
    denies: tuple[str, ...]
    cases: tuple[int, ...]


class Normal(NamedTuple):
    """A statement of the template.

    A label in `displaced_by` removes it, and one in `reworded` gives it other words. `overlap` is
    the share of cases with any label that displaces it, over the sum of those labels' shares.
    """

    usual: Routine
    displaced_by: tuple[str, ...]
    reworded: dict[str, Routine]
    overlap: float


class Placement(NamedTuple):
    """Where a finding is written, and the statements that come with it in some share of cases."""

    before: str
    site: str | None
    place: float
    companions: tuple[tuple[Routine, float], ...] = ()


class _Spot(NamedTuple):
    """Where a case has a passage: between two statements of the template, and how far along."""

    lead: Written
    after: int
    until: int
    order: float


class TemplateLearner:
    """Lines up every case with a template, to learn how findings change it.

    `labels` are each case's findings, and `normal` are the cases with no abnormal one. `own` is
    a clinic's own template; without it, the most typical case's normal statements are taken.
    """

    def __init__(
        self,
        cases: Mapping[int, Sequence[Passage]],
        labels: Sequence[Set[str]],
        normal: Set[int],
        own: Sequence[Passage],
        labeller: Labeller,
    ) -> None:
        self._cases, self._labels, self._labeller = cases, labels, labeller
        self._rules = labeller.lexicon
        self.has_normal = len(normal & cases.keys()) >= _SOME_NORMAL * len(cases)
        usual = [case for number, case in cases.items() if number in normal or not self.has_normal]
        words = Counter(k for case in usual for k in {k for p in case for k in _asserted(p)})
        self._routine = {key for key, count in words.items() if count >= _ROUTINE * len(usual)}
        self._users: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        self._passages: dict[tuple[str, str | None], Passage] = {}
        for number, case in cases.items():
            for key, passage in {_key(p): p for p in case if not p.subjects}.items():
                self._users[key].append(number)
                self._passages.setdefault(key, passage)
        self._usable = {key for key, p in self._passages.items() if self._is_usable(p)}
        self._template = list(own) or self._most_typical(usual)
        topics = list(map(self._topic, self._template))
        self._matched = {key: self._match(p, topics) for key, p in self._passages.items()}
        self._having: dict[str, set[int]] = defaultdict(set)
        for number in cases:
            for label in labels[number]:
                self._having[label].add(number)

    def template(self, organs: dict[str, str | None]) -> tuple[Normal, ...]:
        """`organs` has the organ of each finding of the section, or None if it has none."""
        return tuple(self._normal(at, organs) for at in range(len(self._template)))

    def placements(self, template: Sequence[Normal]) -> dict[str, Placement]:
        spots: dict[object, list[_Spot]] = defaultdict(list)
        for case in self._cases.values():
            matched = [None if p.subjects else self._matched[_key(p)] for p in case]
            for number, passage in enumerate(case):
                after = max((at for at in matched[:number] if at is not None), default=-1)
                later = (at for at in matched[number + 1 :] if at is not None)
                spot = _Spot(passage.lead, after, next(later, len(template)), number / len(case))
                for subject in passage.subjects or (_key(passage),):
                    spots[subject].append(spot)

        def placement(subject: object) -> Placement:
            found = spots[subject]
            fits = Counter(at for spot in found for at in range(spot.after, spot.until))
            best = sorted(at for at in fits if fits[at] == max(fits.values()))
            displaced = [at for at in best if at >= 0 and subject in template[at].displaced_by]
            anchor = displaced[0] if displaced else best[0] if best else len(template)
            return Placement(
                before=mode(spot.lead.before for spot in found),
                site=mode(spot.lead.site for spot in found),
                place=round(anchor + 0.1 + 0.8 * mean(spot.order for spot in found), 3),
            )

        placements = {s: placement(s) for s in spots if isinstance(s, str)}
        for key, users in self._users.items():
            if self._matched[key] is None and (owner := self._owner(key, placements.keys())):
                share = len(self._having[owner].intersection(users)) / len(self._having[owner])
                companion = self._stored(self._passages[key], placement(key).place), round(share, 3)
                own = placements[owner]
                placements[owner] = own._replace(companions=(*own.companions, companion))
        return placements

    def _owner(self, key: tuple[str, str | None], subjects: Set[str]) -> str | None:
        """The finding that a statement outside the template comes with, if there is one."""
        users = self._users[key]
        if len(users) < _FEWEST_TOGETHER or not self._is_impersonal(self._passages[key]):
            return None
        together = Counter(label for case in users for label in self._labels[case] & subjects)
        owners = [
            label
            for label, count in together.items()
            if count >= _ITS_OWN * len(users) and count > _MOST * len(self._having[label])
        ]
        return min(owners, key=lambda label: (len(self._having[label]), label), default=None)

    def _normal(self, at: int, organs: dict[str, str | None]) -> Normal:
        usual = self._stored(self._template[at], at)
        versions = {key: set(self._users[key]) for key, m in self._matched.items() if m == at}
        organ, displaced, reworded = self._rules.organ(usual.site), [], {}
        for label, site in {**organs, OTHER: None}.items():
            same_organ = None in (site, organ) or site == organ
            version = self._beside(label, same_organ, usual, versions)
            if version is None:
                displaced.append(label)
            elif version != usual:
                reworded[label] = version
        shown = [self._having[label] for label in displaced]
        overlap = len(set[int]().union(*shown)) / max(sum(map(len, shown)), 1)
        return Normal(usual, tuple(displaced), reworded, round(overlap, 3))

    def _beside(
        self,
        label: str,
        same_organ: bool,
        usual: Routine,
        versions: dict[tuple[str, str | None], set[int]],
    ) -> Routine | None:
        """A template statement as the archive writes it beside a finding, if it does."""
        having = self._having[label]
        without = self._cases.keys() - having
        without = without if len(without) >= _SOME_NORMAL * len(self._cases) else without | having

        def holds(users: set[int]) -> bool:
            together = len(users & having)
            expected = len(having) * len(users & without) / len(without)
            if same_organ:
                return together >= max(_FEWEST_TOGETHER, _AS_OFTEN * expected)
            return expected < _EXPECTED_TOGETHER or together > _HARDLY_EVER * expected

        # A clinic's own statement fares as the archive's usual one on the same topic does.
        stand_in = versions.get((usual.text.lower(), usual.site)) or max(
            versions.values(), key=lambda users: len(users & without), default=set[int]()
        )
        if label not in usual.denies and holds(stand_in):
            return usual
        stored = {key: self._stored(self._passages[key], usual.place) for key in versions}
        fitting = [k for k in versions if k in self._usable and label not in stored[k].denies]
        best = max(fitting, key=lambda key: len(versions[key] & having), default=None)
        if best is None or versions[best] is stand_in:
            return None
        usual_here = len(versions[best] & having) >= max(_FEWEST_TOGETHER, _ROUTINE * len(having))
        return stored[best] if usual_here else None

    def _stored(self, passage: Passage, place: float) -> Routine:
        denied = (self._labeller.denied(c.reading.clause, c.site) for c in passage.clauses)
        return Routine(
            text=passage.text,
            before=passage.lead.before,
            site=passage.lead.site,
            place=place,
            denies=tuple(dict.fromkeys(name for own in denied for name in own)),
            cases=tuple(self._users.get(_key(passage), ())[:KEPT_SOURCES]),
        )

    def _most_typical(self, cases: Sequence[Sequence[Passage]]) -> list[Passage]:
        """The normal statements of the case that is fewest edits from the others."""
        sample = cases[:: max(len(cases) // _COMPARED, 1)]
        normal = [
            [p for p in case if not p.subjects and _key(p) in self._usable] for case in sample
        ]
        kept = list(compress(sample, normal))
        normal = [list({_key(p): p for p in case}.values()) for case in normal if case]
        if not normal:
            return []
        words = [tokens(" ".join(passage.text for passage in case)) for case in normal]
        edits = cdist(words, words, scorer=Levenshtein.distance).sum(1)
        # What is left of a text that lost a statement may not cover the organ.
        whole = [all(p.subjects or _key(p) in self._usable for p in case) for case in kept]
        if mean(whole) >= _ROUTINE:
            edits = np.where(whole, edits, np.inf)
        return normal[int(np.argmin(edits))]

    def _is_usable(self, passage: Passage) -> bool:
        """Whether it is true of any patient in whom nothing was found."""
        aside = any(clause.is_aside or _names_the_study(clause) for clause in passage.clauses)
        return self._is_impersonal(passage) and not aside and _asserted(passage) <= self._routine

    def _is_impersonal(self, passage: Passage) -> bool:
        sides = {w.key for clause in passage.clauses for w in clause.words if w.role == "side"}
        # "The left lung is clear" is said because the right is not.
        usual = len(self._users[_key(passage)]) >= _ROUTINE * len(self._cases)
        measures = all(_only_measures(clause) for clause in passage.clauses)
        one_sided = len(" ".join(sides).split()) == 1 and not (usual or measures)
        return not (one_sided or passage.clauses[-1].is_fragment) and not any(
            clause.reading.labels
            or any(word.key in IDENTIFYING for word in clause.words)
            or (clause.is_aside and not clause.reading.clause.has("limitation"))
            for clause in passage.clauses
        )

    def _topic(self, passage: Passage) -> tuple[str | None, set[str]]:
        """What a statement is about: its organ, and the words other than "normal" or "no"."""
        words = [(clause, word) for clause in passage.clauses for word in clause.words]
        named = {
            (word.role == "site" and self._rules.part(c.text[word.start : word.end])) or word.key
            for c, word in words
            if word.role in (*CONTENT, "site", "aspect", "measure")
        }
        if self._rules.topic_carries:  # the organ need not be named, and is compared by itself
            named.discard(passage.lead.site or "")
        said = {word.key for _, word in words if word.role in REASSURING}
        return passage.lead.site if self._rules.topic_carries else None, named or said

    def _match(self, passage: Passage, topics: list[tuple[str | None, set[str]]]) -> int | None:
        """The template statement that a normal statement is a version of."""
        site, words = self._topic(passage)
        likeness = [
            2 * len(words & own) / max(len(words) + len(own), 1)
            + (_key(passage) == _key(statement))
            - (site != organ and None not in (site, organ))
            for statement, (organ, own) in zip(self._template, topics, strict=True)
        ]
        return likeness.index(max(likeness)) if likeness and max(likeness) >= _ALIKE else None


def _key(passage: Passage) -> tuple[str, str | None]:
    return passage.text.lower(), passage.lead.site


def _names_the_study(written: Written) -> bool:
    """Whether it says how the patient was examined, as "bedside ultrasound" does."""
    clause = written.reading.clause
    return clause.has("study") and not (clause.reassures or clause.has("seeing", "blank"))


def _only_measures(written: Written) -> bool:
    clause = written.reading.clause
    return clause.has("blank") and not (clause.reassures or clause.has(*CONTENT))


def _asserted(passage: Passage) -> set[str]:
    """The words that say that something is there."""
    return {
        word.key
        for clause in passage.clauses
        for word in clause.reading.clause.stated
        if word.role in ("plain", "operation")
    }
