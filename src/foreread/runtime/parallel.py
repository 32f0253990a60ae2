"""Threads: how many there are, and a map that reads only a little ahead of its consumer."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds decoded images, so this bounds the memory on a machine with many cores.
_MAX_THREADS = 16


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS, OpenMP and PyTorch to one thread each, for small sums beside the pool.

    Threads that share so little work wait on each other, and on a busy machine they spin. Alone,
    each also gives the same sums on any number of cores.
    """
    with ExitStack() as limits:
        if torch := sys.modules.get("torch"):  # drafting never imports it
            limits.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        limits.enter_context(_libraries(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(maxsize=1)
def _libraries(_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MAX_THREADS)


def in_order(
    function: Callable[[T], R], items: Iterable[T], threads: int | None = None
) -> Iterator[R]:
    """`map` on several threads, with at most four items a thread in hand at a time."""
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def is_first_process() -> bool:
    """Of those that `accelerate launch` started. Each trains the same model, and one saves it."""
    return os.environ.get("RANK", "0") == "0"
