"""A C-STORE receiver for named senders."""

import logging
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, AllStoragePresentationContexts, _config, evt
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from foreread.errors import ExchangeError, ForereadError

TITLE = "FOREREAD"  # the AE title by which a PACS knows the service
_ASSOCIATIONS = 32  # a PACS may open one for each series, and pynetdicom's default is 10
# The statuses of C-STORE: DICOM PS3.4, table B.2-1.
_STORED, _OUT_OF_RESOURCES, _NOT_UNDERSTOOD = 0x0000, 0xA700, 0xC000
# The result, source and reason of a rejection: DICOM PS3.8, table 9-21.
_REJECTED_FOR_GOOD, _BY_USER, _CALLER_UNKNOWN = 1, 1, 3

# Its messages quote headers.
logging.getLogger("pynetdicom").propagate = False
# Despite its underscore, this module is pynetdicom's documented way to set these options:
# https://pydicom.github.io/pynetdicom/stable/reference/config.html
_config.LOG_HANDLER_LEVEL = "none"
_config.STORE_RECV_CHUNKED_DATASET = True  # to a file, not into memory
_log = logging.getLogger("foreread")


@contextmanager
def receiving(
    host: str, port: int, senders: Sequence[str], keep: Callable[[Path, str], None]
) -> Iterator[int]:
    """Gives the port. A sender is TITLE@HOST, and is told "stored" only once `keep` returns."""
    allowed = {pair for sender in senders for pair in _resolved(sender)}

    def admit(event: Any) -> None:
        caller = event.assoc.requestor
        if (caller.primitive.calling_ae_title.strip(), caller.address) not in allowed:
            _log.warning("Refused a DICOM sender at %s that --sender does not name", caller.address)
            event.assoc.acse.send_reject(_REJECTED_FOR_GOOD, _BY_USER, _CALLER_UNKNOWN)
            event.assoc.kill()

    def store(event: Any) -> int:
        try:
            keep(event.dataset_path, event.assoc.requestor.ae_title)
        except ForereadError:
            return _NOT_UNDERSTOOD
        except Exception as error:
            _log.error("Could not keep an image that was sent: %s", type(error).__name__)
            return _OUT_OF_RESOURCES
        return _STORED

    entity = AE(TITLE)
    entity.maximum_associations = _ASSOCIATIONS
    for syntax in (Verification, *(c.abstract_syntax for c in AllStoragePresentationContexts)):
        entity.add_supported_context(str(syntax), ALL_TRANSFER_SYNTAXES)
    handlers: Any = [(evt.EVT_REQUESTED, admit), (evt.EVT_C_STORE, store)]
    try:
        server: Any = entity.start_server((host, port), block=False, evt_handlers=handlers)
    except OSError as error:
        raise ExchangeError(f"Cannot listen for DICOM on port {port}: {error.strerror}.") from error
    try:
        yield server.server_address[1]
    finally:
        entity.shutdown()


def _resolved(sender: str) -> set[tuple[str, str]]:
    """A title alone proves nothing, since any machine can claim it."""
    title, _, host = sender.strip().rpartition("@")
    if not title or not host:
        raise ExchangeError(f"Write the sender '{sender}' as TITLE@HOST, such as PACS@192.0.2.7.")
    try:
        return {(title, str(address[0])) for *_, address in socket.getaddrinfo(host, None)}
    except (OSError, UnicodeError) as error:
        raise ExchangeError(f"The sender's host '{host}' is not known.") from error
