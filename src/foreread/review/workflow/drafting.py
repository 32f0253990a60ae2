"""Draft the store's studies, and draft them again when a clinician corrects the evidence."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from foreread.drafting.corrections import Corrections
from foreread.drafting.model import Model
from foreread.language.rules.lexicon import lexicon
from foreread.review.refusals import Conflict
from foreread.review.store import audit, files, studies
from foreread.review.store.database import Store
from foreread.review.workflow import status
from foreread.runtime.progress import Progress
from foreread.study import Image, Study
from foreread.vision.trunk.cache import ImageCache

T = TypeVar("T")

_LOCKS = 64  # studies share them by id, so two seldom wait for each other and none needs freeing


class StudyDrafter:
    """Drafts a store's studies with one model.

    `progress` is, for each study being drafted, the share of its images that has been looked at.
    """

    def __init__(self, model: Model, store: Store) -> None:
        self.model, self.store = model, store
        self.rules = lexicon(model.writing.taxonomy.language)
        self.progress: dict[int, float] = {}
        self.drafts = 0  # how many have been made
        self._locks = [threading.Lock() for _ in range(_LOCKS)]
        self._cache = ImageCache(model.trunk)

    def draft(self, study: int) -> None:
        self.correct(
            study, audit.MODEL, lambda corrections: corrections, f"model {self.model.contents.id}"
        )

    def correct(
        self, study: int, user: str, change: Callable[[Corrections], Corrections], detail: str
    ) -> None:
        """Draft a study with its corrections as `change` leaves them. `detail` is for the audit.

        The database is not held while the model works, so typing goes on meanwhile.
        """
        with self._locks[study % _LOCKS]:
            with self.store.reading() as database:
                before = studies.load(database, study)
                images = tuple(Image(s.file(self.store)) for s in files.images_of(database, study))
            before.check_unsigned()
            if user != audit.MODEL and not before.report.sections:
                raise Conflict("The study has no draft.")
            to_draft = Study(before.name, images, problems=tuple(before.problems))
            corrections = change(before.report.corrections)
            try:
                [(_, seen)] = self.model.observe(
                    [to_draft], self._cache, corrections.organs, self._watch(study)
                )
            finally:
                self.progress.pop(study, None)
            names = self.model.organs or ("",)
            draft = self.model.drafter.draft(to_draft, seen, corrections)
            with self.store.writing() as database:
                record = studies.load(database, study)
                record.check_unsigned()
                record.report.corrections = corrections
                record.report.take(draft, self.rules, user)
                record.report.organs = {
                    observed.image.file.name: names[observed.organ] for observed in seen.images
                }
                record.model = self.model.contents.id
                status.drafted(record, before.arrivals)
                studies.save(database, record)
                audit.record(
                    database, user, "drafted" if user == audit.MODEL else "corrected", study, detail
                )
            self.drafts += 1

    def _watch(self, study: int) -> Progress:
        def watch(items: Iterable[T], description: str, total: int) -> Iterator[T]:
            for done, item in enumerate(items):
                self.progress[study] = done / total
                yield item

        return watch
