"""A clause about a finding, with a gap wherever it says something that needs its own evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from foreread.draft import SlotKind
from foreread.language.labeller import Labeller, Mention
from foreread.language.privacy.blanks import IDENTIFYING
from foreread.language.rules.words import CONTENT, PUNCTUATION, QUALIFIERS, REASSURING, Word, stem
from foreread.writing.phrasebook.passages import Passage, Written

BLANKS = {"side": "[side]", "place": "[location]", "grade": "[grade]", "count": "[count]"}

# The share of a finding's passages that must have a word that no label stands for. A rarer one,
# such as the "tail" of a cyst in the tail, is true of some patients only.
_CUSTOMARY = 0.8
# The same for a word that only names an aspect, such as the "lumen" of a stone in the lumen.
_MOSTLY = 0.6
# Another word for an organ may say where in it, as "perihilar" does, and one after a side may
# describe, as "streaky" does. This share of the passages must have that very word.
_COMMON = 0.25
# Any other word but grammar, such as "projecting", must be in this many passages.
_SHARED = 2
# The share that must speak of an aspect, such as the margin, for a draft to ask about it.
_ASKED = 0.5
# If no more than this share describe an aspect otherwise, its usual description needs no evidence.
_UNCONTESTED = 0.05
_FEW = 4  # of the commonest wordings of a description, of which a blank offers the shortest
_TELLING = (*CONTENT, *QUALIFIERS, "aspect", "site", "hedge", "history", "disorder", "partly")
_GRAMMAR = (*PUNCTUATION, "verb", "article", "definite", "of", "and", "link")
_LEAD_INS = ("link", "and", "turn")


class Gap(NamedTuple):
    """Words that a draft keeps only on evidence for `values`, or against all that they `deny`.

    `values` are qualifiers of `finding`, or findings that describe it. Without that evidence the
    words give way to `blank`. A whole clause that has no blank is left out.
    """

    start: int
    end: int
    kind: SlotKind
    finding: str
    values: tuple[str, ...] = ()
    denies: tuple[str, ...] = ()
    blank: str = ""


class Line(NamedTuple):
    """A clause as the archive wrote it. It states `findings`, whatever fills its gaps."""

    text: str
    before: str
    findings: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    of_several: bool = False  # it singles out one lesion, so there must be more
    place: float = 0  # where in its passage it stands, from 0 to 1

    def takes_filler(self, gap: Gap) -> bool:
        """Whether a gap is for a category, or for any adjective that names a feature."""
        whole = gap.end - gap.start == len(self.text)
        return gap.kind == "category" or (gap.kind == "descriptor" and not (gap.blank or whole))


class Customs:
    """Makes lines of the clauses about one finding, by what all its passages have in common."""

    def __init__(self, subject: str, passages: Sequence[Passage], labeller: Labeller) -> None:
        self._subject, self._labeller, self._rules = subject, labeller, labeller.lexicon
        self._count = len(passages)
        self._words = Counter[tuple[str, str]]()
        self._wordings = Counter[tuple[str, str]]()
        self._topics = Counter[str]()
        self._asked = Counter[tuple[str, ...]]()
        self._stances: dict[tuple[str, ...], Counter[object]] = defaultdict(Counter)
        self._examples: dict[object, Counter[str]] = defaultdict(Counter)
        self._clauses: dict[str, Written] = {}
        for passage in passages:
            topics = [subject, *map(self._topic, passage.clauses[1:])]
            self._topics.update(set(topics))
            uses = [
                (own, word, clause)
                for topic, clause in zip(topics, passage.clauses, strict=True)
                for word in clause.words
                for own in (topic, subject)
            ]
            self._words.update({(own, self._key(word, clause)) for own, word, clause in uses})
            self._wordings.update({(own, _stem(word, clause.text)) for own, word, clause in uses})
            self._asked.update({_aspect(clause) for clause in passage.clauses[1:]})
            for clause in (c for c in passage.clauses[1:] if subject not in _names(c)):
                self._stances[_aspect(clause)][_stance(clause)] += 1
                self._examples[_aspect(clause), _stance(clause)][clause.text] += 1
                self._clauses[clause.text] = clause

    def lead(self, clause: Written) -> Line | None:
        """The clause as the start of a statement, if it can be one."""
        words = clause.words
        joined = words[0].role in _LEAD_INS and len(words) > 1
        first = words[joined]
        named = clause.reading.clause.has("site", "side", "article") or words[0].role == "link"
        alone = clause.opens or self._rules.topic_carries or (named and first.role != "verb")
        if not alone or first.role == "of" or first.key == "of" or self._lacks_subject(clause):
            return None
        gaps = [*self._qualifiers(clause), *self._descriptors(clause), *self._reassuring(clause)]
        if "denied" in clause.reading.clause.moods or not (line := self._line(clause, gaps, True)):
            return None
        cut = first.start
        moved = tuple(gap._replace(start=gap.start - cut, end=gap.end - cut) for gap in line.gaps)
        return line._replace(text=line.text[cut:], gaps=moved)

    def follower(self, clause: Written) -> Line | None:
        """The clause as a further description of the finding, if a draft may use it."""
        gaps = [*self._qualifiers(clause), *self._values(clause)]
        aspect, own = _aspect(clause), tuple(n for n in _names(clause) if n != self._subject)
        if not own and any(gap.kind == "count" for gap in gaps):
            return None  # "two of which" is not how many there are
        stances = self._stances[aspect]
        others = stances.total() - stances[_stance(clause)]
        contested = bool(aspect) and others > _UNCONTESTED * stances.total()
        if not (contested or (clause.reading.clause.reassures and not own)):
            return self._line(clause, gaps, False)
        denies = self._labeller.denied(clause.reading.clause, clause.site) or self._opposites(
            clause
        )
        asked = self._asked[aspect] >= _ASKED * self._count
        if gaps and own:
            return self._line(clause, gaps, False)
        if gaps or not (own or asked) or not self._is_impersonal(clause):
            return None
        if not (contested or denies):
            return self._line(clause, [], False)
        if own and not self._line(clause, [], False):
            return None
        blank = self._choice(aspect) if asked else ""
        denied = () if own else denies
        gap = Gap(0, len(clause.text), "descriptor", self._subject, own, denied, blank)
        return Line(clause.text, clause.before, (), (gap,), self._is_of_several(clause))

    def _lacks_subject(self, clause: Written) -> bool:
        """Whether it leans on the clause before: "another nodule", or a bare "thickened"."""
        if any(word.key in self._rules.exceptions for word in clause.words):
            return True
        named = clause.reading.clause.has("plain", "operation", "value", "site", "measure")
        nouns = [word for word in clause.words if word.role == "aspect"]
        return not (named or clause.opens or (nouns and clause.words[0].role != "filler"))

    def _line(self, clause: Written, gaps: list[Gap], leads: bool) -> Line | None:
        gaps.sort()
        topic = self._subject if leads else self._topic(clause)
        overlap = any(a.end > b.start for a, b in pairwise(gaps))
        # "Scarring or effusion" states neither, and "S-shaped" has no part to leave open.
        either = clause.reading.clause.has("or") and len(clause.reading.mentions) > 1
        in_word = any(clause.text[: gap.start].endswith("-") for gap in gaps)
        sides = [gap for gap in gaps if gap.kind == "side"]
        compares = any(  # "left greater than right"
            word.role == "filler" and not self._rules.topic_carries
            for a, b in pairwise(sides)
            for word in clause.words
            if a.end <= word.start < b.start
        )
        if overlap or either or in_word or compares or not self._is_impersonal(clause):
            return None
        unknown = any(word.key == "[blank]" for word in clause.words)  # it may stand for any word
        if unknown and self._words[topic, "[blank]"] < _ASKED * (self._topics[topic] + 1):
            return None
        names = (text for f in clause.reading.findings for text in (f.name, f.site or ""))
        named = [(word, text) for text in names for word in self._rules.scan(text)]
        if not all(self._holds_for_all(at, clause, topic, named) for at in _outside(clause, gaps)):
            return None
        filled = {value for gap in gaps if gap.kind not in QUALIFIERS for value in gap.values}
        return Line(
            text=clause.text,
            before=clause.before,
            findings=tuple(f.name for f in clause.reading.findings if f.name not in filled),
            gaps=tuple(gaps),
            of_several=self._is_of_several(clause),
        )

    def _holds_for_all(
        self, at: int, clause: Written, topic: str, named: Sequence[tuple[Word, str]]
    ) -> bool:
        """Whether a word is true of any patient who has the clause's findings.

        `named` are the words of those findings' names and sites, each with the text that it is in.
        """
        word, findings = clause.words[at], clause.reading.findings
        labelled = (own for mention in clause.reading.mentions for own in mention.words.values())
        wording, key = _stem(word, clause.text), self._key(word, clause)
        grammar = word.role in _GRAMMAR or (word.role == "preposition" and self._rules.space)
        if grammar or any(word in own for own in labelled):
            return True
        if any(wording == _stem(own, text) for own, text in named):
            return True
        # The next passage may lack it, so nothing is customary on one or two uses.
        passages, uses = self._topics[topic] + 1, self._wordings[topic, wording]
        before, tells = _role_before(clause, at), word.role in _TELLING
        locates = (word.role == "aspect" and before in (*QUALIFIERS, "blank")) or (
            not tells and word.role != "seeing" and before in ("site", "side", "place")
        )
        if locates or any(key == self._key(own, None, text) for own, text in named):
            return uses >= _COMMON * passages
        if not tells:
            return uses >= _SHARED
        is_history = any(finding.history for finding in findings)
        least = _MOSTLY if word.role in ("aspect", "healthy") else _CUSTOMARY
        return not is_history and self._words[topic, key] >= least * passages

    def _is_of_several(self, clause: Written) -> bool:
        return any(word.key in self._rules.of_several for word in clause.words)

    def _is_impersonal(self, clause: Written) -> bool:
        reading = clause.reading
        identifies = any(word.key in IDENTIFYING for word in clause.words)
        return not (reading.other or clause.is_aside or identifies)

    def _qualifiers(self, clause: Written) -> Iterator[Gap]:
        for word, finding in clause.reading.qualifiers:
            if finding and word.role in QUALIFIERS:
                kind, keys = self._rules.kind_of(word.key), tuple(word.key.split())
                yield Gap(word.start, word.end, kind, finding.name, keys, (), BLANKS[kind])
        for at, word in enumerate(clause.words):
            if word.role == "blank":  # after a site, a number may say where and not how large
                sized = "" if _role_before(clause, at) == "site" else self._subject
                yield Gap(word.start, word.end, "measurement", sized, blank=word.key)

    def _values(self, clause: Written) -> Iterator[Gap]:
        for mention in clause.reading.mentions:
            first, last = mention.phrase.content[0], mention.phrase.content[-1]
            if first.role == "value" and (slot := mention.findings[0].slot):
                names = tuple(dict.fromkeys(finding.name for finding in mention.findings))
                yield Gap(first.start, last.end, "category", slot, names)

    def _descriptors(self, clause: Written) -> Iterator[Gap]:
        yield from self._values(clause)
        for mention in clause.reading.mentions:
            if self._subject in mention.words and (gap := self._adjectives(mention, clause)):
                yield gap

    def _adjectives(self, mention: Mention, clause: Written) -> Gap | None:
        """The "hypoechoic" of "hypoechoic nodule"."""
        head = mention.words[self._subject][0]
        named = {word.key for word in self._rules.scan(self._subject)}
        before = [w for w in mention.phrase.content if w.end <= head.start and w.key not in named]
        leading = [f for f in mention.findings if mention.words[f.name][0].start < head.start]
        if not before or not all(f.feature_of or f.slot for f in leading):
            return None
        start, end = before[0].start, before[-1].end
        for word in reversed(clause.words):  # without spaces, a prefix or an ending is a word too
            start = word.start if word.role == "filler" and word.end == start else start
        for word in clause.words:
            end = word.end if word.start == end and word.end <= head.start else end
        explained = set(before) <= {word for f in leading for word in mention.words[f.name]}
        values = tuple(dict.fromkeys(f.name for f in leading)) if explained else ()
        return Gap(start, end, "descriptor", self._subject, values)

    def _reassuring(self, clause: Written) -> Iterator[Gap]:
        """The "smooth" of "a smooth nodule" is a claim, unless nodules are never anything else."""
        for word in clause.words:
            usual = self._words[self._subject, word.key] >= (1 - _UNCONTESTED) * self._count
            if word.role in REASSURING and not usual:
                denies = self._labeller.denied(clause.reading.clause, clause.site)
                blank = f"[{clause.text[word.start : word.end].lower()}?]"
                yield Gap(word.start, word.end, "descriptor", self._subject, (), denies, blank)

    def _opposites(self, clause: Written) -> tuple[str, ...]:
        """The findings that the archive has in place of a reassuring word for the same aspect."""
        if not (_aspect(clause) and clause.reading.clause.has(*REASSURING)):
            return ()
        usual = (self._usual(_aspect(clause), own)[0] for own in self._stances[_aspect(clause)])
        return tuple(dict.fromkeys(name for rival in usual for name in _names(rival)))

    def _usual(self, aspect: tuple[str, ...], stance: object) -> list[Written]:
        return [self._clauses[text] for text, _ in self._examples[aspect, stance].most_common(_FEW)]

    def _choice(self, aspect: tuple[str, ...]) -> str:
        """The two commonest descriptions as one clause: "[smooth/irregular] margins"."""
        stances = self._stances[aspect].most_common(2) if aspect else []
        pairs = [
            pair
            for pair in product(*(self._usual(aspect, stance) for stance, _ in stances))
            if not any("[" in c.text or c.is_aside for c in pair)
        ]
        if len(stances) < 2 or not pairs:
            return ""
        usual = min(pairs, key=lambda pair: sum(len(clause.words) for clause in pair))
        a, b = ([c.text[word.start : word.end] for word in c.words] for c in usual)
        head = Prefix.similarity(a, b)
        tail = Postfix.similarity(a[head:], b[head:])
        space = self._rules.space
        choices = [space.join(own[head : len(own) - tail]) for own in (a, b)]
        return space.join([*a[:head], pick_list(list(filter(None, choices))), *a[len(a) - tail :]])

    def _topic(self, clause: Written) -> str:
        return next(iter(_names(clause)), self._subject)

    def _key(self, word: Word, clause: Written | None, text: str = "") -> str:
        """A part of an organ is not the organ."""
        wording = (clause.text if clause else text)[word.start : word.end]
        return (word.role == "site" and self._rules.part(wording)) or word.key


def pick_list(choices: Sequence[str]) -> str:
    """A blank that offers its choices."""
    return f"[{'/'.join(choices)}{'?' * (len(choices) == 1)}]"


def _names(clause: Written) -> list[str]:
    return [finding.name for finding in clause.reading.findings]


def _aspect(clause: Written) -> tuple[str, ...]:
    """What of a lesion the clause describes, such as its margin."""
    flows = tuple(word.key for word in clause.words if word.role == "healthy")
    if flows or clause.reading.clause.has("blank", *QUALIFIERS):
        return flows
    return tuple(word.key for word in clause.words if word.role == "aspect")


def _stance(clause: Written) -> object:
    """What it says of that, whichever word it has for "normal"."""
    said = (word.key for word in clause.words if word.role in CONTENT)
    return "denied" in clause.reading.clause.moods, tuple(dict.fromkeys(said))


def _role_before(clause: Written, at: int) -> str | None:
    return clause.words[at - 1].role if at else None


def _stem(word: Word, text: str) -> str:
    return stem(text[word.start : word.end])


def _outside(clause: Written, gaps: Sequence[Gap]) -> Iterator[int]:
    """The places of the words that are in no gap."""
    for at, word in enumerate(clause.words):
        if not any(gap.start <= word.start and word.end <= gap.end for gap in gaps):
            yield at
