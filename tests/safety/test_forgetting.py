"""`forget` leaves nothing of a patient in what the checks on images store."""

import sqlite3
from contextlib import closing

import numpy as np
from making import dicom, save_dicom, scan
from studies import drafts_of, held_out_studies

from foreread.drafting.model import Model
from foreread.model.forget import clear_cache, without_patient
from foreread.study import File, Image
from foreread.vision.trunk.cache import ImageCache
from foreread.vision.trunk.encoding import encode


def by_digest(familiarity):
    calibration = familiarity.calibration
    own = calibration.strangeness
    rows = np.column_stack([familiarity.examples, calibration.distances, own.alone, own.paired])
    return dict(zip(familiarity.digests, rows.tolist(), strict=True))


def test_a_patients_examples_and_all_that_was_measured_of_them_are_removed(model, phantom):
    source = next(iter(model.state.cases.values()))
    contents, _, digests = without_patient(model.contents, source.patient_id)
    before = by_digest(model.state.familiarity)
    assert digests == set(source.images) <= before.keys()
    kept = {digest: row for digest, row in before.items() if digest not in digests}
    assert by_digest(contents.state.familiarity) == kept
    assert {d.status for d in drafts_of(Model(contents), held_out_studies(phantom))} == {"drafted"}


def test_a_forgotten_loop_leaves_no_entry_in_the_cache(model, tmp_path, monkeypatch):
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path / "cache"))
    loop = save_dicom(tmp_path / "a.dcm", dicom(np.stack([scan(seed=n) for n in range(3)])))
    with closing(ImageCache(model.trunk)) as cache:
        [encoded] = encode([Image(File(loop, loop.name))], model.trunk, cache)
        assert cache.has(encoded.digest)
    clear_cache([encoded.digest])
    [path] = (tmp_path / "cache").glob("images-*.sqlite")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT key FROM shelf").fetchall() == []
