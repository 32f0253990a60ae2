"""Cut a sentence into clauses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from foreread.language.parse.scope import Mood, read_scope
from foreread.language.parse.values import with_values
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import (
    CONTENT,
    MEASUREMENT,
    PUNCTUATION,
    QUALIFIERS,
    REASSURING,
    Word,
)

_VERBS = ("verb", "seeing", "showing")
_DENIALS = ("no", "ended", "absence", "exclusion")
# Words that open a list, all of whose items they govern.
_GOVERNORS = ("negation", "not", "purpose", "ending")
_SUBSTANCE = {*CONTENT, *REASSURING, *_DENIALS, *_GOVERNORS, "disorder", "blank", "comparison"}
_SUBSTANCE |= {"advice", "limitation", "relative", "paperwork", "circumstance", "yes"}
_ANSWERS = {*_DENIALS, *_VERBS, *QUALIFIERS, *REASSURING, "yes", "blank", "filler", "comma"}
_ANSWERS |= {"colon", "preposition", "aspect", "measure", "hedge", "comparison"}
_MAY_BREAK = {*PUNCTUATION, "turn", "circumstance", "link", "and", "negation", "article"}
_LOOKAHEAD = 60  # words, so that the time for a sentence grows only with its length


@dataclass(frozen=True, slots=True)
class Clause:
    """A part of a sentence that says one thing. `text + end` is the clause as written.

    `moods` says, for each of its words, what the sentence does with it.
    """

    text: str
    end: str
    words: tuple[Word, ...]
    moods: tuple[Mood, ...]

    def has(self, *roles: str) -> bool:
        return any(word.role in roles for word in self.words)

    def in_mood(self, *moods: Mood) -> list[Word]:
        return [word for word, mood in zip(self.words, self.moods, strict=True) if mood in moods]

    @property
    def stated(self) -> list[Word]:
        """The words for what is there, as opposed to what is denied or only sought."""
        return self.in_mood("asserted", "described", "normal", "mentioned")

    @property
    def grades(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words if word.role == "grade")

    @property
    def reassures(self) -> bool:
        """Whether the clause calls something normal, or says that something is not there."""
        return "denied" in self.moods or "normal" in self.moods

    @property
    def is_aside(self) -> bool:
        """Whether it speaks of more than these images: of advice, other people or other days."""
        others = ("comparison", "ended", "ending", "advice", "purpose", "relative", "paperwork")
        return self.has(*others, "limitation", "circumstance")


@lru_cache(maxsize=100_000)
def clauses(sentence: str, lexicon: Lexicon) -> tuple[Clause, ...]:
    text = sentence.rstrip(".。!！?？ ")
    words = _with_answers(with_values(lexicon.scan(text), text, lexicon))
    groups: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        if groups[-1] and _breaks(groups[-1], word, words[at + 1 : at + _LOOKAHEAD], lexicon):
            groups.append([])
        if groups[-1] or word.role not in PUNCTUATION:
            groups[-1].append(word)
    groups = [group for group in groups if group]
    starts = [group[0].start for group in groups] + [len(sentence)]
    cut = []
    scoped = read_scope(groups, text, lexicon)
    for (group, moods), (start, following) in zip(scoped, pairwise(starts), strict=True):
        placed = tuple(Word(w.role, w.key, w.start - start, w.end - start) for w in group)
        end = group[-1].end
        cut.append(Clause(sentence[start:end], sentence[end:following], placed, tuple(moods)))
    return tuple(cut)


def _with_answers(words: list[Word]) -> list[Word]:
    """In "Effusion: No", the "No" is an answer, and denies nothing that comes after it."""
    for at, word in enumerate(words):
        if (
            at
            and words[at - 1].role == "colon"
            and (word.role == "negation" or word.key in ("n", "y"))
        ):
            rest = [w.role for w in words[at + 1 : at + 6] if w.role not in ("seeing", "filler")]
            ahead = next((role for role in rest if role in PUNCTUATION), None)
            asked = at > 1 and words[at - 2].role in CONTENT
            if not rest or rest[0] in PUNCTUATION or (asked and ahead == "colon"):
                words[at] = word._replace(role="yes" if word.key == "y" else "no")
    return words


def _breaks(clause: list[Word], word: Word, rest: list[Word], lexicon: Lexicon) -> bool:
    """Whether `word` closes `clause`, or opens the next one."""
    if clause[-1].role in ("no", "yes") and (word.role in (*CONTENT, "site") or word.key == "."):
        return len(clause) > 1 and clause[-2].role in (*CONTENT, "colon")  # a checklist's next item
    if word.role not in _MAY_BREAK:
        return False
    if word.role == "pause" or (word.role == "comma" and not lexicon.lists_cross_commas):
        return True
    roles: set[str] = {w.role for w in clause[-_LOOKAHEAD:]}
    if roles.isdisjoint(_SUBSTANCE):
        return False
    governed = not roles.isdisjoint(_GOVERNORS) or _denies_object(clause)
    following = rest[0].role if rest else None
    match word.role:
        case "comma":
            return not _continues_list(roles, governed, rest)
        case "colon":  # but not in "Effusion: none"
            opens_list = governed and roles.isdisjoint(CONTENT) and word.key in ":："
            return roles.isdisjoint(("relative", "purpose")) and not (
                opens_list or _is_answer(rest)
            )
        case "link":
            if governed:  # "no pneumothorax, with a small effusion"
                return (
                    following in ("article", "grade", "side", "negation")
                    and clause[-1].role != "not"
                )
            return roles.isdisjoint(("advice", "paperwork", "relative", "limitation"))
        case "article":
            return word.key == "there" and clause[-1].role not in (*_VERBS, "and", "turn")
        case "and":
            return lexicon.lists_cross_commas and _opens_statement(clause, governed, rest)
        case "negation":  # "a nodule without calcification", but not "the nodule has no flow"
            first = not governed and clause[-1].role not in (*_VERBS, "colon", "link")
            return lexicon.lists_cross_commas and first and following is not None
    return True


def _denies_object(clause: Sequence[Word]) -> bool:
    """ "I cannot see" opens a list as "no" does; "the effusion is not seen" closes one."""
    for word in clause[:_LOOKAHEAD]:
        if word.role in CONTENT or word.role in _DENIALS:
            return word.role == "absence" and " " in word.key and word is not clause[-1]
    return False


def _is_answer(rest: Sequence[Word]) -> bool:
    for word in rest:
        if word.role in ("no", "yes") or word.role not in _ANSWERS:
            return word.role in ("no", "yes")
    return True


def _opens_statement(clause: list[Word], governed: bool, rest: list[Word]) -> bool:
    """Whether an "and" joins two statements, and not two nouns of one."""
    if clause[-1].role in (*QUALIFIERS, "site") and not governed:
        if clause[0].role == "normal" and rest and rest[0].role in ("side", "grade", "article"):
            return True
        return not {w.role for w in clause}.isdisjoint(_VERBS) and _has_verb(rest)
    following = rest[0].role if rest else None
    if following in ("article", "negation", "verb", "showing", "yes"):
        return True
    roles = {word.role for word in clause}
    said = not roles.isdisjoint((*_VERBS, *_DENIALS)) or clause[-1].role in REASSURING
    if governed:
        return following in ("side", "normal") or (said and following == "definite")
    return said or following in ("normal", *QUALIFIERS) or ("normal" in roles and _deviates(rest))


def _has_verb(words: Sequence[Word]) -> bool:
    return any(word.role in (*_VERBS, *REASSURING) for word in words)


def _deviates(words: Sequence[Word]) -> bool:
    return any(word.role == "deviation" for word in words)


def _continues_list(roles: set[str], governed: bool, rest: list[Word]) -> bool:
    """Whether a comma stands inside a list: "no A, B or C", or "A, B and C are normal"."""
    ahead: list[Word] = []
    for word in rest:
        if word.role in ("pause", "turn", "negation", "link", "circumstance", "colon"):
            break
        ahead.append(word)
    kinds = [word.role for word in ahead]
    listed = "or" in kinds or "and" in kinds
    end = kinds.index("comma") if "comma" in kinds else len(kinds)
    item = set(kinds[:end])
    if not governed:
        if not roles.isdisjoint((*_VERBS, *_DENIALS, "blank", "grade", "side", "article")):
            return False
        if "normal" in roles:  # "Normal A, B and C"
            return listed and item <= {"plain", "site", "aspect", "measure", "and", "healthy"}
        closed = not set(kinds[end - 1 :]).isdisjoint((*_DENIALS, *REASSURING, "seeing"))
        return listed and closed and roles.isdisjoint(REASSURING)
    if (
        not item
        or kinds[end - 1] in REASSURING
        or not item.isdisjoint(("normal", "advice", "comparison"))
    ):
        return False
    if ahead[0].key == "there" or not roles.isdisjoint(("no", "ended")):
        return False
    if "or" in kinds or (listed and "purpose" in roles):
        return True
    # Without an "or", an item that is described belongs to the list only if bare ones follow it.
    sized = any(word.key == MEASUREMENT for word in ahead[:end])
    described = sized or not item.isdisjoint(("verb", "hedge", "article", "definite", *QUALIFIERS))
    bare_after = end < len(kinds) and set(kinds[end:]) <= {"comma", "plain", "site", "and"}
    return not described or (bare_after and not sized and item.isdisjoint(("side", "verb")))
