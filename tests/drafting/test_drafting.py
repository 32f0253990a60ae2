import json
import shutil

import cv2
import numpy as np
import pytest
from making import dicom, read_rows, save_dicom, save_picture, scan

from foreread.archive.phantom.archive import SHOWCASE
from foreread.study import File


def study(folder, **organs):
    for organ, abnormal in organs.items():
        for seed in (501, 502):
            save_picture(folder / f"{organ}{seed}.png", scan(organ, abnormal, seed))
    return folder


def states(draft):
    return {section.heading: section.state for section in draft.sections}


def test_the_draft_has_the_fixed_format_and_its_evidence(model, phantom):
    draft = json.loads(model.draft(phantom / "images" / SHOWCASE).to_json())
    assert (draft["study_id"], draft["status"], draft["notice"]) == (
        SHOWCASE,
        "drafted",
        "Unsigned draft",
    )
    head, heart, limbs, impression = draft["sections"]
    assert [line.partition(":")[0] for line in draft["text"].splitlines()] == [
        "Head",
        "Heart",
        "Limbs",
        "Impression",
    ]
    assert (head["state"], heart["state"], impression["state"]) == (
        "abnormal",
        "normal",
        "abnormal",
    )
    assert head["findings"][0]["name"] == "ventriculomegaly"
    [sentence] = [s for s in head["sentences"] if s["findings"]]
    assert "dilated" in sentence["text"] and "[measurement]" in sentence["text"]
    reports = {row["study_id"]: row["report"] for row in read_rows(phantom / "reports.csv")}
    for case in (*sentence["sources"], head["neighbours"][0]["case"]):
        assert "are dilated" in reports[model.state.cases[case].study_id]
        assert model.thumbnail(case, "Head").startswith(b"\xff\xd8")
    assert not any(source.study_id in json.dumps(draft) for source in model.state.cases.values())
    assert (limbs["state"], limbs["confidence"], limbs["images"], limbs["sentences"]) == (
        "not_assessed",
        None,
        [],
        [],
    )
    assert "Limbs: [not assessed]" in draft["text"]


def test_the_impression_does_not_vouch_for_organs_without_an_image(model, tmp_path):
    partial = model.draft(study(tmp_path, head=False))
    assert states(partial) == {
        "Head": "normal",
        "Heart": "not_assessed",
        "Limbs": "not_assessed",
        "Impression": "normal",
    }
    assert partial.text.endswith("No abnormality is seen in the organs assessed.")
    whole = model.draft(study(tmp_path, heart=False, limbs=False))
    assert whole.sections[-1].text in ("No abnormality is seen.", "Normal fetal anatomy.")


def test_one_picture_in_any_form_gets_the_same_evidence(model, tmp_path):
    pixels = scan("heart", True, 503)
    paths = [
        save_picture(tmp_path / "a.png", pixels),
        save_picture(tmp_path / "a.tiff", pixels.astype(np.uint16) * 16),
        save_picture(tmp_path / "a.bmp", np.dstack([pixels] * 3)),
        save_dicom(tmp_path / "a", dicom(255 - pixels, "MONOCHROME1")),
        save_dicom(tmp_path / "loop", dicom(np.stack([pixels] * 4))),
    ]
    first, *others = (draft.sections[1] for draft in model.draft_all(paths))
    assert first.findings[0].name == "pericardial effusion"
    assert all((other.findings, other.text) == (first.findings, first.text) for other in others)


def test_a_damaged_image_is_named_and_nothing_is_confidently_normal(model, tmp_path):
    path = study(tmp_path, head=False) / "head501.png"
    path.write_bytes(path.read_bytes()[:2000])
    draft = model.draft(tmp_path)
    assert "head501.png was not used" in draft.warnings[0]
    assert states(draft)["Head"] == "uncertain"
    assert draft.text.startswith("Head: [check] ")


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((64, 64), np.uint8),
        np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8),
    ],
    ids=["blank", "noise"],
)
def test_an_image_unlike_the_archive_is_set_aside_and_alone_is_refused(model, tmp_path, pixels):
    odd = save_picture(tmp_path / "odd.png", pixels)
    refused = model.draft(odd)
    assert (refused.status, refused.text) == ("refused", "")
    draft = model.draft(study(tmp_path, head=True))
    assert "odd.png was set aside" in draft.warnings[0]
    assert len(draft.sections[0].images) == 2


def test_two_patients_in_one_folder_get_a_draft_each(model, tmp_path):
    for patient, abnormal in (("A", True), ("B", False)):
        save_dicom(
            tmp_path / patient,
            dicom(scan("head", abnormal, 504), PatientID=patient, AccessionNumber=patient),
        )
    assert {d.study_id: bool(d.sections[0].findings) for d in model.draft_all([tmp_path])} == {
        "A": True,
        "B": False,
    }
    assert model.draft(tmp_path).status == "refused"


def test_a_zipped_study_is_drafted_like_its_folder(model, tmp_path):
    folder = study(tmp_path / "s", head=True, limbs=False)
    zipped = model.draft(shutil.make_archive(tmp_path / "s", "zip", folder))
    assert "dilated" in zipped.text and zipped.text == model.draft(folder).text


def test_the_heat_map_points_at_what_the_anomaly_changes(model, tmp_path):
    ill, well = (scan("heart", abnormal, 505) for abnormal in (True, False))
    file = File(save_picture(tmp_path / "a.png", ill), "a.png")
    heat = model.heat_map(file, "Heart", "pericardial effusion")
    changed = cv2.GaussianBlur(np.abs(ill.astype(np.float32) - well), (0, 0), 4) > 25
    assert heat.shape == ill.shape
    assert heat[changed].mean() > 3 * heat[~changed].mean()
