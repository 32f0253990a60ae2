"""Read notes such as "L upper PTB; no effusion". No word is dropped, and none is guessed at."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from foreread import limits
from foreread.drafting.notes.lesions import Lesion, Noted
from foreread.drafting.notes.matching import Context, Match, Matcher, with_adjectives
from foreread.drafting.notes.pieces import Piece, pieces
from foreread.errors import SettingsError
from foreread.evidence import Told
from foreread.language.layout.sections import Layout
from foreread.language.parse.clauses import Clause
from foreread.language.parse.phrases import Phrase, phrases
from foreread.language.parse.tokens import tokens
from foreread.language.rules.words import MEASUREMENT, PUNCTUATION, QUALIFIERS, Word
from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy

# Where words go that were not understood and name no section. No heading can hold a null.
NO_SECTION = "\0"

_DENIALS = {"negation", "not", "no", "absence", "ended", "exclusion"}
# The roles of words that the wording of a finding makes up for.
_GRAMMAR = {*PUNCTUATION, *_DENIALS, "article", "definite", "preposition", "of", "and", "or"}
_GRAMMAR |= {"link", "turn", "verb", "seeing", "showing", "yes", "measure", "hedge"}


class NoteReader:
    """Reads a clinician's notes with an archive's taxonomy."""

    def __init__(self, layout: Layout, taxonomy: Taxonomy) -> None:
        self._layout, self._taxonomy, self._matcher = layout, taxonomy, Matcher(layout, taxonomy)

    def read(self, notes: str, imaged: Collection[str]) -> dict[str, Told]:
        """What the notes say of each section that they speak of. `imaged` are those with images."""
        check_notes(notes)
        reading = _Reading(self._layout, self._taxonomy, self._matcher, imaged)
        for piece in pieces(notes, self._taxonomy.rules):
            reading.take(piece)
        return {name: noted.told() for name, noted in reading.noted.items()}


def check_notes(notes: object) -> None:
    if not isinstance(notes, str):
        raise SettingsError('The notes are one text, such as "L upper nodule 8 mm; no effusion".')
    if len(notes) > limits.NOTES_CHARACTERS:
        raise SettingsError(
            f"The notes have {len(notes):,} characters; the limit is {limits.NOTES_CHARACTERS:,}."
        )


class _Reading:
    """Walks through one set of notes, keeping track of the lesion and the section in hand."""

    def __init__(
        self, layout: Layout, taxonomy: Taxonomy, matcher: Matcher, imaged: Collection[str]
    ) -> None:
        self.noted: dict[str, Noted] = defaultdict(Noted)
        self._sections, self._taxonomy, self._matcher = layout.sections, taxonomy, matcher
        self._imaged, self._rules = imaged, taxonomy.rules
        self._heading: str | None = None
        self._last: Lesion | None = None
        self._denying = False

    @property
    def _context(self) -> Context:
        last = self._last.finding.section if self._last else None
        return Context(self._imaged, self._heading, last)

    def take(self, piece: Piece) -> None:
        if piece.opens:
            self._last, self._denying = None, False
        piece = self._under_heading(piece)
        roles = {word.role for word in self._rules.scan(piece.text)}
        listed = self._denying and roles.isdisjoint((*_DENIALS, "normal", *QUALIFIERS, "blank"))
        if listed and not piece.is_listed:
            self._leave(piece.typed(), [])  # "No effusion, nodule" may deny the nodule or state it.
        elif listed:
            self._read(replace(piece, text=f"{self._rules.no}{self._rules.space}{piece.text}"))
        elif "?" not in piece.text and (
            named := self._matcher.named(piece.typed(), (), self._context)
        ):
            self._state(named, "")
        elif tokens(piece.text) == tokens(OTHER):
            self._leave(f"describe: {OTHER}", [])
        else:
            self._read(piece)

    def _under_heading(self, piece: Piece) -> Piece:
        heading, colon, rest = piece.text.replace("：", ":").partition(":")
        for section in self._sections if colon and "[" not in heading else ():
            if tokens(heading) in map(tokens, filter(None, (section.name, *section.aliases))):
                self._heading, self._last = section.name, None
                return replace(piece, text=rest.strip())
        return piece

    def _read(self, piece: Piece) -> None:
        labeller = self._matcher.labellers.get(self._heading or NO_SECTION)
        offset = 0
        for clause, here in phrases(piece.text, labeller.lexicon if labeller else self._rules):
            offset = piece.text.index(clause.text, offset)
            calls_normal = _calls_normal(clause, here, self._rules.abnormal)
            if not (
                self._clear(clause) if calls_normal else self._take(clause, here, piece, offset)
            ):
                self._last = None
                self._leave(piece.typed(offset, offset + len(clause.text)), clause.words)

    def _take(self, clause: Clause, here: Sequence[Phrase], piece: Piece, offset: int) -> bool:
        """Note a clause's findings, or its details of the last. False if it is not understood."""
        matches = with_adjectives(
            [m for phrase in here if (m := self._matcher.match(phrase, clause, self._context))]
        )
        if not matches and (here or not self._last or clause.reassures):
            return False
        self._denying = bool(matches) and matches[-1].denied and clause.words[0].role == "negation"
        hedges = piece.stretches([word for word in clause.words if word.role == "hedge"], offset)
        hedge = self._rules.possible if "?" in piece.text else " ".join(hedges)
        if not matches and self._last:
            self._last.hedge = hedge or self._last.hedge
        lesions = [None if m.denied else self._state(m.findings, hedge) for m in matches]
        for match in (match for match in matches if match.denied):
            self._deny(match, clause)
        apart = [p for p in here if all(match.words.isdisjoint(p.words) for match in matches)]
        for phrase in (phrase for phrase in apart if phrase.needs_a_name):
            self._leave(" ".join(piece.stretches(phrase.words, offset)), phrase.words)
        left, aside = [], {word for p in apart if p.needs_a_name for word in p.words}
        for at, word in enumerate(clause.words):
            lesion = _described(word, matches, lesions) if matches else self._last
            if word.role in _GRAMMAR or word in aside or any(word in m.words for m in matches):
                continue
            if word.role in QUALIFIERS:
                if lesion and not self._matcher.names_section(word, lesion.finding):
                    self._qualified(lesion, word).qualifiers += word.key.split()
            elif word.key == MEASUREMENT and lesion:
                lesion.sizes += piece.stretches([word], offset)
            elif not self._adds_nothing(clause, at, matches):
                left.append(word)
        if self._last and (any(lesions) or not matches):
            self._last.unread += piece.stretches(left, offset)
            return True
        return not left

    def _qualified(self, lesion: Lesion, word: Word) -> Lesion:
        """The lesion, or its latest feature if that can have a side or a place of its own."""
        latest = self.noted[lesion.finding.section].lesions[-1]
        kinds = set(map(self._rules.kind_of, (*latest.finding.qualifiers, *lesion.qualifiers)))
        is_own = word.role in kinds and latest.alone
        return latest if is_own and latest.finding.name in lesion.features else lesion

    def _adds_nothing(self, clause: Clause, at: int, matches: Sequence[Match]) -> bool:
        """A finding's own organ, the "lobe" of "left lobe", or the "measuring" before a size."""
        word, following = clause.words[at], clause.words[at + 1 : at + 2]
        wording = clause.text[word.start : word.end]
        if word.role == "site":
            findings = [match.findings[0] for match in matches]
            findings += [self._last.finding] if self._last else []
            own = any(word.key in self._matcher.sites(finding) for finding in findings)
            return own and not self._rules.part(wording)
        if word.role == "aspect":
            return bool(at) and clause.words[at - 1].role in QUALIFIERS
        leads_on = any(later.role in ("blank", "preposition") for later in following)
        if word.role == "history":
            return any(match.findings[0].history for match in matches)
        is_mark = len(wording) == 1 and not (wording.isascii() and wording.isalnum())
        return word.role == "filler" and (leads_on or is_mark)

    def _state(self, findings: Sequence[Finding], hedge: str) -> Lesion:
        """Note findings, and return the lesion that they are or that they describe."""
        for at, finding in enumerate(findings):
            lesion, last = Lesion(finding, "" if at else hedge, not at), self._last
            self.noted[finding.section].lesions.append(lesion)
            beside = last and last.finding.section == finding.section and not lesion.hedge
            if last and beside and (at or finding.slot or last.finding.name in finding.feature_of):
                last.features.append(finding.name)
            else:
                self._last = lesion
        return self._last or lesion

    def _deny(self, match: Match, clause: Clause) -> None:
        """With a side or a feature, only that is denied: "no left effusion", "no cystic nodule"."""
        finding = match.findings[-1]
        keys = [
            key
            for word in clause.words
            if word.role in QUALIFIERS and not self._matcher.names_section(word, finding)
            for key in word.key.split()
        ]
        whole = not keys or set(keys) == set(self._rules.sides)
        self.noted[finding.section].denied += [finding.name] if whole else map(finding.label, keys)

    def _clear(self, clause: Clause) -> bool:
        """Call the study normal, or the organs that a clause names. False if they are not whole."""
        named = {word.key for word in clause.words if word.role in ("site", "side")}
        parts = any(self._rules.part(clause.text[w.start : w.end]) for w in clause.words)
        if parts or clause.has("aspect", "measure", "blank", "place", "not", "hedge"):
            return False
        if not named:
            rest = any(word.key in self._rules.exceptions for word in clause.words)
            for name in self._imaged if rest or self._heading is None else [self._heading]:
                self.noted[name].all_normal = True
            return True
        cleared = False
        for section in self._sections:
            own = {w.key for w in self._rules.scan(section.name) if w.role in ("site", "side")}
            findings = (f for f in self._taxonomy.of(section.name) if not f.variant)
            at_site = [f.name for f in findings if self._rules.organ(f.site) in named]
            if own and own <= named:
                self.noted[section.name].all_normal = cleared = True
            elif at_site and not clause.has("side"):
                self.noted[section.name].denied += at_site
                cleared = True
        return cleared

    def _leave(self, typed: str, words: Sequence[Word]) -> None:
        """Keep words that were not understood, in their section if that can be told."""
        named = any(word.role == "site" for word in words)
        sole = [self._sections[0].name] if len(self._sections) == 1 else []
        fitting = self._matcher.sections_with(words)
        headed = [] if self._heading is None else [self._heading]
        imaged = list(self._imaged) if len(self._imaged) == 1 and not named else []
        self.noted[next(iter((*sole, *fitting, *headed, *imaged)), NO_SECTION)].unread.append(typed)


def _calls_normal(clause: Clause, here: Sequence[Phrase], abnormal: tuple[str, ...]) -> bool:
    vague = all(phrase.term == abnormal and phrase.mood == "denied" for phrase in here)
    return vague and (bool(here) or clause.has("normal")) and not clause.is_aside


def _described(
    word: Word, matches: Sequence[Match], lesions: Sequence[Lesion | None]
) -> Lesion | None:
    """A qualifier is about the finding after it, and a size about the one before."""
    passed = sum(max(own.end for own in match.words) < word.end for match in matches)
    return lesions[max(passed - 1, 0) if word.role == "blank" else min(passed, len(lesions) - 1)]
