"""Join an addendum to its report."""

import re
from collections.abc import Iterable

from foreread.archive.standing import ADDENDUM

# An addendum's heading at the start of a line, with any number and decoration.
_HEADING = re.compile(
    rf"(?im)^[^\w\n]*(?:{ADDENDUM})(?:[ #]*\d\d?(?=\s*[:：\n]))?[ *=#】\]-]*[:：]?\s*"
)
_BODY = re.compile(r"(?im)^\W*(?:findings|impression|original report|\w{0,2}所见|诊断意见|原报告)")
_HAN = re.compile("[\u4e00-\u9fff]")


def opens_as_addendum(text: str) -> bool:
    return bool(_HEADING.match(text))


def has_addendum(text: str) -> bool:
    return bool(_HEADING.search(text))


def has_body(addendum: str) -> bool:
    """Whether it brings its report with it, as it does from a system that keeps one version."""
    return bool(_BODY.search(addendum))


def holds(text: str, part: str) -> bool:
    """Whether `part` is in `text`, wherever the lines of each were broken."""
    return "".join(part.split()) in "".join(text.split())


def with_addenda(report: str, addenda: Iterable[str]) -> str:
    """Each on a new line, without whatever it repeats of the report or of those before it."""
    parts, heading = [report], "补充报告：" if _HAN.search(report) else "Addendum: "
    for addendum in addenda:
        for part in parts:
            addendum = _as_lines(part).sub("", addendum, count=1)
        added = _HEADING.sub("", addendum).strip()
        # A corrected report may have taken in the addendum.
        if added and not _as_lines(added).search(report):
            parts.append(added)
    return f"\n{heading}".join(parts)


def _as_lines(text: str) -> re.Pattern[str]:
    """Matches `text` where it starts a line or follows a heading, together with that heading."""
    words = r"\s+".join(map(re.escape, text.split()))
    return re.compile(
        rf"(?m)^(?:[^:：\n]{{0,30}}[:：]\s*|[ \t]*){words}(?=[ \t]*$|\s*(?i:{ADDENDUM}))"
    )
