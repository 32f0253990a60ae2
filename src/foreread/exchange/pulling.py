"""Copy studies from a PACS into a folder that `train` or `draft` can read."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from foreread.errors import ExchangeError
from foreread.exchange.dicomweb import Dicomweb
from foreread.runtime.parallel import in_order
from foreread.runtime.progress import Progress

_AT_ONCE = 4  # hides the wait for each study without crowding a PACS that is in clinical use


def pull_studies(
    pacs: Dicomweb, filters: Mapping[str, str], folder: Path, progress: Progress
) -> int:
    """A folder a study. Each appears whole or not at all, so a stopped pull resumes."""
    uids = pacs.find(filters)
    if not uids:
        raise ExchangeError("The PACS has no study that matches.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    pulled = in_order(lambda uid: pull_study(pacs, uid, folder), uids, _AT_ONCE)
    return sum(1 for _ in progress(pulled, "Pulling studies", len(uids)))


def pull_study(pacs: Dicomweb, uid: str, folder: Path) -> Path:
    whole = folder / re.sub(r"^\.|[^\w.]", "_", uid)[:128]
    partial = folder / f".{whole.name}"
    if not whole.exists():
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        for number, dataset in enumerate(pacs.fetch(uid)):
            dataset.save_as(partial / f"{number:05}.dcm")
        partial.rename(whole)
    return whole
