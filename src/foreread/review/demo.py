"""The review page, filled with phantom studies as a scanner would send them."""

import tempfile
from collections.abc import Callable
from datetime import date
from pathlib import Path

from foreread.archive.files import list_files
from foreread.archive.phantom.scanner import write_scanned_study
from foreread.drafting.model import Model
from foreread.review.server import Options, serve
from foreread.review.store.database import Store
from foreread.review.workflow.intake import take_in

# The abnormal organs of each study: half are normal, so that the order of the worklist shows.
_ANOMALIES = ((), ("head",), (), ("heart",), (), ("abdomen", "limbs"), (), ("placenta",))


def serve_demo(model: Model, folder: Path, port: int, say: Callable[[str], None]) -> None:
    store = Store(folder, create=True)
    for number, anomalies in enumerate(_ANOMALIES, 1):
        shown = {
            organ: organ in anomalies
            for organ in model.organs
            if (number, organ) != (2, "placenta")
        }
        with tempfile.TemporaryDirectory() as scratch:
            write_scanned_study(Path(scratch), number, shown, date.today())
            take_in(store, list_files(Path(scratch)), "(demo)")
    serve(model, store, Options(port=port, opens_browser=True), say)
