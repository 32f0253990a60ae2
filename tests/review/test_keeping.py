"""Nothing that was acknowledged is lost, and what is removed is gone."""

import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest
from making import QUICK, command
from servers import eventually
from service import Service, scanned

import foreread
from foreread.archive.files import digest
from foreread.archive.phantom.archive import SHOWCASE
from foreread.review.store.database import Store
from foreread.study import File
from foreread.vision.trunk.cache import ImageCache


def test_kill_9_during_upload_drafting_and_signing_loses_nothing(model_folder, tmp_path):
    uploaded, signed, stop = {}, {}, threading.Event()

    def upload():
        while not stop.is_set():
            files = scanned(tmp_path, head=True)
            with suppress(httpx.TransportError):
                uploaded[service.upload(files).json()["studies"][0]] = files
            time.sleep(0.25)

    def sign():
        while not stop.is_set():
            with suppress(httpx.TransportError):
                for listed in service.api.get("/studies", params={"limit": 1}).json():
                    if listed["progress"] is None:
                        study = service.sign(service.complete(service.read(listed["id"]))).json()
                        signed[study["id"]] = study["reports"]
            time.sleep(0.01)

    with Service(model_folder, tmp_path) as service, ThreadPoolExecutor() as pool:
        service.set_up()
        running = [pool.submit(upload), pool.submit(sign)]
        try:
            for delay in (0, 0.04, 0.13):
                eventually(lambda before=len(signed): len(signed) > before + 1)  # noqa: B008
                time.sleep(delay)
                service.kill()
                service.start()
        finally:
            stop.set()
        for work in running:
            work.result()
        long = service.upload(
            scanned(tmp_path, head=True, heart=True, limbs=True, face=True)
        ).json()["studies"][0]
        eventually(lambda: service.read(long)["progress"])
        service.kill()
        service.start()
        assert service.drafted(long)["status"] == "drafted"
        for number in uploaded:
            study = service.drafted(number)
            assert len(study["sections"][0]["images"]) == 2 and study["measurements"]
            assert study["reports"] == signed.get(number, study["reports"])
            assert len(study["reports"]) == (study["status"] == "signed")


def test_a_backup_made_while_serving_restores_everything(service, model_folder, tmp_path):
    study = service.sign(service.complete(service.add(scanned(tmp_path, head=True)))).json()
    image = f"/studies/{study['id']}/images/{study['images'][0]['id']}"
    with ThreadPoolExecutor() as pool:
        copying = pool.submit(command, "backup", service.store, "-o", tmp_path / "store")
        while not copying.done():
            service.add(scanned(tmp_path, heart=False))
    assert copying.result().returncode == 0
    assert "exists" in command("backup", service.store, "-o", tmp_path / "store").stderr
    with Service(model_folder, tmp_path) as restored:
        restored.api = restored.client("signer")
        assert restored.read(study["id"]) == study
        assert restored.api.get(image).content == service.api.get(image).content


def test_signed_reports_join_the_archive_and_train(service, phantom, tmp_path):
    study = service.complete(service.add(scanned(tmp_path, head=True)))
    study = service.sign(service.edit(study, study["sections"][0], "=A small\nhead.").json()).json()
    assert command("export", service.store, "-o", tmp_path / "a", "--with", phantom).returncode == 0
    reports = (tmp_path / "a" / "reports.jsonl").read_text()
    assert "Head: =A small\\nhead." in reports and "Not assessed" not in reports
    assert foreread.check(tmp_path / "a").summary["organ"].startswith("head")
    model = foreread.train(tmp_path / "a", plan=QUICK)
    assert {study["patient_id"], "phantom-000"} <= {
        source.patient_id for source in model.state.cases.values()
    }


def test_a_forgotten_patient_is_gone_from_the_store_and_the_cache(
    service, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("FOREREAD_CACHE", service.cache)
    files, other = scanned(tmp_path, head=True), service.add(scanned(tmp_path, head=False))
    study = service.complete(service.add(files))
    study = service.sign(
        service.edit(study, study["sections"][0], "Quazor's own words.").json()
    ).json()
    key, cache = digest(File(files[0], "")), ImageCache(model.trunk)
    assert cache.has(key)
    assert command("forget", study["patient_id"], "--store", service.store).returncode == 0
    kept = b"".join(path.read_bytes() for path in service.store.rglob("*") if path.is_file())
    assert other["patient_id"].encode() in kept
    assert study["patient_id"].encode() not in kept and b"Quazor" not in kept and not cache.has(key)
    assert service.api.get(f"/studies/{study['id']}").status_code == 404
    assert command("forget", study["patient_id"], "--store", service.store).returncode == 1


def test_a_forgotten_patient_is_gone_from_a_models_corpora(
    model, model_folder, phantom, tmp_path, monkeypatch
):
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path / "cache"))
    folder, study = shutil.copytree(model_folder, tmp_path / "model"), phantom / "images" / SHOWCASE
    case = model.draft(study).sections[0].neighbours[0].case
    source = model.state.cases[case]
    done = command("forget", source.patient_id, "--model", folder)
    assert done.returncode == 0 and "train again" in done.stderr
    kept = b"".join(path.read_bytes() for path in folder.iterdir())
    assert not any(secret.encode() in kept for secret in (case, source.patient_id, *source.images))
    head = foreread.load(folder).draft(study).sections[0]
    assert (
        head.neighbours[0] == model.draft(study).sections[0].neighbours[1]
        and "dilated" in head.text
    )


def test_a_newer_or_foreign_store_is_refused(tmp_path):
    with closing(
        sqlite3.connect(Store(tmp_path / "s", create=True).folder / "review.sqlite")
    ) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(foreread.ForereadError, match="newer foreread"):
        Store(tmp_path / "s")
    with pytest.raises(foreread.ForereadError, match="not a review store"):
        Store(tmp_path, create=True)
