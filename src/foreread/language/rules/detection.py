"""Tell an archive's language, and the reports that its rules could not read."""

import re
from collections.abc import Sequence

from foreread.archive.problems import Problem
from foreread.errors import ArchiveError
from foreread.language.rules.lexicon import Lexicon, languages, lexicon
from foreread.language.rules.words import HAN
from foreread.study import Study

_WORD = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+")
_FOREIGN_SHARE = 0.2
_KNOWN_SHARE = 0.25
_JUDGED_ALONE = 8


def readable_studies(studies: Sequence[Study]) -> tuple[Lexicon, list[Study], list[Problem]]:
    """The archive's language, the studies that are in it, and a problem for each that is not.

    To rules that miss its negation, "kein Erguss" states an effusion, so such text is never read.
    """
    sample = [study.report for study in studies[:: max(len(studies) // 200, 1)]]
    options = [lexicon(code) for code in languages()]
    rules = max(options, key=lambda rules: _known_share(" ".join(sample), rules))
    foreign = [study for study in studies if is_foreign(study.report, rules)]
    if (
        len(foreign) > _FOREIGN_SHARE * len(studies)
        or _known_share(" ".join(sample), rules) < _KNOWN_SHARE
    ):
        raise ArchiveError(
            f"{(foreign or studies)[0].where}: the reports are in a language with no rules, or in "
            f"more than one, so their negation cannot be read. There are rules for "
            f"{' and '.join(option.name for option in options)}, one to an archive."
        )
    left_out = {study.id for study in foreign}
    problems = [
        Problem(s.where, f"the report of study {s.id} is not in {rules.name}, and is left out")
        for s in foreign
    ]
    return rules, [study for study in studies if study.id not in left_out], problems


def is_foreign(text: str, rules: Lexicon) -> bool:
    words = _WORD.findall(text)
    in_script = len(list(filter(rules.script.match, words)))
    if in_script < len(words) / 2 or re.search(rules.patterns["foreign"], text):
        return True
    return len(words) >= _JUDGED_ALONE and _known_share(text, rules) < _KNOWN_SHARE / 2


def _known_share(text: str, rules: Lexicon) -> float:
    words = _WORD.findall(text)
    return sum(len(word) > len(rules.space) and rules.knows(word) for word in words) / max(
        len(words), 1
    )
