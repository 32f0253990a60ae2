"""Undo what the page did to a report: wrapped lines, tick boxes, columns and lists."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import CONTENT, HAN, QUALIFIERS, REASSURING, Word

_MARK = r"(?:\(?\d{1,2}[.)、）](?!\d)|\(?[a-z]\)|[a-z]\.(?= )|#\d{1,2}(?= )|[-*•·①-⑨](?!ve\b))"
_ITEM = re.compile(rf"{_MARK}[ \t]*")
_INLINE_MARK = re.compile(r"(?<=[.;:。；：])(?<!\d[.:])[ \t]*(?:\(?\d{1,2}[.)、](?!\d)|[*•])[ \t]*")
_LABEL = re.compile(r"[^\W\d_][^:：.。,，;；]{0,40}[:：](?!\d)|【")
_COLUMN = re.compile(r"(?<=[^\s:：.])(?:[ ]{2,}|\t+|[ ]\|[ ])(?=[^\W\d_][\w /]{0,25}[:：](?!\d))")
_UNTICKED = re.compile(r"(?i:\(y(?:es)?/no?\))|(?:\[ ?\]|[☐□])[ ]*[^\W_]+(?:[ ][^\W_]+){0,3}")
_TICK = re.compile(r"(?:\[[xX✓√]\]|[☑☒■])[ ]*")
_LEADER = re.compile(r"[ ]*\.{4,}[ ]*(?=\S)")
# No line is complete that ends in a word of these roles, or starts with one of the second.
_LEADS_ON = {"not", "poorly", "and", "or", "preposition", "link", "turn", "comma", "circumstance"}
_LEADS_ON |= {"article", "definite", "showing", "verb", "partly", "purpose", "history", "of"}
_FOLLOWS_ON = ("and", "or", "verb", "link", "comma", "of")
_CLOSES = ("seeing", "absence", "ended", "no", "yes", "blank", *REASSURING)
_ANSWER = {"no", "yes", "negation", "not", "absence", "seeing", "filler", "ended", "comma"}
_ANSWER |= {"preposition", "aspect", "measure", "hedge", "comparison", *QUALIFIERS}
_NARROWEST_PAGE = 30  # characters; Chinese ones count twice
_FULL = 0.9  # of the width, since the longest line need not fill the page
_ADJECTIVE = re.compile(r"(?i)(?:al|ic|ar|ary|ous)$")


class _Page(NamedTuple):
    """The width of a report's longest line, and whether its sentences run on inside lines."""

    width: int
    is_prose: bool

    @classmethod
    def of(cls, text: str) -> "_Page":
        lines = [line.rstrip() for line in text.splitlines()]
        return cls(max(map(_width, lines), default=0), bool(re.search(r"\w\w[.。] ?[^\W\d]", text)))


def logical_lines(text: str, lexicon: Lexicon) -> str:
    """`text` with a statement on each line: none broken by wrapping, and none beside another."""
    text = _TICK.sub("", _UNTICKED.sub("", _LEADER.sub(": ", text)))
    page = _Page.of(text)
    lines: list[str] = []
    last, listing = "", False
    for line in (" ".join(part.split()) for part in _COLUMN.sub("\n", text).splitlines()):
        item = _ITEM.match(line)
        denied = listing or (bool(line) and _opens_denied_list(last, lexicon))
        opening = last.endswith((":", "："))
        if line and denied and (item or opening) and not _LABEL.match(line):
            joint = lexicon.space if opening else lexicon.list_joint
            lines[-1] = lines[-1].rstrip(":：.。,，;；") + joint + line[item.end() if item else 0 :]
            last, listing = line, True
            continue
        listing = False
        if line and last and not item and _continues(last, line, page, lexicon):
            lines[-1] += ("" if re.match(f"[{HAN}]", line) else " ") + line
        else:
            lines.append(line[item.end() :] if item else line)
        last = line
    return _INLINE_MARK.sub(lexicon.space, "\n".join(lines))


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(re.findall(f"[{HAN}]", line))


def _opens_denied_list(line: str, lexicon: Lexicon) -> bool:
    """ "There is no evidence of:" denies each item below it."""
    if not line.endswith((":", "：")):
        return False
    roles = [word.role for word in lexicon.scan(line)]
    cues = [at for at, role in enumerate(roles) if role in ("negation", "absence", "no")]
    return bool(cues) and not set(roles[cues[-1] :]).intersection(CONTENT)


def _continues(line: str, following: str, page: _Page, lexicon: Lexicon) -> bool:
    """Whether `following` goes on with the statement of `line`."""
    if line[-1] in ".。!！;；】" or _LABEL.match(following):
        return False
    before, after = lexicon.scan(line), lexicon.scan(following)
    if not before or not after:
        return False
    if line[-1] in ":：?？":
        return _answers(line, after, lexicon)
    answered = len(before) > 1 and before[-2].role == "colon"
    if before[-1].role in _LEADS_ON or (before[-1].role == "negation" and not answered):
        return True
    if after[0].role in _FOLLOWS_ON or all(w.role in (*_CLOSES[:3], "filler") for w in after):
        return not answered
    first = following.split()[0] if lexicon.space else following[0]
    # A line is wrapped only where the next word would not have fitted on it.
    full = page.width >= _NARROWEST_PAGE and _width(line) + 1 + _width(first) > _FULL * page.width
    opens = first.istitle() and after[0].role != "plain"
    if full and page.is_prose and not opens:
        return True
    unfinished = _is_adjective(line) and before[-1].role != "normal"
    if not full or answered:
        return before[-1].role == "site" and unfinished and following[0].islower()
    stopped = bool(re.search("[.。，]", following))
    if following[0].islower() and not line.islower() and stopped:
        return True  # this writer starts sentences with capitals
    complete = before[-1].role in _CLOSES and after[0].role != "preposition"
    opens = first.istitle() or after[0].role == "negation"
    return not opens and not complete and (stopped or unfinished)


def _is_adjective(line: str) -> bool:
    return bool(_ADJECTIVE.search(line))


def _answers(label: str, line: Sequence[Word], lexicon: Lexicon) -> bool:
    """Whether a line is only the answer to the checklist's question above it."""
    short = all(word.role in _ANSWER or word.key in ("n", "y") for word in line)
    return short and not lexicon.heading_role(label[:-1])
