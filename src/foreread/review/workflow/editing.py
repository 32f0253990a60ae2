"""What people change by hand. Nobody overwrites what they have not seen."""

from collections.abc import Iterator
from contextlib import contextmanager

from foreread.language.rules.lexicon import lexicon
from foreread.review.refusals import Conflict, Missing
from foreread.review.report import SectionInReview
from foreread.review.store import audit, files, studies
from foreread.review.store.database import Store
from foreread.review.store.studies import StudyRecord
from foreread.review.workflow import status


def edit(store: Store, study: int, name: str, revision: int, text: str, user: str) -> None:
    with _section(store, study, name, revision, user, "edited") as (section, _):
        section.change(text, user)


def confirm(store: Store, study: int, name: str, revision: int, user: str) -> None:
    """The user has checked an uncertain section, or agrees that an organ was not assessed."""
    with _section(store, study, name, revision, user, "confirmed") as (section, record):
        section.confirmed = True
        if section.drafted.state == "not_assessed":
            words = section.unassessed(lexicon(record.report.language))
            section.change(section.text.replace(section.drafted.text, words), user)


def name_patient(store: Store, study: int, version: int, values: dict[str, str], user: str) -> None:
    """Say whose a study of pictures is, since they have no headers to say so."""
    with store.writing() as database:
        record = studies.load(database, study)
        record.check_unsigned()
        if any(stored.instance for stored in files.of_study(database, study)):
            raise Conflict("The study's DICOM headers name its patient.")
        if record.version != version:
            raise Conflict("The study has changed since it was shown. Look at it again.")
        record.subject = record.subject.model_copy(update=values)
        studies.save(database, record)
        audit.record(database, user, "named the patient", study, ", ".join(values.values()))


def set_dismissed(store: Store, study: int, dismissed: bool, user: str) -> None:
    """Take a study off the worklist or put it back. Nothing is deleted."""
    with store.writing() as database:
        record = studies.load(database, study)
        if record.status == "signed":
            status.late_images_seen(record)
        elif dismissed:
            status.dismissed(record)
        else:
            status.restored(record)
        studies.save(database, record)
        audit.record(database, user, "dismissed" if dismissed else "restored", study)


@contextmanager
def _section(
    store: Store, study: int, name: str, revision: int, user: str, action: str
) -> Iterator[tuple[SectionInReview, StudyRecord]]:
    with store.writing() as database:
        record = studies.load(database, study)
        record.check_unsigned()
        section = next((s for s in record.report.sections if s.drafted.name == name), None)
        if section is None:
            raise Missing("The report has no such section.")
        if section.revision != revision:
            raise Conflict(f"{section.changed_by} has changed this section since it was shown.")
        yield section, record
        studies.save(database, record)
        audit.record(database, user, action, study, f"{name}: {section.text}")
