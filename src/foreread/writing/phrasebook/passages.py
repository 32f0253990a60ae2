"""Cut archive texts into passages: each one normal statement, or all that is said of one lesion."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from foreread.language.labeller import Labeller, Reading
from foreread.language.parse.sentences import sentences
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import Word, only_deviates
from foreread.language.taxonomy.findings import Finding

# A clause describes a lesion if this share of its uses come right after one...
_FOLLOWS = 0.6
# ...and, to do so from a sentence of its own, if it has this many uses to show it.
_FEWEST_FOLLOWING = 3
_WHERE = {"site", "aspect", "side", "filler", "study", "and", "colon", "preposition"}


@dataclass(frozen=True, eq=False)
class Written:
    """A clause where it stands: with the punctuation before it, and the organ that it is about."""

    reading: Reading
    before: str
    site: str | None
    opens: bool  # a sentence
    is_aside: bool  # it speaks of more than these images, such as of an earlier study

    @property
    def words(self) -> tuple[Word, ...]:
        return self.reading.clause.words

    @property
    def text(self) -> str:
        return self.reading.clause.text

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        """The findings that it brings up or, for a value such as "breech", that value's slot."""
        introduced = self.reading.introduced
        named = [f.name for f in introduced if not (f.feature_of or self._is_value(f))]
        values = [f.slot for f in self.reading.findings if f.slot and self._is_value(f)]
        return tuple(dict.fromkeys(named or values or [f.name for f in introduced[:1]]))

    @cached_property
    def is_lesion(self) -> bool:
        """Whether it brings up a thing, such as a nodule, and not only how an organ is."""
        return any(
            not (finding.feature_of or only_deviates(mention.words[finding.name]))
            for mention in self.reading.mentions
            for finding in mention.findings
            if finding.name in self.subjects
        )

    @property
    def is_fragment(self) -> bool:
        """Whether it only says where the next clause looked."""
        return {word.role for word in self.words} <= _WHERE

    def _is_value(self, finding: Finding) -> bool:
        mentions = self.reading.mentions
        return any(m.words.get(finding.name, [None])[0] in self._values for m in mentions)

    @cached_property
    def _values(self) -> set[Word]:
        return {word for word in self.words if word.role == "value"}


@dataclass(slots=True)
class Passage:
    """Clauses that stand or fall together. `subjects` is empty for a normal statement."""

    subjects: tuple[str, ...]
    clauses: list[Written] = field(default_factory=list)

    @property
    def lead(self) -> Written:
        return self.clauses[0]

    @property
    def text(self) -> str:
        return self.lead.text + "".join(c.before + c.text for c in self.clauses[1:])


def passages(texts: Sequence[str], labeller: Labeller) -> list[list[Passage]]:
    """Each text's passages. Whether a clause describes a lesion is learned from all the texts."""
    rules = labeller.lexicon
    distinct = {text: _clauses(text, labeller) for text in dict.fromkeys(texts)}
    uses, following = Counter[object](), Counter[object]()
    for text, count in Counter(texts).items():
        for passage in _cut(distinct[text], rules, lambda clause: True):
            for at, clause in enumerate(passage.clauses):
                uses[_kind(clause)] += count
                following[_kind(clause)] += count * bool(at and passage.subjects)

    def follows(clause: Written) -> bool:
        kind, apart = _kind(clause), clause.opens or ";" in clause.before.replace("；", ";")
        if clause.reading.clause.has("refers_back"):
            return True
        return following[kind] >= max(_FOLLOWS * uses[kind], _FEWEST_FOLLOWING * apart)

    cut = {text: _cut(clauses, rules, follows) for text, clauses in distinct.items()}
    return [cut[text] for text in texts]


def _kind(clause: Written) -> object:
    return clause.subjects or clause.text.lower()


def _clauses(text: str, labeller: Labeller) -> list[Written]:
    rules, written, site = labeller.lexicon, [], None
    organs = rules.sites(rules.heading) if rules.topic_carries else []
    for sentence in sentences(text, rules):
        # A sentence that names no organ is about its heading's, or else about the last one named.
        before, site = rules.stop, organs[0] if len(organs) == 1 else site
        for at, reading in enumerate(labeller.read(sentence)):
            named = [word.key for word in reading.clause.words if word.role == "site"]
            site = named[0] if named else site if rules.topic_carries or at else None
            clause = reading.clause
            changes = any(
                clause.text[w.start : w.end].lower() == rules.changes[0]
                for w in clause.in_mood("denied")
            )
            written.append(Written(reading, before, site, not at, clause.is_aside or changes))
            before = _punctuation(reading.clause.end, rules)
    return written


def _punctuation(end: str, rules: Lexicon) -> str:
    """What parts two clauses, as the language writes it. Half a pair of brackets is a comma."""
    if ";" in end or "；" in end:
        return "; " if rules.space else "；"
    if ":" in end or "：" in end:
        return ": " if rules.space else "："
    return rules.comma if end.strip() or (end and not rules.space) else rules.space


def _cut(
    clauses: Sequence[Written], rules: Lexicon, follows: Callable[[Written], bool]
) -> list[Passage]:
    cut: list[Passage] = []
    for clause in clauses:
        if not (cut and _continues(cut[-1], clause, rules, follows)):
            cut.append(Passage(clause.subjects))
        cut[-1].clauses.append(clause)
    return cut


def _continues(
    passage: Passage, clause: Written, rules: Lexicon, follows: Callable[[Written], bool]
) -> bool:
    # Where no subject carries over, a clause cannot be parted from the start of its sentence.
    bound = not (clause.opens or rules.topic_carries)
    glued = not clause.opens and (not clause.before or passage.clauses[-1].is_fragment)
    if (bound or glued) and not clause.subjects:
        return True
    if not passage.subjects or not (bound or passage.lead.is_lesion):
        return False
    if clause.subjects == passage.subjects:  # a second lesion, or more about the first
        return not clause.reading.clause.has("side", "seeing", "article", "count")
    elsewhere = clause.reading.clause.has("site") and (
        rules.topic_carries or clause.site != passage.lead.site
    )
    apart = any(word.key in rules.exceptions for word in clause.words)
    return not (elsewhere or apart) and follows(clause)
