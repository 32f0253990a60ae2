"""Cut text into sentences and clauses, and work out what each clause asserts."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from foreread.language.rules.lexicon import CONTENT, QUALIFIERS, Lexicon, Word

_STOP = re.compile(r"\[[^\]]*\]|(?P<stop>[.。!！?？][.。!！?？\s]*|\n\s*)")
_PUNCTUATION = ("comma", "colon", "pause", "bracket")
_SUBSTANCE = (*CONTENT, "normal", "negation", "denial", "absence", "blank", "comparison", "aside")
ANSWERS = ("denial", "absence", "negation", "verb", "blank", *QUALIFIERS)
_UNFINISHED = ("negation", "filler", "and", "or", "article", "link", "comma", *QUALIFIERS)


@dataclass(frozen=True, slots=True)
class Clause:
    """`text + end` is the clause as written. The words before `asserted` are not negated."""

    text: str
    end: str
    words: tuple[Word, ...]
    asserted: int

    def has(self, *roles: str) -> bool:
        return any(word.role in roles for word in self.words)

    @property
    def reassures(self) -> bool:
        """Whether the clause calls something normal, or says that something is not there."""
        return self.asserted < len(self.words) or self.has("normal")


def sentences(text: str, lexicon: Lexicon) -> list[str]:
    """The sentences of blanked text, each with its own stop, on one line."""
    found, start = [], 0
    for stop in _STOP.finditer(text):
        if stop["stop"] and _ends_sentence(text[start : stop.start()], stop, lexicon):
            written = stop[0].strip()[:1] or lexicon.stop.strip()
            found.append((text[start : stop.start()], written + lexicon.space))
            start = stop.end()
    found.append((text[start:], ""))
    return [
        body.strip().replace("\n", lexicon.space) + end
        for body, end in found
        if re.search(r"\w", body)
    ]


@lru_cache(maxsize=50_000)
def clauses(sentence: str, lexicon: Lexicon) -> tuple[Clause, ...]:
    words = lexicon.scan(sentence.rstrip(".。!！?？ "))
    groups: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        if _breaks(groups[-1], word, words[at + 1 : at + 60], lexicon):
            groups.append([])
        if groups[-1] or word.role not in _PUNCTUATION:
            groups[-1].append(word)
    groups = [group for group in groups if group]
    if not groups:
        return ()
    starts = [group[0].start for group in groups] + [len(sentence)]
    found = []
    for group, (start, following) in zip(groups, pairwise(starts), strict=True):
        asserted = _asserted(group)
        if asserted is None:
            group, asserted = list(map(_opposite, group)), len(group)
        placed = tuple(Word(w.role, w.key, w.start - start, w.end - start) for w in group)
        end = group[-1].end
        found.append(Clause(sentence[start:end], sentence[end:following], placed, asserted))
    return tuple(found)


def _ends_sentence(before: str, stop: re.Match[str], lexicon: Lexicon) -> bool:
    last = before[-24:]
    if stop[0].startswith("."):
        initial = re.search(r"(?<![\w\]])[a-z]$", last)
        return not initial and last.rpartition(" ")[2].lower() not in lexicon.abbreviations
    if stop[0].startswith("\n"):  # unless the line was only wrapped
        unfinished = any(word.role in _UNFINISHED for word in lexicon.scan(last)[-1:])
        return not unfinished and not (len(before) > 50 and stop.string[stop.end() :][:1].islower())
    return True


def _breaks(clause: list[Word], word: Word, rest: list[Word], lexicon: Lexicon) -> bool:
    """Whether `word` closes `clause`, or opens the next one."""
    if word.role not in (*_PUNCTUATION, "turn", "link", "and", "aside", "negation"):
        return False
    if word.role == "pause" or (word.role == "comma" and not lexicon.lists_cross_commas):
        return True
    roles: set[str] = {w.role for w in clause}
    if not roles.intersection(_SUBSTANCE):
        return False
    negating = "negation" in roles
    following = rest[0].role if rest else None
    match word.role:
        case "comma":
            return not _continues_list(roles, rest)
        case "colon":  # "Effusion: none"
            return not {w.role for w in rest} <= {*ANSWERS, "normal", "filler", "comma"}
        case "link":
            return not negating and "aside" not in roles
        case "and":
            if not lexicon.lists_cross_commas or clause[-1].role in (*QUALIFIERS, "site"):
                return False
            opens = (
                ("article", "negation")
                if negating
                else ("article", "negation", "normal", *QUALIFIERS)
            )
            return following in opens or (not negating and bool(roles & {"normal", "verb"}))
        case "negation":  # "a nodule without calcification", but not "the heart is not enlarged"
            return (
                lexicon.lists_cross_commas
                and not negating
                and clause[-1].role not in ("verb", "colon")
            )
    return True


def _continues_list(roles: set[str], rest: list[Word]) -> bool:
    """Whether a comma stands inside a negated list: "no A, B or C", or "A, B or C is not seen"."""
    ahead = []
    for word in rest:
        if word.role in ("pause", "turn", "negation", "link", "article"):
            break
        ahead.append(word.role)
    listed = "or" in ahead or "and" in ahead
    if "negation" not in roles:
        denied = "denial" in ahead or "absence" in ahead
        return listed and denied and not roles & {"verb", "normal", *QUALIFIERS}
    item = ahead[: ahead.index("comma")] if "comma" in ahead else ahead
    if not item or "normal" in item:
        return False
    return "or" in ahead or not {"verb", "hedge", *QUALIFIERS}.intersection(item)


def _asserted(words: list[Word]) -> int | None:
    """How many words come before the negation; None where what is negated is normality."""
    for at, word in enumerate(words):
        if word.role == "aside":
            return at
        if word.role == "denial":
            return 0
        if word.role == "absence":
            return len(words) if _names_only_anatomy(words) else 0
        if word.role == "negation":
            denied = [w.role for w in words[at + 1 :] if w.role in (*CONTENT, "normal", "blank")]
            if denied[:1] == ["normal"] and not _is_noun_phrase(words[at + 1 :]):
                return None
            return at if denied else 0
    return len(words)


def _names_only_anatomy(words: list[Word]) -> bool:
    """An organ that is not seen is a finding; an effusion that is not seen is none."""
    roles = {word.role for word in words}
    return "site" in roles and not roles.intersection((*CONTENT, "blank"))


def _is_noun_phrase(words: list[Word]) -> bool:
    """ "No clear mass" denies the mass, where "not clear" denies that all is well."""
    return any(word.role in CONTENT for word in words)


def _opposite(word: Word) -> Word:
    if word.role == "negation":
        return word._replace(role="aspect")
    return word._replace(role="deviation", key=f"not {word.key}") if word.role == "normal" else word
