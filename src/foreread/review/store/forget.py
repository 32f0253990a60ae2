"""Remove a patient from a store."""

from collections.abc import Callable
from contextlib import closing

from foreread.review.store import audit
from foreread.review.store.database import Store


def forget_patient(store: Store, patient: str, also: Callable[[set[str]], None]) -> int:
    """Remove the patient's studies, and say how many there were.

    `also` gets the digests of their files, to remove what was computed from them. The audit trail
    keeps its entries, without their details.
    """
    with store.writing() as database:
        theirs = "SELECT id FROM studies WHERE json_extract(subject, '$.patient_id') = ?"
        numbers = [number for (number,) in database.execute(theirs, (patient,))]
        listed = f"SELECT digest FROM files WHERE study IN ({theirs})"
        digests = {digest for (digest,) in database.execute(listed, (patient,))}
        for number in numbers:
            database.execute("UPDATE audit SET detail = '' WHERE study = ?", (number,))
            database.execute("DELETE FROM studies WHERE id = ?", (number,))
            audit.record(database, audit.TERMINAL, "removed the patient", number)
        # The files go first: if this is cut short, running it again still finds them.
        if digests:
            also(digests)
        for digest in digests:
            if not database.execute("SELECT 1 FROM files WHERE digest = ?", (digest,)).fetchone():
                store.path(digest).unlink(missing_ok=True)
    with closing(store.connect()) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds the old pages
    return len(numbers)
