"""Know a finding by its name, its initials, or some of the letters of its words."""

import re

from foreread.language.parse.tokens import tokens
from foreread.language.privacy.dictionaries import is_ordinary_word
from foreread.language.rules.words import CONTENT, stem
from foreread.language.taxonomy.findings import Finding, Taxonomy

_SHORTEST_PREFIX = 3  # letters


class Shorthand:
    """Finds the findings that a few typed words may stand for."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._rules, self._findings = taxonomy.rules, taxonomy.findings

    def named(self, text: str) -> list[Finding]:
        """The findings with exactly this name, which a clinician may have given them."""
        typed = tokens(text)
        return [finding for finding in self._findings if tokens(finding.name) == typed]

    def meant(self, text: str) -> list[Finding]:
        """The findings that the words abbreviate. Only a finding's site may be missing."""
        typed = tokens(text)
        if not (typed and self._rules.space):
            return []
        return [
            finding
            for finding in self._findings
            if any(self._abbreviates(text, typed, term) for term in (finding.name, *finding.terms))
        ]

    def _abbreviates(self, text: str, typed: list[str], wording: str) -> bool:
        words = tokens(wording)
        # "Cyst" is a word of its own, and not short for "cystitis".
        clipped = len(typed) > 1 or typed[0] in self._rules.patterns["prefixes"].split("|")
        short = clipped or text.isupper() or not self._is_word(typed[0])
        if len(words) > 1 and typed == ["".join(word[0] for word in words)]:
            return short

        def fits(part: str, word: str) -> bool:
            begins = short and len(part) >= _SHORTEST_PREFIX and word.startswith(part)
            return begins or stem(part) == stem(word) or self._contracts(part, word)

        named = (w for w in self._rules.scan(wording) if w.role in CONTENT)
        needed = [token for word in named for token in tokens(wording[word.start : word.end])]
        return all(any(fits(part, word) for word in words) for part in typed) and all(
            any(fits(part, word) for part in typed) for word in needed
        )

    def _contracts(self, part: str, word: str) -> bool:
        """Whether it is the word's first and last letters, and some between: "ptx", "effn"."""
        letters = ".*".join(map(re.escape, part))
        contracted = len(part) >= _SHORTEST_PREFIX and re.fullmatch(letters, word)
        return bool(contracted) and 2 * len(part) <= len(word) and not self._is_word(part)

    def _is_word(self, text: str) -> bool:
        return is_ordinary_word(text, self._rules)
