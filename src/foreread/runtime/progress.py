"""How long jobs report their progress."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Wraps the items of a long job, to show how far it has come."""

    def __call__(self, items: Iterable[T], description: str, total: int) -> Iterable[T]: ...


def silent(items: Iterable[T], description: str, total: int) -> Iterable[T]:
    return items


def step(progress: Progress, description: str, work: Callable[[], T]) -> T:
    """Show one piece of work that has no parts to count."""
    [result] = [work() for _ in progress([None], description, 1)]
    return result
