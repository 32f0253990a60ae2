"""Everything that a running service holds."""

from collections.abc import Callable
from dataclasses import dataclass

from foreread.exchange.dicomweb import Dicomweb
from foreread.review.accounts import Accounts
from foreread.review.store.database import Store
from foreread.review.workflow.drafting import StudyDrafter


@dataclass(frozen=True, slots=True)
class Service:
    """The parts of a running service that its routes use.

    `wake` tells the workers that there is something new. `sends` is whether signed reports go to a
    PACS, and `pacs` is the one that studies can be fetched from.
    """

    drafter: StudyDrafter
    accounts: Accounts
    wake: Callable[[], None]
    sends: bool
    pacs: Dicomweb | None

    @property
    def store(self) -> Store:
        return self.drafter.store
