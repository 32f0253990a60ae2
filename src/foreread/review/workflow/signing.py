"""Sign a report, and add to one that is signed."""

import time
from datetime import UTC, datetime

from foreread.draft import CHECK
from foreread.exchange.document import Document, Passage, Signature
from foreread.language.privacy.blanks import BLANK
from foreread.review.accounts import User
from foreread.review.refusals import Conflict, Refusal
from foreread.review.store import studies
from foreread.review.store.database import Database, Store, record


def sign(store: Store, study: int, version: int, user: User, send: bool) -> None:
    """`version` is what the signer saw. With `send`, the report also joins the outbox."""
    with store.writing() as database:
        row = studies.load(database, study)
        row.check_unsigned()
        if row.due is not None:
            raise Conflict("New images have arrived. Wait for the draft to take them in.")
        _check_seen(row, version)
        if obstacles := list(row.work.obstacles()):
            raise Conflict(" ".join(obstacles))
        _file(database, row, _document(database, row, _signature(user)), user, send, "signed")


def add_addendum(store: Store, study: int, version: int, text: str, user: User, send: bool) -> None:
    """The new document holds the earlier one's text whole, and then the addendum."""
    if not text.strip() or BLANK.search(text):
        raise Refusal("An addendum must have text, and no blank in square brackets.")
    with store.writing() as database:
        row = studies.load(database, study)
        if row.status != "signed":
            raise Conflict("Only a signed report takes an addendum.")
        _check_seen(row, version)
        signed = studies.reports_of(database, study)
        last, signature = signed[-1], _signature(user)
        passages = [*last.passages[:-1], _signed_off(last)]
        passages.append(Passage(f"Addendum {last.number}", text.strip()))
        amended = _document(database, row, signature).model_copy(
            update={"passages": tuple(passages), "replaces": last.uid, "number": last.number + 1}
        )
        _file(database, row, amended, user, send, "added an addendum")


def current(database: Database, row: studies.Row) -> Document:
    """The latest signed document, or else the draft as it stands."""
    if signed := studies.reports_of(database, row.id):
        return signed[-1]
    if not row.work.sections:
        raise Conflict("The study has no draft.")
    return _document(database, row, None)


def _signed_off(document: Document) -> Passage:
    """Its last passage, with who signed it, since the new document has another signature."""
    heading, text = document.passages[-1]
    return Passage(heading, f"{text}\n{document.closing}")


def _document(database: Database, row: studies.Row, signature: Signature | None) -> Document:
    return Document(
        study_id=row.name,
        subject=row.subject,
        instances=tuple(
            kept.instance for kept in studies.images_of(database, row.id) if kept.instance
        ),
        passages=tuple(
            Passage(s.drafted.heading, f"{CHECK} " * s.unconfirmed + s.text.strip())
            for s in row.work.sections
            if s.text.strip()
        ),
        language=row.work.language,
        warnings=() if signature else row.work.warnings,
        signature=signature,
    )


def _signature(user: User) -> Signature:
    return Signature(user.full_name, user.organisation, datetime.now(UTC))


def _check_seen(row: studies.Row, version: int) -> None:
    if row.version != version:
        raise Conflict("The study has changed since it was shown. Read it again before signing.")


def _file(
    database: Database, row: studies.Row, document: Document, user: User, send: bool, action: str
) -> None:
    database.execute(
        "INSERT INTO reports VALUES (?, ?, ?, ?)",
        (document.uid, row.id, document.number, document.model_dump_json()),
    )
    # A report of pictures would reach the PACS as a study of nobody.
    if send and document.instances:
        database.execute(
            "INSERT INTO outbox (report, due) VALUES (?, ?)", (document.uid, time.time())
        )
    row.status, row.urgency = "signed", 0
    studies.save(database, row)
    record(database, user.name, action, row.id, f"{document.uid}, drafted by model {row.model}")
