"""Whether a document is a clinician's report, and how it stands to its study's other ones."""

import re
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from foreread.draft import NOTICE


class NotReport(StrEnum):
    """Why something that might pass for a report is not learned from."""

    DOSE = "radiation dose report"
    KEY_IMAGES = "key-image note"
    CAD = "CAD result"
    MEASUREMENTS = "scanner's measurements"
    OTHER = "other document"
    DRAFT = "foreread's unsigned draft"
    NO_RESULT = "HL7 message without a report"
    CANCELLED = "cancelled or deleted report"
    REPLACED = "replaced or repeated version"
    OTHER_SOURCE = "report that another source displaces"
    FORMAT = "file in a format that is not read"


class Status(IntEnum):
    """How far a report has got. A greater one displaces a lesser, whichever came first."""

    CANCELLED = 0
    PRELIMINARY = 1
    # HL7's "A". The standard means partial results, and many systems send it for an addendum.
    ADDED = 2
    UNMARKED = 3
    FINAL = 4
    CORRECTED = 5


@dataclass(frozen=True, slots=True)
class Standing:
    """What a document is to its study.

    `not_report` is set if it is no report at all. Of two with one `status`, the one with the later
    `time` counts, or else the one with the greater `number`; if they tie, they are duplicates.
    """

    not_report: NotReport | None = None
    status: Status = Status.UNMARKED
    is_addendum: bool = False
    time: str = ""
    number: int = 0


ADDENDUM = r"addend(?:um|a)(?![a-z])|(?:补充|追加)(?:报告|意见|诊断|说明)"
_HL7_STATUS = {
    **dict.fromkeys("XDW", Status.CANCELLED),
    **dict.fromkeys("PRIOS", Status.PRELIMINARY),
    **dict.fromkeys("AB", Status.ADDED),
    **dict.fromkeys("FU", Status.FINAL),
    **dict.fromkeys("CM", Status.CORRECTED),
}
# The first that matches counts, so that "unsigned" is not taken for "signed".
_STATUS_WORDS = {
    Status.CANCELLED: "cancel|delet|void|withdraw|retract|in.error|取消|作废|删除",
    Status.PRELIMINARY: "prelim|draft|pending|dictated|(?:un|not )(?:sign|verif|approv|final)"
    "|初步|草稿|[未待]审",
    Status.CORRECTED: "correct|amend|revis|更正|修[正订改]",
    Status.ADDED: "addended|append",
    Status.FINAL: "final|signed|verified|approved|已审|终审|最终",
}
# "Low dose CT" is an examination and "CAD" may be a disease, so neither word is enough alone.
_TITLES = {
    NotReport.DRAFT: NOTICE,
    NotReport.DOSE: r"(?<!low.)dose (?:report|record|info|summary|sheet|sr)|^(?:radiation )?dose$"
    r"|\brdsr\b|剂量(?:报告|记录)",
    NotReport.KEY_IMAGES: r"key.(?:image|object)|^of interest$|关键图像",
    NotReport.CAD: r"\bcad (?:report|result|sr|mark)|^cad$|computer.aided|计算机辅助",
    NotReport.OTHER: r"consent|requisition|(?:request|order|referral) form|questionnaire"
    r"|procedure log|申请单|同意书",
    NotReport.MEASUREMENTS: r"measurement|worksheet|测量",
}
# As it stands at the head or the foot of a draft, in each of the formats.
_DRAFT_NOTICE = re.compile(rf"(?im)^[\W_]*{NOTICE}[ \t]*(?:$|[^\w\s]|by foreread)")
# The year to the second. Fractions and time zones are too unevenly given to sort by.
_TIME_DIGITS = 14


def hl7_status(code: str) -> Status:
    """By HL7's tables 0085 and 0123."""
    return _HL7_STATUS.get(code.strip().upper(), Status.UNMARKED)


def worded_status(text: str) -> Status:
    matches = (status for status, words in _STATUS_WORDS.items() if re.search(words, text, re.I))
    return next(matches, Status.UNMARKED)


def says_addendum(text: str) -> bool:
    return bool(re.search(ADDENDUM, text, re.I))


def not_report_by_title(*titles: str) -> NotReport | None:
    for reason, words in _TITLES.items():
        if any(re.search(words, title, re.I) for title in titles):
            return reason
    return None


def has_draft_notice(text: str) -> bool:
    return bool(_DRAFT_NOTICE.search(text))


def sortable_time(stamp: str) -> str:
    """A DICOM or HL7 time, of any precision."""
    digits = re.split(r"\D", stamp.strip())[0]
    return digits and digits[:_TIME_DIGITS].ljust(_TIME_DIGITS, "0")
