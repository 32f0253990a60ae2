import io
import json
import re
import shutil
import sqlite3
from contextlib import closing

import PIL.Image
import pydicom
import pytest
from making import dicom, save_dicom, save_picture, scan
from service import scanned

from foreread.archive.phantom.archive import SHOWCASE


def put(service, study, route, **body):
    return service.api.put(f"/studies/{study['id']}{route}", json=body).raise_for_status().json()


def test_http_gives_the_draft_that_python_gives(service, model, phantom, tmp_path):
    folder = phantom / "images" / SHOWCASE
    study = service.add(sorted(folder.iterdir()))
    drafted = json.loads(model.draft(folder).to_json())["sections"]
    for field in ("text", "statements", "suggestions"):
        assert [s[field] for s in study["sections"]] == [s[field] for s in drafted]
    assert any(statement["slots"] for statement in study["sections"][0]["statements"])
    assert service.upload(sorted(folder.iterdir())).json()["studies"] == [study["id"]]
    packed = shutil.make_archive(tmp_path / "s", "zip", folder)
    assert service.upload([tmp_path / packed]).json()["studies"] == [study["id"]]


def test_abnormal_studies_come_first_and_patients_never_share_one(service, tmp_path):
    well, ill = scanned(tmp_path, head=False), scanned(tmp_path, head=True)
    (tmp_path / "notes.txt").write_text("hello")
    received = service.upload([*well, *ill, tmp_path / "notes.txt"]).json()
    first, second = map(service.drafted, received["studies"])
    assert (first["priority"], second["priority"], len(received["unused"])) == (
        "normal",
        "abnormal",
        1,
    )
    listed = [study["id"] for study in service.api.get("/studies").json()]
    assert listed.index(second["id"]) < listed.index(first["id"])
    assert (second["date"], second["measurements"][0]["value"]) == ("2026-03-14", "14.2 mm")
    assert first["measurements"] == [
        {"name": "Lateral ventricle width", "context": "", "value": "6.4 mm"}
    ]
    assert service.upload(ill, f"/studies/{first['id']}/images").status_code == 409
    shared = [
        save_dicom(tmp_path / "one" / p, dicom(PatientID=p, StudyInstanceUID="1.9")) for p in "AB"
    ]
    assert len(service.upload(shared).json()["studies"]) == 2


def test_corrections_and_late_images_rewrite_and_keep_what_was_typed(service, tmp_path):
    files = scanned(tmp_path, head=False, heart=False)
    study = service.add([files[0], files[2]])
    head = study["sections"][0]
    service.edit(study, head, f"{head['text']} Limited view.")
    study = put(
        service,
        study,
        "/findings",
        section="Head",
        finding="ventriculomegaly",
        stated=True,
    )
    head, heart, _, impression = study["sections"]
    assert "are dilated" in head["text"] and "Limited view." in head["text"] and head["unconfirmed"]
    assert [f["name"] for f in impression["findings"]] == ["ventriculomegaly"]
    assert re.search("(?i)ventriculomegaly|dilated", impression["text"])
    assert heart["state"] == "not_assessed"
    agreed = {"section": "Heart", "revision": heart["revision"]}
    service.api.post(f"/studies/{study['id']}/confirmations", json=agreed).raise_for_status()
    study = service.add(files)
    assert "assessed" not in study["sections"][1]["text"]
    assert (
        study["sections"][0]["text"].count("Limited view.") == 1
        and "are dilated" in study["sections"][0]["text"]
    )
    assert study["sections"][1]["state"] == "normal"
    for image in study["sections"][1]["images"]:
        study = put(service, study, f"/images/{image}/organ", organ="limbs")
    assert [len(s["images"]) for s in study["sections"]] == [2, 0, 2, 0]
    study = put(
        service,
        study,
        "/findings",
        section="Head",
        finding="ventriculomegaly",
        stated=False,
    )
    assert (
        "are dilated" not in study["sections"][0]["text"]
        and "Limited view." in study["sections"][0]["text"]
    )


def test_switches_give_the_sides_and_keep_a_measurement_in_its_one_sentence(service, tmp_path):
    study = service.add(scanned(tmp_path, head=True))
    head = study["sections"][0]
    service.edit(study, head, head["text"].replace("[measurement]", "14.2 mm")).raise_for_status()

    def sides(**switches):
        for side, stated in switches.items():
            label = f"ventriculomegaly, {side}"
            now = put(service, study, "/findings", section="Head", finding=label, stated=stated)
        head = now["sections"][0]
        texts = (sentence["text"] for sentence in head["sentences"])
        [sentence] = [text for text in texts if re.search("(?i)dilated|ventriculomegaly", text)]
        assert "14.2 mm" in sentence and head["text"].count("14.2 mm") == 1
        assert not head["blanks"] and head["unconfirmed"]
        return set(re.findall("left|right|both|bilateral", head["text"].lower()))

    assert sides(right=False, left=True) == {"left"}
    assert sides(right=True) in ({"both"}, {"bilateral"})
    assert sides(left=False) == {"right"}


@pytest.mark.parametrize("blank", ["[smooth/irregular]", "[describe: liver]", "[calcified?]"])
def test_a_blank_of_any_kind_prevents_signing(service, tmp_path, blank):
    study = service.complete(service.add(scanned(tmp_path, head=False)))
    study = service.edit(study, study["sections"][0], f"A mass. {blank}").json()
    assert study["sections"][0]["blanks"] == [blank]
    assert service.sign(study).json()["detail"] == f"Head has a blank: {blank}."


def test_two_people_never_overwrite_each_other_unknowingly(service, tmp_path):
    study, other = (
        service.complete(service.add(scanned(tmp_path, head=True))),
        service.client("other", "editor"),
    )
    assert service.edit(study, study["sections"][0], "Theirs.", other).is_success
    refused = service.edit(study, study["sections"][0], "Mine.")
    assert refused.status_code == 409 and "other has changed" in refused.text
    assert service.edit(study, study["sections"][1], "Another section.").is_success
    assert service.sign(study).status_code == 409
    assert service.read(study["id"])["sections"][0]["text"] == "Theirs."


def test_signing_needs_everything_dealt_with_and_then_nothing_changes(service, model, tmp_path):
    files = scanned(tmp_path, head=True, heart=False)
    (files[0].parent / "cut.png").write_bytes(b"\x89PNG")
    study = service.add([*files[1:], files[0].parent / "cut.png"])
    refused = service.sign(study).json()["detail"]
    assert "Head has a blank: [" in refused and "Heart has not been checked" in refused
    assert "Unsigned draft" in service.api.get(f"/studies/{study['id']}/report?format=html").text
    study = service.sign(service.complete(study)).raise_for_status().json()
    [first] = study["reports"]
    assert (
        "12.5 mm" in first["text"]
        and "Limbs: Not assessed." in first["text"]
        and "[" not in first["text"]
    )
    assert service.edit(study, study["sections"][0], "Changed.").status_code == 409
    assert service.sign(study).status_code == 409
    with closing(sqlite3.connect(service.store / "review.sqlite")) as database:
        for statement in (
            "UPDATE reports SET document = ''",
            "DELETE FROM audit",
            "UPDATE audit SET user = 'x'",
        ):
            with pytest.raises(sqlite3.IntegrityError):
                database.execute(statement)
    study = service.add(files)
    assert study["late_images"] and study["id"] in [
        s["id"] for s in service.api.get("/studies").json()
    ]
    added = {"version": study["version"], "text": "The late image shows the same."}
    study = service.api.post(f"/studies/{study['id']}/addenda", json=added).json()
    assert study["reports"][0] == first and study["reports"][1]["text"].startswith(first["text"])
    report = pydicom.dcmread(
        io.BytesIO(service.api.get(f"/studies/{study['id']}/report?format=dicom-sr").content)
    )
    assert first["uid"] in str(report.PredecessorDocumentsSequence[0])
    trail = service.api.get(f"/studies/{study['id']}/audit").json()
    assert {
        "saw",
        "drafted",
        "edited",
        "confirmed",
        "signed",
        "downloaded",
        "added an addendum",
    } <= {e["action"] for e in trail}
    assert f"model {model.contents.id}" in [entry["detail"] for entry in trail]
    assert service.api.get("/statistics").json()["by_model"][0]["name"] == model.contents.id


def test_a_foreign_or_unreadable_upload_says_why(service, tmp_path):
    study = service.add([save_picture(tmp_path / "blank.png", 0 * scan())])
    assert study["status"] == "refused" and "it is blank" in study["warnings"][0]
    assert put(service, study, "/dismissal", dismissed=True)["status"] == "dismissed"
    (tmp_path / "a.zip").write_bytes(b"PK")
    refused = service.upload([tmp_path / "a.zip"])
    assert refused.status_code == 400 and "not a whole zip" in refused.text


def test_the_evidence_is_served(service, tmp_path):
    study = service.add(scanned(tmp_path, heart=True))
    heart = study["sections"][1]
    image, case = (
        f"/studies/{study['id']}/images/{heart['images'][0]}",
        f"/cases/{heart['neighbours'][0]['case']}",
    )
    asked = {"section": "Heart", "finding": "pericardial effusion"}
    picture, heat, small = (
        PIL.Image.open(io.BytesIO(service.api.get(path, params=asked).content))
        for path in (image, f"{image}/heat", f"{case}/thumbnail")
    )
    assert (
        picture.size == heat.size
        and heat.getchannel("A").getextrema()[1] > 100
        and small.format == "JPEG"
    )
    assert "pericardial effusion" in service.api.get(case, params=asked).json()["text"]
