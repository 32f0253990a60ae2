"""Every change to where a study stands: its status, its urgency, and when it is due for drafting.

    waiting ──► drafted ──► signed
       └──────► refused

An unsigned study can be dismissed, and comes back when it is restored or gets new files. A signed
one stays signed. Each function is named for what has happened, and the caller saves the record.
"""

import time

from foreread.review.report import ReportInReview
from foreread.review.store.studies import StudyRecord, Urgency


def files_arrived(record: StudyRecord, wait: float) -> None:
    """An unsigned study is drafted once nothing more has come for `wait` seconds."""
    record.status = "drafted" if record.report.sections else "waiting"
    record.due, record.attempts = time.time() + wait, 0
    record.arrivals += 1


def model_changed(record: StudyRecord) -> None:
    """The draft's evidence was another model's, so it is drafted again."""
    record.due, record.attempts = time.time(), 0


def drafting_began(record: StudyRecord) -> None:
    record.attempts += 1


def drafted(record: StudyRecord, arrivals: int) -> None:
    """`arrivals` is the count when drafting began. If more files came meanwhile, it stays due."""
    if record.status != "dismissed":
        record.status = "drafted" if record.report.sections else "refused"
    record.urgency, record.attempts = _urgency(record.report), 0
    if record.arrivals == arrivals:
        record.due = None


def drafting_given_up(record: StudyRecord) -> None:
    """Some images have not been looked at, so the study cannot pass for normal."""
    if record.status == "waiting":
        record.status = "refused"
    record.due, record.urgency = None, max(record.urgency, Urgency.UNCERTAIN)


def dismissed(record: StudyRecord) -> None:
    """An unsigned study leaves the worklist."""
    record.status = "dismissed"


def restored(record: StudyRecord) -> None:
    """An unsigned study is back on the worklist."""
    if record.report.sections:
        record.status = "drafted"
    else:
        record.status = "waiting" if record.due else "refused"


def signed(record: StudyRecord) -> None:
    """The report or an addendum has been signed, and the study leaves the worklist."""
    record.status, record.urgency = "signed", Urgency.NORMAL


def images_came_late(record: StudyRecord) -> None:
    """A signed study is back on the worklist, until someone has looked at them."""
    record.urgency = Urgency.UNCERTAIN


def late_images_seen(record: StudyRecord) -> None:
    record.urgency = Urgency.NORMAL


def _urgency(report: ReportInReview) -> Urgency:
    """A study with no draft counts as uncertain."""
    sections = [section.drafted for section in report.sections]
    if any(section.state == "abnormal" for section in sections):
        return Urgency.ABNORMAL
    if not sections or any(section.state == "uncertain" for section in sections):
        return Urgency.UNCERTAIN
    return Urgency.NORMAL
