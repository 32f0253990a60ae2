"""Sign a report, and add to one that is signed."""

from datetime import UTC, datetime

from foreread.draft import CHECK
from foreread.exchange.document import Document, Passage, Signature
from foreread.language.privacy.blanks import BLANK
from foreread.review.refusals import Conflict, Refusal
from foreread.review.store import audit, files, outbox, reports, studies
from foreread.review.store.database import Database, Store
from foreread.review.store.studies import StudyRecord
from foreread.review.store.users import User
from foreread.review.workflow import status


def sign(store: Store, study: int, version: int, user: User, send: bool) -> None:
    """Sign a study's report, if it is still the `version` that the signer saw.

    With `send`, the report also joins the outbox.
    """
    with store.writing() as database:
        record = studies.load(database, study)
        record.check_unsigned()
        if record.due is not None:
            raise Conflict("New images have arrived. Wait for the draft to take them in.")
        _check_seen(record, version)
        if obstacles := list(record.report.obstacles()):
            raise Conflict(" ".join(obstacles))
        _file(database, record, _document(database, record, _signature(user)), user, send, "signed")


def add_addendum(store: Store, study: int, version: int, text: str, user: User, send: bool) -> None:
    """The new document holds the earlier one's text whole, and then the addendum."""
    if not text.strip() or BLANK.search(text):
        raise Refusal("An addendum must have text, and no blank in square brackets.")
    with store.writing() as database:
        record = studies.load(database, study)
        if record.status != "signed":
            raise Conflict("Only a signed report takes an addendum.")
        _check_seen(record, version)
        signed = reports.of_study(database, study)
        last, signature = signed[-1], _signature(user)
        passages = [*last.passages[:-1], _signed_off(last)]
        passages.append(Passage(f"Addendum {last.number}", text.strip()))
        amended = _document(database, record, signature).model_copy(
            update={"passages": tuple(passages), "replaces": last.uid, "number": last.number + 1}
        )
        _file(database, record, amended, user, send, "added an addendum")


def current(database: Database, record: StudyRecord) -> Document:
    """The latest signed document, or else the draft as it stands."""
    if signed := reports.of_study(database, record.id):
        return signed[-1]
    if not record.report.sections:
        raise Conflict("The study has no draft.")
    return _document(database, record, None)


def _signed_off(document: Document) -> Passage:
    """Its last passage, with who signed it, since the new document has another signature."""
    heading, text = document.passages[-1]
    return Passage(heading, f"{text}\n{document.closing}")


def _document(database: Database, record: StudyRecord, signature: Signature | None) -> Document:
    images = files.images_of(database, record.id)
    return Document(
        study_id=record.name,
        subject=record.subject,
        instances=tuple(dict.fromkeys(image.instance for image in images if image.instance)),
        passages=tuple(
            Passage(s.drafted.heading, f"{CHECK} " * s.unconfirmed + s.text.strip())
            for s in record.report.sections
            if s.text.strip()
        ),
        language=record.report.language,
        warnings=() if signature else record.report.warnings,
        signature=signature,
    )


def _signature(user: User) -> Signature:
    return Signature(user.full_name, user.organisation, datetime.now(UTC))


def _check_seen(record: StudyRecord, version: int) -> None:
    if record.version != version:
        raise Conflict("The study has changed since it was shown. Read it again before signing.")


def _file(
    database: Database, record: StudyRecord, document: Document, user: User, send: bool, action: str
) -> None:
    reports.add(database, record.id, document)
    # A report of pictures would reach the PACS as a study of nobody.
    if send and document.instances:
        outbox.add(database, document.uid)
    status.signed(record)
    studies.save(database, record)
    audit.record(
        database, user.name, action, record.id, f"{document.uid}, drafted by model {record.model}"
    )
