"""Work out which nouns each negation, hedge, change or piece of advice governs."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import (
    CONTENT,
    MEASUREMENT,
    PUNCTUATION,
    QUALIFIERS,
    REASSURING,
    WITHHELD,
    Word,
    singular,
)

# What a sentence does with a word:
#   asserted   it is there, and it is not called healthy
#   described  it is there, and "smooth" or "without calcification": an organ, or else a lesion
#   normal     it is called healthy
#   mentioned  it is there, in passing: it counts if it is a known finding, and otherwise not
#   denied     it is not there, or no longer
#   aside      it is sought, feared or somebody else's
Mood = Literal["asserted", "described", "normal", "mentioned", "denied", "aside"]
Scoped = tuple[list[Word], list[Mood]]

ABSENT = "absent"
_NOUNS = (*CONTENT, "disorder")
_MODIFIERS = (*QUALIFIERS, "site", "aspect", "measure", "filler", "blank", "article", "definite")
_MODIFIERS += ("comparison", "hedge", "seeing", *REASSURING)
_CLOSERS = ("absence", "ended", "exclusion", "no")
_STATING = ("verb", "seeing", "article", "grade", "deviation", "preposition")
_REACH = 12  # words of a noun phrase


def read_scope(groups: Sequence[list[Word]], text: str, lexicon: Lexicon) -> list[Scoped]:
    """Each clause's words and their moods. A word's role may change with what governs it."""
    read: list[Scoped] = []
    for number, words in enumerate(groups):
        _settle_roles(words, text, lexicon)
        moods = _forward(words, text, lexicon)
        _reason_for_operation(words, moods, read, lexicon)
        _backward(words, moods, read, groups[number + 1 :][:2], text, lexicon)
        _absence_of_health(words, moods, read, text, lexicon)
        _reassurance(words, moods, text, lexicon)
        _passing_mentions(words, moods, text)
        if read and text[read[-1][0][-1].end : words[0].start].strip() in (":", "：", "-", "–"):
            _label(read[-1], (words, moods), groups[number + 1 :])
        read.append((words, moods))
    if read and text.endswith((":", "：")):  # a heading with nothing under it
        read[-1][1][:] = ["aside"] * len(read[-1][1])
    return read


def _settle_roles(words: list[Word], text: str, lexicon: Lexicon) -> None:
    """Roles that depend on the other words of the clause."""
    named = any(word.role in CONTENT and word.role != "healthy" for word in words)
    past = False
    for at, word in enumerate(words):
        if word.role in _NOUNS and _names_change(word, text, lexicon) and _is_change(words, at):
            words[at] = word._replace(role="comparison")
        elif word.role == "deviation" and text[word.start : word.end].lower() in lexicon.dimensions:
            if any(other.role == "blank" for other in words[max(at - 1, 0) : at + 3]):
                words[at] = word._replace(role="measure")  # "12 mm wide" is not "wide"
        elif word.role == "disorder":
            words[at] = word._replace(role="aspect" if named else "deviation")
        elif _fails_to_act(words, at, lexicon):
            words[at - 1] = words[at - 1]._replace(role="aspect")
            words[at] = word._replace(role="deviation", key=f"not {word.key}")
        elif past and word.role == "plain":
            words[at] = word._replace(role="operation")
        past = word.role == "history" or (past and word.role in (*_MODIFIERS, *CONTENT))


def _fails_to_act(words: Sequence[Word], at: int, lexicon: Lexicon) -> bool:
    """ "The diaphragm does not move": of an organ, a verb that the rules do not know is denied."""
    if at < 3 or (words[at].role, words[at - 1].role) != ("plain", "not"):
        return False
    subject = {word.role for word in words[: at - 2]}
    return words[at - 2].key in lexicon.auxiliaries and "site" in subject and "plain" not in subject


def _names_change(word: Word, text: str, lexicon: Lexicon) -> bool:
    """By its spelling, since "enlargement" is a change and "enlarged" has the same stem."""
    return singular(text[word.start : word.end].lower()) in lexicon.changes


def _is_change(words: Sequence[Word], at: int) -> bool:
    """ "Increase in the effusion" and "interval growth" compare; "cardiac enlargement" does not."""
    before, after = words[at - 1] if at else None, words[at + 1 : at + _REACH]
    if after and after[0].role == "preposition" and any(w.role == "plain" for w in after):
        return before is None or before.role not in ("plain", "site")
    alone = all(word.role not in ("site", "plain") for word in after)
    return alone and before is not None and before.role == "comparison"


def _forward(words: Sequence[Word], text: str, lexicon: Lexicon) -> list[Mood]:
    """The moods that cues give to the words after them."""
    moods: list[Mood] = []
    mood: Mood = "asserted"
    cue, head, changed = "", False, False
    for at, word in enumerate(words):
        role, rest = word.role, words[at + 1 : at + _REACH]
        if opened := _opened_mood(words, at, mood, lexicon):
            mood, cue, head, changed = opened, role, False, False
        elif role in ("showing", "yes") or word.key == "there":
            if cue not in ("negation", "not", "relative") or (role == "yes" and head):
                mood, cue = "asserted", ""
        elif role == "of" and cue in ("negation", "not") and _was_seen(words, at):
            mood, cue = "asserted", ""
        elif cue == "purpose" and word.key == "for":
            mood = "aside"
        elif cue and mood in ("denied", "aside") and cue != "relative":
            if _presupposes(words, at, cue, head, changed):
                sure = changed or cue == "advice" or _is_lesion([word, *rest], text, lexicon)
                mood = "asserted" if sure else "mentioned"
            elif cue == "advice" and role == "preposition" and word.key != "for":
                mood = "mentioned"
            elif role == "comparison" and cue in ("negation", "not") and not head:
                changed = changed or _names_change(word, text, lexicon)
            head = head or role in CONTENT
        moods.append(mood)
        if mood == "denied" and role == "deviation" and _denies_one_word(words, at):
            mood, cue = "asserted", ""
    return moods


def _opened_mood(words: Sequence[Word], at: int, mood: Mood, lexicon: Lexicon) -> Mood | None:
    word, rest = words[at], words[at + 1 : at + _REACH]
    if mood == "aside" and word.role not in ("purpose", "relative"):
        return None
    if word.role in ("negation", "not", "ending") or (word.role in _CLOSERS and _has_object(rest)):
        return "denied"
    if word.role in ("purpose", "advice", "relative"):
        return "aside"
    if word.role in ("limitation", "circumstance", "paperwork") and mood != "denied":
        return "mentioned"
    if word.key in lexicon.formerly and rest and rest[0].role in CONTENT:
        return "aside"
    return None


def _reason_for_operation(
    words: Sequence[Word], moods: list[Mood], earlier: list[Scoped], lexicon: Lexicon
) -> None:
    """What an operation was for, or took out, is gone: "hernia repair", "resection for a mass"."""

    def operates(word: Word) -> bool:
        return word.role == "operation" or word.key in lexicon.taken_out

    if any(word.role == "advice" for word in words):
        return
    done = bool(earlier) and any(map(operates, earlier[-1][0]))
    for at, word in enumerate(words):
        explains = word.key in ("for", "becaus") or (word.key == "of" and operates(words[at - 1]))
        if explains and (done or any(map(operates, words[:at][-_REACH:]))):
            moods[at:] = ["aside"] * (len(words) - at)
            return
        done &= word.role in ("filler", "seeing", "verb", "link")
        following = words[at + 1].role if at + 1 < len(words) else None
        if word.role == "operation" and following not in ("plain", "aspect", "deviation"):
            for before in reversed(range(at)):
                if (
                    words[before].role not in ("plain", "site")
                    or words[before].end < words[before + 1].start - 1
                ):
                    break
                moods[before] = "aside" if words[before].role == "plain" else moods[before]


def _has_object(rest: Sequence[Word]) -> bool:
    for word in rest:
        if word.role in (*CONTENT, "disorder") or word.role not in _MODIFIERS:
            return word.role in _NOUNS
    return any(word.role == "site" for word in rest)


def _presupposes(words: Sequence[Word], at: int, cue: str, head: bool, changed: bool) -> bool:
    """Whether a noun phrase starts here that the cue does not reach: "no flow in | the cyst"."""
    word, before = words[at], words[at - 1]
    if before.role in ("or", "and", "comma", "negation") or word.role == "preposition":
        return False
    if changed and before.role == "preposition":
        return True
    particular = before.role in ("preposition", "link") and word.role in ("side", "blank")
    return (head or cue in ("advice", "purpose")) and (
        word.role in ("definite", "refers_back") or particular
    )


def _was_seen(words: Sequence[Word], at: int) -> bool:
    return any(word.role in ("seeing", "verb") for word in words[:at])


def _denies_one_word(words: Sequence[Word], at: int) -> bool:
    """Where adjectives precede the noun unmarked: "(there is) seen a no-displacement fracture"."""
    opening = [word.role for word in words[max(at - 2, 0) : at]]
    return opening == ["seeing", "negation"] and words[at - 1].end == words[at].start


def _is_lesion(words: Sequence[Word], text: str, lexicon: Lexicon) -> bool:
    """Whether a noun phrase is, by its size, its grade or its ending, no part of the anatomy."""
    for word in words:
        if word.role not in (*_MODIFIERS, *CONTENT):
            break
        if word.key == MEASUREMENT or word.role == "grade" or word.key in ("a", "an", "known"):
            return True
        if word.role == "plain" and lexicon.names_disease(text[word.start : word.end]):
            return True
    return False


def _backward(
    words: list[Word],
    moods: list[Mood],
    earlier: list[Scoped],
    later: Sequence[Sequence[Word]],
    text: str,
    lexicon: Lexicon,
) -> None:
    """Cues that govern their subject: "the effusion has resolved", "effusion: none"."""
    for at, word in enumerate(words):
        if word.role == "relative":
            moods[:at] = ["aside"] * at
        elif word.role in ("advice", "limitation", "paperwork"):
            _govern_subject(words, moods, at, "mentioned", text, lexicon)
        elif _closes(words, at) and (at == 0 or moods[at - 1] != "denied"):
            if any(_takes_back(words, clause) for clause in later) or _is_relative(words, at):
                continue
            _govern_subject(words, moods, at, "denied", text, lexicon)
            moods[at:] = [
                "denied",
                *("aside" if m == "aside" else "mentioned" for m in moods[at + 1 :]),
            ]
            if not any(
                w.role in (*_NOUNS, "site", "aspect") or w.key == MEASUREMENT for w in words[:at]
            ):
                _deny_earlier(earlier, text, lexicon)
            return


def _closes(words: Sequence[Word], at: int) -> bool:
    role, rest = words[at].role, words[at + 1 : at + _REACH]
    if role in _CLOSERS:
        return not _has_object(rest) or (role == "no" and at > 0)
    empty = ("seeing", "filler", "preposition", "study", "side", "definite", *PUNCTUATION)
    if role == "ending":  # "the effusion shows complete resolution"
        return all(word.role in (*empty, "comparison") for word in rest)
    return role == "negation" and all(word.role in empty for word in rest)


def _takes_back(words: Sequence[Word], later: Sequence[Word]) -> bool:
    """ "Effusion: right none, left small", and "which had resolved, has recurred"."""
    roles, ours = {word.role for word in later}, {word.role for word in words}
    if not roles.isdisjoint((*_NOUNS, *_CLOSERS, "negation")):
        return False
    if "side" in roles and "side" in ours:
        return not roles.isdisjoint(("grade", "yes", "seeing", "blank"))
    return "link" in ours and {"verb", "seeing"} <= roles


def _is_relative(words: Sequence[Word], at: int) -> bool:
    """In "a fracture that was not seen is confirmed", the main verb is still to come."""
    opened = any(word.key in ("that", "which") for word in words[max(at - 2, 0) : at])
    return opened and any(word.role == "verb" for word in words[at + 1 :])


def _govern_subject(
    words: Sequence[Word], moods: list[Mood], end: int, mood: Mood, text: str, lexicon: Lexicon
) -> None:
    """Up to a noun phrase that the subject only places: "calcification in | the nodule"."""
    head = False
    for at in range(end):
        if moods[at] == "asserted":
            if at and _presupposes(words, at, "negation", head, False):
                sure = mood == "mentioned" or _is_lesion(words[at:end], text, lexicon)
                rest: Mood = "asserted" if sure and mood != "denied" else "mentioned"
                moods[at:end] = [rest if m == "asserted" else m for m in moods[at:end]]
                return
            moods[at] = mood
        head = head or words[at].role in CONTENT


def _deny_earlier(earlier: list[Scoped], text: str, lexicon: Lexicon) -> None:
    """ "Effusion, seen last week, has resolved": the subject is in an earlier clause."""
    for words, moods in reversed(earlier):
        if any(word.role in _NOUNS for word in words):
            if all(word.role != "value" and not word.key.startswith(ABSENT) for word in words):
                _govern_subject(words, moods, len(words), "denied", text, lexicon)
            return


def _absence_of_health(
    words: list[Word], moods: list[Mood], earlier: list[Scoped], text: str, lexicon: Lexicon
) -> None:
    """An effusion that is not seen is no finding. An organ or a heartbeat that is not seen is."""
    denied = [at for at, mood in enumerate(moods) if mood == "denied"]
    cues = [at for at in denied if words[at].role in ("negation", "absence", "no", "ended")]
    if not cues:
        return
    cue = words[cues[0]]
    named = takewhile(lambda at: words[at].role != "preposition" or at < cues[0], denied)
    roles = [words[at].role for at in named if at != cues[0]]
    lesion = any(
        word.role == "plain" and mood == "asserted"
        for before, before_moods in earlier
        for word, mood in zip(before, before_moods, strict=True)
    )
    if "healthy" in roles:
        others = {"plain", "deviation", "absence"}.intersection(roles)
        # "Absent end-diastolic flow" is a finding; "no retrograde flow" is none.
        at = next(at for at in denied if words[at].role == "healthy")
        if others - ({"plain"} if cue.role != "negation" else set()):
            return
        if lesion and words[at].key in lexicon.lesions_lack:
            return
        words[at] = words[at]._replace(role="deviation", key=f"{ABSENT} {words[at].key}")
        for other in denied:
            moods[other] = "mentioned" if words[other].role == "plain" else "asserted"
    elif _names_only_anatomy(words, denied, cues[0], earlier, text, lexicon):
        words[cues[0]] = cue._replace(
            role="operation" if cue.role == "ended" else "deviation", key=ABSENT
        )
        for at in denied:
            moods[at] = "asserted"


def _names_only_anatomy(
    words: Sequence[Word],
    denied: list[int],
    cue: int,
    earlier: list[Scoped],
    text: str,
    lexicon: Lexicon,
) -> bool:
    roles = {words[at].role for at in denied}
    if not roles.isdisjoint(("plain", "deviation", "value", "blank", "grade", "comparison")):
        return False
    if words[cue].role == "ended":
        return "site" in roles and words[cue].key in lexicon.taken_out
    if words[cue].role == "absence":
        return "site" in roles or not earlier
    named = [words[at] for at in denied if at > cue and words[at].role in ("site", "aspect")]
    if words[cue].role != "negation" or words[cue].key.startswith("neg") or not named:
        return False
    opens = words[cue + 1].role in ("site", "side")
    return opens and (
        named[-1].role == "site" or bool(lexicon.part(text[named[0].start : named[0].end]))
    )


def _reassurance(words: Sequence[Word], moods: list[Mood], text: str, lexicon: Lexicon) -> None:
    """A normal word clears what it is said of, and nothing else."""
    free = [at for at, mood in enumerate(moods) if mood == "asserted"]
    cleared: dict[int, Mood] = {}
    for at in (at for at in range(len(words)) if words[at].role in REASSURING and at in free):
        role, rest = words[at].role, words[at + 1 : at + _REACH]
        before_noun = _has_object([w for w in rest if w.role not in ("healthy", "of")]) and any(
            word.role in ("plain", "deviation", "operation") for word in rest
        )
        if role == "normal" or not before_noun:
            said_of = takewhile(
                lambda n: _is_cleared(words, n, text, lexicon), range(at, len(words))
            )
            cleared |= dict.fromkeys(set(free).intersection(said_of), "normal")
            mood: Mood = "described" if role == "descriptor" else "normal"
            if not before_noun and not _is_lesion(words, text, lexicon):
                cleared |= {n: mood for n in free if n < at and cleared.get(n) != "normal"}
    if (cue := next((at for at, m in enumerate(moods) if m == "denied"), 0)) and words[
        cue
    ].role in ("negation", "not"):
        # "The duct is not dilated" speaks of anatomy; "the mass has no flow" need not.
        denied = {word.role for word in words[cue:]}
        mood = "described" if "plain" in denied or "healthy" in denied else "normal"
        if not _is_lesion(words, text, lexicon) and "comparison" not in denied:
            cleared |= {n: mood for n in free if n < cue}
    for at, mood in cleared.items():
        if (
            words[at].role == "deviation"
        ):  # unless it is the normal word's own: "normally distended"
            if at and words[at - 1].role == "normal" and not words[at].key.startswith(ABSENT):
                moods[at] = "aside"
        elif words[at].role not in ("operation", "value"):
            moods[at] = mood


def _is_cleared(words: Sequence[Word], at: int, text: str, lexicon: Lexicon) -> bool:
    """Whether a normal word's reach goes on through this word. It never covers a disease's name."""
    word = words[at]
    diseased = word.role == "plain" and lexicon.names_disease(text[word.start : word.end])
    return not diseased and word.role not in ("hedge", "of", "showing", "article")


def _passing_mentions(words: Sequence[Word], moods: list[Mood], text: str) -> None:
    """The words for an examination, and the names in a row of measurements, assert nothing."""
    pairs = [at for at in range(1, len(words)) if words[at].key == MEASUREMENT]
    row = [at - 1 for at in pairs if not text[words[at - 1].start : words[at - 1].end].islower()]
    mentioned = [at for at in row if words[at].role == "plain"] if len(row) > 2 else []
    if f"{MEASUREMENT} {MEASUREMENT}" in text and not any(word.role in _STATING for word in words):
        mentioned += [at for at, word in enumerate(words) if word.role == "plain"]  # a table's row
    for at in (at for at, word in enumerate(words) if word.role == "study"):
        while (
            at
            and words[at - 1].role in ("plain", *QUALIFIERS)
            and words[at].start > words[at - 1].end
        ):
            at -= 1
            mentioned.append(at)
    # Beside an id or a date, or in brackets after a measurement, a withheld word is a name.
    noted = (
        text[: words[0].start].rstrip(" (（").endswith(MEASUREMENT)
        and text[words[0].start - 1] in "(（"
    )
    if noted or any(word.key in ("[id]", "[date]") for word in words):
        mentioned += [at for at, word in enumerate(words) if word.key == WITHHELD]
    for at in mentioned:
        if moods[at] == "asserted":
            moods[at] = "mentioned"


def _label(label: Scoped, answer: Scoped, later: Sequence[Sequence[Word]]) -> None:
    """In "Masses: no suspicious lesion", the word before the colon is only the topic."""
    (words, moods), roles = label, [word.role for word in answer[0]]
    asserts = any(
        word.role in (*CONTENT, *QUALIFIERS) and mood == "asserted"
        for word, mood in zip(*answer, strict=True)
    )
    changed = "comparison" in roles or any(
        word.role == "blank" for group in later for word in group
    )
    if any(word.role in CONTENT and mood == "asserted" for word, mood in zip(*answer, strict=True)):
        moods[:] = ["mentioned" if mood == "asserted" else mood for mood in moods]
    elif (roles[0] == "negation" or "normal" in answer[1]) and not asserts and not changed:
        for at, word in enumerate(words):
            if moods[at] == "asserted" and word.role != "value":
                moods[at] = "denied" if roles[0] == "negation" else "aside"
