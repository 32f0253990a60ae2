import pydicom
import pytest
from making import command
from pynetdicom import AE
from servers import eventually, free_port
from service import Orthanc, Service, scanned

import foreread
from foreread.exchange import dicomweb


@pytest.mark.parametrize("way", ["c-store", "stow-rs"])
def test_a_study_from_orthanc_is_drafted_and_its_report_gets_there_once(
    model_folder, tmp_path, way
):
    port = free_port()
    pacs = Orthanc(tmp_path, port)
    back = (
        f"dicom://PACS@127.0.0.1:{pacs.dicom_port}" if way == "c-store" else f"{pacs.url}/dicom-web"
    )
    options = ["--sender", "PACS@127.0.0.1", "--dicom-port", port, "--quiet", 2, "--send-to", back]
    with Service(model_folder, tmp_path, *options) as service:
        service.set_up()
        with pacs.up():
            there = pacs.put(scanned(tmp_path, head=True, heart=False))[0]["ParentStudy"]
            pacs.api.post("/modalities/foreread/store", json=[there]).raise_for_status()
        [listed] = service.api.get("/studies").json()
        study = service.drafted(listed["id"])
        assert (
            len(study["images"]) == 4
            and study["measurements"]
            and "dilated" in study["sections"][0]["text"]
        )
        service.sign(service.complete(study)).raise_for_status()
        eventually(lambda: service.read(study["id"])["reports"][0]["delivery_error"])
        service.kill()
        service.start()
        with pacs.up():
            eventually(lambda: service.read(study["id"])["reports"][0]["delivery"] == "sent")
            [report] = pacs.reports(there)
            assert report["VerificationFlag"] == "VERIFIED" and "12.5 mm" in str(report)
            # A PACS that forwards everything sends the study back, with the report in it.
            pacs.api.post("/modalities/foreread/store", json=[there]).raise_for_status()
        actions = [
            entry["action"] for entry in service.api.get(f"/studies/{study['id']}/audit").json()
        ]
        assert (actions.count("sent to the PACS"), actions.count("drafted")) == (1, 1)
        assert service.api.get("/studies").json() == []
        stranger = AE("STRANGER")
        stranger.add_requested_context(pydicom.uid.UltrasoundImageStorage)
        assert stranger.associate("127.0.0.1", port).is_rejected


def test_a_study_or_an_archive_is_pulled_by_dicomweb(model_folder, tmp_path, monkeypatch):
    pacs = Orthanc(tmp_path, free_port())
    url = f"{pacs.url}/dicom-web"
    with pacs.up(), Service(model_folder, tmp_path, "--pacs", url, "--send-to", url) as service:
        service.set_up()
        for abnormal in (True, False, False):
            files = scanned(tmp_path, head=abnormal)
            there = pacs.put(files)[0]["ParentStudy"]
            pulled = service.api.post(
                "/pulls", json={"accession": pydicom.dcmread(files[0]).AccessionNumber}
            )
            service.sign(service.complete(service.drafted(pulled.json()["studies"][0])))
            eventually(lambda there=there: pacs.reports(there))
        assert service.api.post("/pulls", json={"accession": "*"}).status_code == 404
        monkeypatch.setattr(dicomweb, "_PAGE", 2)
        assert len(dicomweb.Dicomweb(url).find({})) == 3
        assert (
            command(
                "pull", url, "-o", tmp_path / "a", "--modality", "US", "--since", "2026-01-01"
            ).returncode
            == 0
        )
        assert (
            "no study" in command("pull", url, "-o", tmp_path / "b", "--until", "2026-01-01").stderr
        )
    summary = foreread.check(tmp_path / "a").summary
    assert (summary["studies"][:2], summary["images"]) == ("3 ", "6")
    assert "Cannot reach" in command("pull", url, "-o", tmp_path / "a").stderr
