"""Save what a user of this version would have stored, for later versions to open.

    PYTHONPATH=tests python tests/released/make.py tests/released/NAME

Run it once for each release that changes a format, and never again for an older folder.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from making import command
from servers import eventually, free_port
from service import Orthanc, Service, scanned
from tiny import encoder

import foreread
from foreread.archive.phantom.archive import SHOWCASE, write_phantom

PLAN = {
    "trunk": "tiny-trunk",
    "image_size": 64,
    "dimensions": 32,
    "attention": {"width": 8},
    "seed": 3,
    "routing": {"neighbours": 6},
    "confident": 0.7,
}
STUDIES = (SHOWCASE, "phantom-009", "phantom-019", "phantom-029")


def save_model(folder):
    write_phantom(Path("archive"), studies=40, organs=("head", "heart", "limbs"))
    encoder("tiny-trunk")
    model = foreread.train("archive", folder / "model", plan=foreread.Plan(**PLAN))
    for name in ("plan.yaml", "taxonomy.yaml"):
        shutil.copy(folder / "model" / name, folder)
    for study in STUDIES:
        shutil.copytree(Path("archive", "images", study), folder / "studies" / study)
    drafts = model.draft_all(folder / "studies" / study for study in sorted(STUDIES))
    (folder / "drafts.jsonl").write_text("".join(f"{d.to_json()}\n" for d in drafts), "utf-8")


def save_store(folder, scratch):
    pacs = Orthanc(scratch, free_port())
    address = f"dicom://PACS@127.0.0.1:{pacs.dicom_port}"
    with Service(folder / "model", scratch, "--send-to", address) as service:
        service.set_up().client("editor", "editor")

        def signed(**shown):
            study = service.complete(service.add(scanned(scratch, **shown)))
            return service.sign(study).raise_for_status().json()

        def delivered(study):
            return all(r["delivery"] == "sent" for r in service.read(study["id"])["reports"])

        with pacs.up():
            plain, amended = signed(head=False), signed(head=True)
            addendum = {"version": amended["version"], "text": "The left ventricle is wider."}
            service.api.post(f"/studies/{amended['id']}/addenda", json=addendum).raise_for_status()
            eventually(lambda: delivered(plain) and delivered(amended))
        undelivered = signed(heart=True)
        eventually(lambda: service.read(undelivered["id"])["reports"][0]["delivery_error"])

        study = service.add(scanned(scratch, head=False, heart=False))
        heart = study["sections"][1]
        finding = next(f["name"] for f in heart["findings"] if not f["stated"])
        switch = {"section": heart["name"], "finding": finding, "stated": True}
        study = service.api.put(f"/studies/{study['id']}/findings", json=switch).json()
        head = study["sections"][0]
        service.edit(study, head, f"{head['text']} The cavum is half descri").raise_for_status()

        shown = {
            "studies": [service.read(number) for number in range(1, study["id"] + 1)],
            "users": service.api.get("/users").json(),
            "audit": service.api.get("/audit").json(),
            "token": service.api.headers["authorization"],
        }
    (folder / "store.json").write_text(json.dumps(shown, indent=1), "utf-8")
    assert command("backup", service.store, "-o", folder / "store").returncode == 0
    with closing(sqlite3.connect(folder / "store" / "review.sqlite")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)  # so that the plan names no folder of this machine
        os.environ["FOREREAD_CACHE"] = str(Path(work, "cache"))
        save_model(target)
        save_store(target, Path(work))
