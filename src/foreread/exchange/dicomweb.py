"""Find, fetch and store studies by DICOMweb."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset

from foreread.errors import ExchangeError

_PAGE = 200  # studies asked for at a time; a server may give fewer
_STUDY_UID = "0020000D"  # the tag of StudyInstanceUID, by which a JSON reply names it

logging.getLogger("dicomweb_client").propagate = False  # its messages name studies


class Dicomweb:
    """A client for a PACS's DICOMweb address.

    FOREREAD_PACS_AUTH holds USER:PASSWORD, or a bearer token.
    """

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ExchangeError(
                "A DICOMweb address looks like https://pacs.example/dicom-web. Put USER:PASSWORD "
                "or a token in FOREREAD_PACS_AUTH, not in the address."
            )
        session = requests.Session()
        # A proxy or a redirect would take patient data to an address that the user never gave.
        session.trust_env, session.max_redirects = False, 0
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE", True)
        user, colon, password = os.environ.get("FOREREAD_PACS_AUTH", "").partition(":")
        if colon:
            session.auth = user, password
        elif user:
            session.headers["Authorization"] = f"Bearer {user}"
        self._url = url.rstrip("/")
        with self._explained():
            self._client: Any = DICOMwebClient(self._url, session, permissive_uid=True, timeout=120)
        self._client.set_http_retry_params(retry=False)

    def find(self, filters: Mapping[str, str]) -> list[str]:
        """The UIDs of the matching studies, from every page of the reply."""
        matches: dict[str, None] = {}
        offset = 0
        with self._explained():
            while page := self._client.search_for_studies(
                limit=_PAGE, offset=offset, search_filters=dict(filters)
            ):
                uids = dict.fromkeys(study[_STUDY_UID]["Value"][0] for study in page)
                if uids.keys() <= matches.keys():  # a server that ignores the offset
                    break
                matches |= uids
                offset += len(page)
        return list(matches)

    def fetch(self, study_uid: str) -> Iterator[Dataset]:
        """Each instance, compressed as the PACS keeps it."""
        with self._explained():
            yield from self._client.iter_study(study_uid, (("application/dicom", "*"),))

    def store(self, dataset: Dataset) -> None:
        with self._explained():
            reply = self._client.store_instances([dataset])
        if reply.get("FailedSOPSequence"):
            raise ExchangeError(f"{self._url} did not accept the report.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except requests.HTTPError as error:
            status = error.response.status_code if error.response is not None else "an error"
            remedy = " Put USER:PASSWORD or a token in FOREREAD_PACS_AUTH." * (status == 401)
            raise ExchangeError(f"{self._url} answered {status}.{remedy}") from error
        except requests.RequestException as error:
            raise ExchangeError(f"Cannot reach {self._url} ({type(error).__name__}).") from error
        except Exception as error:  # the client passes on whatever a wrong body gives
            raise ExchangeError(f"{self._url} did not answer as DICOMweb does.") from error
