"""Send a report to a PACS, by C-STORE or STOW-RS."""

from collections.abc import Callable
from functools import partial
from urllib.parse import unquote, urlsplit

from pydicom import Dataset, uid
from pynetdicom import AE
from pynetdicom.status import code_to_category

from foreread.errors import ExchangeError
from foreread.exchange.dicomweb import Dicomweb
from foreread.exchange.receiver import TITLE

_SECONDS = 20  # for each step of sending, so that a silent PACS does not hold up the outbox


def sender(address: str) -> Callable[[Dataset], None]:
    """It returns once the PACS has acknowledged the report, and raises otherwise."""
    try:
        parts = urlsplit(address)
        if parts.scheme != "dicom":
            return Dicomweb(address).store
        if parts.username and parts.hostname and parts.port:
            return partial(_store, unquote(parts.username), parts.hostname, parts.port)
    except ValueError:
        pass
    raise ExchangeError(f"Write '{address}' as dicom://TITLE@HOST:PORT, or as a DICOMweb address.")


def _store(title: str, host: str, port: int, report: Dataset) -> None:
    entity = AE(TITLE)
    entity.connection_timeout = entity.acse_timeout = entity.dimse_timeout = _SECONDS
    entity.add_requested_context(
        report.SOPClassUID, [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
    )
    association = entity.associate(host, port, ae_title=title)
    if not association.is_established:
        raise ExchangeError(f"{title} at {host}:{port} is down, or refuses reports from {TITLE}.")
    try:
        status = association.send_c_store(report).get("Status")
    finally:
        association.release()
    if status is None:
        raise ExchangeError(f"{title} broke off before it acknowledged the report.")
    if code_to_category(status) not in ("Success", "Warning"):
        raise ExchangeError(f"{title} refused the report with status {status:#06x}.")
