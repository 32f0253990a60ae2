"""Where PyTorch runs: the best device there is, its precision, and its threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def precision() -> torch.dtype:
    halved = torch.cuda.is_available() and torch.cuda.is_bf16_supported()
    return torch.bfloat16 if halved else torch.float32


@contextmanager
def one_thread_each() -> Iterator[None]:
    """For small heads. Threads that share so little work wait on each other, and on a busy machine
    spin; alone, each also gives the same sums on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
