"""The work that waits in the store: studies to draft, and reports to send."""

import logging
import threading
import time
from collections.abc import Callable

from pydicom import Dataset

from foreread.errors import ForereadError
from foreread.exchange.document import Document
from foreread.exchange.structured_report import structured_report
from foreread.review.store import studies
from foreread.review.store.database import Store, record
from foreread.review.workflow.drafting import MODEL, StudyDrafter

_IDLE_SECONDS = 0.25
_DRAFT_ATTEMPTS = 3
_LONGEST_WAIT = 300
_log = logging.getLogger("foreread")


class Worker:
    """Repeats `step`, which says whether it found anything to do."""

    def __init__(self, step: Callable[[], bool]) -> None:
        self._step, self._woken, self._stopped = step, threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Worker":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self.wake()
        self._thread.join(5)

    def wake(self) -> None:
        self._woken.set()

    def _run(self) -> None:
        while not self._stopped:
            self._woken.clear()
            try:
                busy = self._step()
            except Exception as error:  # its message may quote a patient's file
                _log.error(
                    "Background work failed, and will be tried again: %s", type(error).__name__
                )
                busy = False
            if not busy:
                self._woken.wait(_IDLE_SECONDS)


def queue_outdated(desk: StudyDrafter) -> None:
    """Unsigned drafts by another model are drafted again, since their evidence was that model's."""
    with desk.store.writing() as database:
        database.execute(
            "UPDATE studies SET due = ?, attempts = 0 "
            "WHERE status IN ('drafted', 'refused') AND due IS NULL AND model != ?",
            (time.time(), desk.model.contents.id),
        )


def draft_next(desk: StudyDrafter) -> bool:
    """The attempt is counted first, so a study cannot bring the process down for ever."""
    with desk.store.reading() as database:
        first = "SELECT id FROM studies WHERE due <= ? ORDER BY due LIMIT 1"
        if not (due := database.execute(first, (time.time(),)).fetchone()):
            return False
    with desk.store.writing() as database:
        row = studies.load(database, due["id"])
        row.attempts += 1
        if given_up := row.attempts > _DRAFT_ATTEMPTS:
            row.work.warnings += ("Drafting failed, so the latest images have not been looked at.",)
            row.due, row.urgency = None, max(row.urgency, 1)
            row.status = "refused" if row.status == "waiting" else row.status
            record(database, MODEL, "failed to draft", row.id)
        studies.save(database, row)
    if not given_up:
        desk.draft(row.id)
    return True


def send_next(store: Store, send: Callable[[Dataset], None]) -> bool:
    """A report keeps its UID, so a PACS that gets it twice, after a crash, holds it once."""
    with store.reading() as database:
        due = database.execute(
            "SELECT * FROM outbox JOIN reports ON uid = report WHERE due <= ? ORDER BY due LIMIT 1",
            (time.time(),),
        ).fetchone()
    if not due:
        return False
    try:
        send(structured_report(Document.model_validate_json(due["document"])))
        failure, again = "", None
    except Exception as error:  # whatever it was, the report must not block those behind it
        failure = str(error) if isinstance(error, ForereadError) else type(error).__name__
        again = time.time() + min(2 ** min(due["attempts"], 10), _LONGEST_WAIT)
        _log.warning("A report was not sent, and will be sent again: %s", failure)
    with store.writing() as database:
        database.execute(
            "UPDATE outbox SET due = ?, attempts = attempts + 1, error = ? WHERE report = ?",
            (again, failure, due["uid"]),
        )
        if not failure:
            record(database, "(outbox)", "sent to the PACS", due["study"], due["uid"])
    return True
