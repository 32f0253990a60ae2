"""Draft the store's studies, and draft them again when a clinician corrects the evidence."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from foreread.drafting.corrections import Corrections
from foreread.drafting.model import Model
from foreread.language.rules.lexicon import lexicon
from foreread.review.refusals import Conflict
from foreread.review.store import studies
from foreread.review.store.database import Store, record
from foreread.runtime.progress import Progress
from foreread.vision.trunk.cache import ImageCache

T = TypeVar("T")

MODEL = "(model)"  # who the audit trail says drafted; no account can have this name
_LOCKS = 64


class StudyDrafter:
    """`progress` is the share of each study's images that has been looked at."""

    def __init__(self, model: Model, store: Store) -> None:
        self.model, self.store = model, store
        self.rules = lexicon(model.writing.taxonomy.language)
        self.progress: dict[int, float] = {}
        self.drafts = 0  # how many have been made
        self._locks = [threading.Lock() for _ in range(_LOCKS)]
        self._cache = ImageCache(model.trunk)

    def draft(self, study: int) -> None:
        self.correct(
            study, MODEL, lambda corrections: corrections, f"model {self.model.contents.id}"
        )

    def correct(
        self, study: int, user: str, change: Callable[[Corrections], Corrections], detail: str
    ) -> None:
        """The database is not held while the model works, so typing goes on meanwhile."""
        with self._locks[study % _LOCKS]:
            with self.store.reading() as database:
                before = studies.load(database, study)
                images = studies.as_study(self.store, database, before)
            before.check_unsigned()
            if user != MODEL and not before.work.sections:
                raise Conflict("The study has no draft.")
            corrections = change(before.work.corrections)
            try:
                [(_, seen)] = self.model.observe(
                    [images], self._cache, corrections.organs, self._watch(study)
                )
            finally:
                self.progress.pop(study, None)
            names = self.model.organs or ("",)
            draft = self.model.drafter.draft(images, seen, corrections)
            with self.store.writing() as database:
                row = studies.load(database, study)
                row.check_unsigned()
                row.work.corrections = corrections
                row.work.take(draft, self.rules, user)
                row.work.organs = {one.image.file.name: names[one.organ] for one in seen.images}
                row.model, row.urgency, row.attempts = self.model.contents.id, row.work.urgency, 0
                if row.status != "dismissed":
                    row.status = "drafted" if row.work.sections else "refused"
                if row.arrivals == before.arrivals:
                    row.due = None
                studies.save(database, row)
                record(database, user, "drafted" if user == MODEL else "corrected", study, detail)
            self.drafts += 1

    def _watch(self, study: int) -> Progress:
        def watch(items: Iterable[T], description: str, total: int) -> Iterator[T]:
            for done, item in enumerate(items):
                self.progress[study] = done / total
                yield item

        return watch
