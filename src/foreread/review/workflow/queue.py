"""The work that waits in the store: studies to draft, and reports to send."""

import logging
import threading
import time
from collections.abc import Callable

from pydicom import Dataset

from foreread.errors import ForereadError
from foreread.exchange.structured_report import structured_report
from foreread.review.store import audit, outbox, reports, studies
from foreread.review.store.database import Store
from foreread.review.workflow import status
from foreread.review.workflow.drafting import StudyDrafter

_IDLE_SECONDS = 0.25  # nothing wakes a worker when a wait runs out, so it looks this often
_DRAFT_ATTEMPTS = 3  # enough to outlast a restart, and few enough not to block the queue
_LONGEST_WAIT = 300  # in seconds, so that reports follow soon after a PACS comes back
_log = logging.getLogger("foreread")


class Worker:
    """A background thread that repeats `step`, which says whether it found anything to do."""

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


def queue_outdated(drafter: StudyDrafter) -> None:
    """Unsigned drafts by another model are drafted again, since their evidence was that model's."""
    with drafter.store.writing() as database:
        for study in studies.drafted_by_another(database, drafter.model.contents.id):
            record = studies.load(database, study)
            status.model_changed(record)
            studies.save(database, record)


def draft_next(drafter: StudyDrafter) -> bool:
    """Draft the study that is due first, and say whether there was one.

    The attempt is counted beforehand, so a study that brings the process down is given up.
    """
    with drafter.store.reading() as database:
        if (study := studies.next_due(database)) is None:
            return False
    with drafter.store.writing() as database:
        record = studies.load(database, study)
        status.drafting_began(record)
        if given_up := record.attempts > _DRAFT_ATTEMPTS:
            record.report.warnings += (
                "Drafting failed, so the latest images have not been looked at.",
            )
            status.drafting_given_up(record)
            audit.record(database, audit.MODEL, "failed to draft", record.id)
        studies.save(database, record)
    if not given_up:
        drafter.draft(record.id)
    return True


def send_next(store: Store, send: Callable[[Dataset], None]) -> bool:
    """Send the report that is due first, and say whether there was one.

    A report keeps its UID, so a PACS that gets it twice, after a crash, holds it once.
    """
    with store.reading() as database:
        if (delivery := outbox.next_due(database)) is None:
            return False
    try:
        with store.reading() as database:
            document = reports.load(database, delivery.report)
        send(structured_report(document))
    except Exception as error:  # whatever it was, the report must not block those behind it
        failure = str(error) if isinstance(error, ForereadError) else type(error).__name__
        _log.warning("A report was not sent, and will be sent again: %s", failure)
        again = time.time() + min(2**delivery.attempts, _LONGEST_WAIT)
        with store.writing() as database:
            outbox.mark_failed(database, delivery.report, failure, again)
    else:
        with store.writing() as database:
            outbox.mark_sent(database, delivery.report)
            audit.record(
                database, audit.OUTBOX, "sent to the PACS", delivery.study, delivery.report
            )
    return True
