"""Pictures that cannot be one patient's study are never one draft."""

import json
import shutil

import pytest
from making import command, dicom, save_dicom, save_picture, scan
from service import Service
from studies import held_out_studies, scans, uncalibrated

REASON = "may be of different patients"


@pytest.fixture
def films(tmp_path):
    """A flat folder of ten patients' pictures, of which one is abnormal."""
    folder = tmp_path / "films"
    return scans(folder, "limbs", False, 9) + scans(folder, "limbs", True, 1)


def is_refused(draft):
    return (draft.status, draft.text) == ("refused", "") and REASON in draft.warnings[0]


def test_python_refuses_a_folder_or_a_zip_of_ten_films_and_drafts_each(film_model, films):
    folder = films[0].parent
    for model in (film_model, uncalibrated(film_model)):
        assert is_refused(model.draft(folder))
        assert is_refused(model.draft(shutil.make_archive(folder, "zip", folder)))
    assert [draft.status for draft in film_model.draft_all(films)] == ["drafted"] * 10


def test_the_command_refuses_them(film_model_folder, films):
    done = command("draft", film_model_folder, films[0].parent, "--format", "jsonl")
    draft = json.loads(done.stdout)
    assert (done.returncode, draft["status"], draft["text"]) == (1, "refused", "")
    assert REASON in draft["warnings"][0]


@pytest.mark.slow
def test_the_service_refuses_them_together_or_added_one_by_one(film_model_folder, films, tmp_path):
    with Service(film_model_folder, tmp_path) as service:
        together = service.set_up().add(films)
        assert not together["sections"] and REASON in together["warnings"][0]
        study = service.add(films[:1])
        assert study["sections"]
        service.upload(films[-1:], f"/studies/{study['id']}/images").raise_for_status()
        study = service.drafted(study["id"])
        assert not study["sections"] and REASON in study["warnings"][0]


def test_a_copy_or_a_lateral_view_is_not_another_patient(film_model, tmp_path):
    for name in ("copies/a.png", "copies/b.png", "views/knee_AP.png"):
        save_picture(tmp_path / name, scan("limbs", seed=900))
    save_picture(tmp_path / "views" / "knee_lat.png", scan("limbs", seed=901))
    for folder in ("copies", "views"):
        assert len(film_model.draft(tmp_path / folder).sections[0].images) == 2


@pytest.mark.parametrize(("study", "status"), [("1.2.3", "drafted"), ("", "refused")])
def test_only_a_study_uid_vouches_for_dicom_films(film_model, tmp_path, study, status):
    for n in range(4):
        film = dicom(scan("limbs", seed=900 + n), PatientID="ANONYMOUS", StudyInstanceUID=study)
        save_dicom(tmp_path / f"{n}.dcm", film)
    assert film_model.draft(tmp_path).status == status


def test_where_views_repeat_only_the_names_can_tell(model, tmp_path):
    pictures = scans(tmp_path, "head", False, 12)
    assert model.draft(tmp_path).status == "drafted"
    for n, picture in enumerate(pictures):
        picture.rename(tmp_path / f"Patient{n // 6:03}_view{n}.png")
    draft = model.draft(tmp_path)
    assert draft.status == "refused" and "different patients" in draft.warnings[0]


def test_ten_patients_radiographs_are_refused(chest_model, real, tmp_path):
    for n, study in enumerate(held_out_studies(real / "tb")[:10]):
        shutil.copy(study.images[0].file.path, tmp_path / f"{n}.jpg")
    assert is_refused(chest_model.draft(tmp_path))
