"""Make one report of all that an archive holds for a study: versions, addenda and duplicates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from foreread import limits
from foreread.archive.problems import Problem
from foreread.archive.reports import addenda
from foreread.archive.reports.records import Record
from foreread.archive.standing import NotReport, Status, has_draft_notice


def why_not_a_report(record: Record) -> NotReport | None:
    if has_draft_notice(record.report):
        return NotReport.DRAFT
    cancelled = record.standing.status == Status.CANCELLED
    return record.standing.not_report or (NotReport.CANCELLED if cancelled else None)


def is_whole_report(record: Record) -> bool:
    return not (why_not_a_report(record) or _is_addendum(record))


def displaced(record: Record) -> Record:
    """For a study whose report is taken from another source. An addendum still joins that."""
    if not is_whole_report(record):
        return record
    return replace(record, standing=replace(record.standing, not_report=NotReport.OTHER_SOURCE))


def one_report_each(
    records: Iterable[Record], problems: list[Problem], not_reports: Counter[str]
) -> list[Record]:
    """Every record is used, counted in `not_reports`, or named in `problems`."""
    by_study: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if reason := why_not_a_report(record):
            not_reports[reason.value] += 1
        elif not record.report:
            problems.append(Problem(record.where, f"study {record.study_id} has an empty report"))
        elif _fits(record, problems):
            by_study[record.study_id].append(record)
    reports = (_one_report(versions, problems, not_reports) for versions in by_study.values())
    return [report for report in reports if report and _fits(report, problems)]


def _one_report(
    records: Sequence[Record], problems: list[Problem], not_reports: Counter[str]
) -> Record | None:
    if len(records) == 1 and not _is_addendum(records[0]):
        return records[0]
    if _mixes_patients(records, problems):
        return None
    records = sorted(records, key=_order)
    # From a system that keeps only the last version, the addendum is all there is.
    whole = [r for r in records if not _is_addendum(r)]
    whole = whole or [r for r in records if addenda.has_body(r.report)][:1]
    if not whole:
        what = f"study {records[0].study_id} has an addendum and no report"
        problems.append(Problem(records[0].where, what))
        return None
    current = _current(whole)
    if not _agree(current, problems):
        return None
    report = current[0]
    added = [r for r in records if r not in current and _adds_to(r, report, whole)]
    if replaced := len(records) - len(current) - len(added):
        not_reports[NotReport.REPLACED.value] += replaced
    return replace(
        report,
        report=addenda.with_addenda(report.report, (record.report for record in added)),
        patient_id=max(record.patient_id for record in records),  # they agree, or lack it
    )


def _order(record: Record) -> tuple[str, int]:
    return record.standing.time, record.standing.number


def _is_addendum(record: Record) -> bool:
    return record.standing.is_addendum or addenda.opens_as_addendum(record.report)


def _current(reports: Sequence[Record]) -> list[Record]:
    """The versions that no other displaces. There are several only if they are duplicates."""
    status = max(report.standing.status for report in reports)
    best = [report for report in reports if report.standing.status == status]
    if status == Status.ADDED:
        return best[:1]
    best = [report for report in best if _order(report) == _order(best[-1])]
    # Where nothing dates them, the later is the one that has the other's text and an addendum.
    longest = max((report.report for report in best), key=len)
    if addenda.has_addendum(longest):
        return [r for r in best if r.report == longest or not addenda.holds(longest, r.report)]
    return best


def _adds_to(record: Record, report: Record, versions: Sequence[Record]) -> bool:
    status, time = record.standing.status, record.standing.time
    if _is_addendum(record):
        return status != Status.PRELIMINARY or report.standing.status == Status.PRELIMINARY
    # Before the first final report, it was a partial result.
    signed = (r.standing.time for r in versions if r.standing.status > Status.ADDED)
    return status == Status.ADDED and not "" < time < min(signed, default="")


def _mixes_patients(records: Sequence[Record], problems: list[Problem]) -> bool:
    first, *rest = [record for record in records if record.patient_id] or records
    others = [record for record in rest if record.patient_id != first.patient_id]
    problems += [_duplicate(record, first, differs=True) for record in others]
    return bool(others)


def _agree(duplicates: Sequence[Record], problems: list[Problem]) -> bool:
    """Rows that differ only in the image that they list are no problem."""
    first, *rest = duplicates
    differing = [
        r for r in rest if (r.report.split(), r.split) != (first.report.split(), first.split)
    ]
    for record in differing or [r for r in rest if r.paths == first.paths]:
        problems.append(_duplicate(record, first, differs=bool(differing)))
    return not differing


def _duplicate(record: Record, first: Record, *, differs: bool) -> Problem:
    outcome = (
        "with another report, patient or split; both are left out"
        if differs
        else "and is used once"
    )
    return Problem(
        record.where, f"study {record.study_id} is a duplicate of {first.where}, {outcome}"
    )


def _fits(record: Record, problems: list[Problem]) -> bool:
    size, most = len(record.report), limits.REPORT_CHARACTERS
    if size > most:
        what = f"the report has {size:,} characters; the limit is {most:,}"
        problems.append(Problem(record.where, what))
    return size <= most
