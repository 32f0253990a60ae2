"""Load a pretrained model quietly, and say plainly why one cannot be loaded."""

from collections.abc import Iterator
from contextlib import contextmanager

from transformers.utils import logging

from foreread.errors import ForereadError, ModelError


@contextmanager
def loading(name: str, role: str, wanted: str) -> Iterator[None]:
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        yield
    except ForereadError:
        raise
    except Exception as error:  # the hubs and architectures have no error type in common
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot use '{name}' as {role}: {cause} Give the name or folder of {wanted}; a name "
            "needs the network once."
        ) from error
