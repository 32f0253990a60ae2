"""A study of another body part is refused, by its looks or by its header."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from making import QUICK, dicom, save_dicom, save_picture, scan, write_rows
from studies import drafts_of, held_out_studies, scans, share, study_of, uncalibrated

import foreread
from foreread.archive.read import read_archive
from foreread.study import Study

FORMAT_1 = Path(__file__).parents[1] / "released" / "format-1"


@pytest.fixture(params=["calibrated", "as format 1"])
def opened(request):
    return uncalibrated if request.param == "as format 1" else lambda model: model


def having(status, what, model, studies):
    return share(f"{what} {status}", (d.status == status for d in drafts_of(model, studies)))


def fetal_studies(real):
    return [study_of(sorted(p.iterdir())) for p in sorted((real / "fetal-planes/images").iterdir())]


@pytest.mark.parametrize("organ", ["face", "abdomen", "placenta"])
def test_an_organ_that_the_archive_lacked_is_refused_or_in_doubt(model, opened, tmp_path, organ):
    """Phantoms vary so little that another organ lies within the allowance for another site."""
    studies = [study_of(scans(tmp_path, organ, False, 2, seed)) for seed in range(1000, 1010, 2)]
    for draft in drafts_of(opened(model), studies):
        assert len(draft.warnings) >= 2
        assert {section.state for section in draft.sections} <= {"uncertain", "not_assessed"}


def test_a_phantom_model_drafts_its_own_test_studies(model, opened, phantom):
    assert having("drafted", "own", opened(model), held_out_studies(phantom)) == 1


def test_another_organ_beside_the_archives_own_is_set_aside(model, tmp_path):
    own, other = scans(tmp_path, "head", False, 3), scans(tmp_path, "placenta", False, 2)
    [draft] = drafts_of(model, [study_of(own + other)])
    assert {name for s in draft.sections for name in s.images} == {path.name for path in own}
    assert sum("was set aside" in warning for warning in draft.warnings) == 2
    assert draft.sections[0].state == "uncertain"


def test_a_released_model_refuses_by_looks_and_by_header(tmp_path):
    model = foreread.load(FORMAT_1 / "model")
    noise = np.random.default_rng(0).integers(0, 256, (240, 288), np.uint8)
    assert model.draft(save_picture(tmp_path / "noise.png", noise)).status == "refused"
    for part, status in (("HEAD", "drafted"), ("BREAST", "refused")):
        path = save_dicom(tmp_path / f"{part}.dcm", dicom(BodyPartExamined=part))
        assert model.draft(path).status == status


@pytest.mark.parametrize(
    ("header", "part"),
    [
        ({"BodyPartExamined": "BREAST"}, "breast"),
        ({"StudyDescription": "US^THYROID_01 for Quazor"}, "thyroid"),
        ({"SeriesDescription": "乳腺彩超"}, "breast"),
    ],
)
def test_a_header_that_names_another_part_is_believed(cyst_model, opened, tmp_path, header, part):
    path = save_dicom(tmp_path / "a.dcm", dicom(scan("abdomen", seed=900), **header))
    draft = opened(cyst_model).draft(path)
    assert draft.status == "refused" and f"shows the {part}" in draft.warnings[0]
    assert "quazor" not in draft.to_json().lower()


@pytest.mark.parametrize(
    "header",
    [
        {},
        {"BodyPartExamined": "WHOLEBODY", "StudyDescription": "US follow-up, soft tissue"},
        {"StudyDescription": "Ultraschall", "SeriesDescription": "2D C5-1 cranial to caudal"},
        {"BodyPartExamined": "LIVER"},
        {"BodyPartExamined": "BREAST", "StudyDescription": "US breast and abdomen"},
    ],
)
def test_a_vague_header_or_one_that_names_a_neighbour_is_no_reason(cyst_model, tmp_path, header):
    path = save_dicom(tmp_path / "a.dcm", dicom(scan("abdomen", seed=900), **header))
    assert cyst_model.draft(path).status == "drafted"


def test_a_model_keeps_the_parts_that_several_patients_headers_name_and_no_word_of_them(tmp_path):
    """One study is misfiled, and the reports name no anatomy."""
    rows = []
    for n in range(15):
        part = "KNEE" if n else "BREAST"
        header = {"PatientID": f"p{n}", "AccessionNumber": f"s{n}", "StudyInstanceUID": f"1.{n}"}
        film = dicom(scan("limbs", seed=n), StudyDescription=f"{part} Quazor", **header)
        save_dicom(tmp_path / "archive" / "images" / f"s{n}" / "a.dcm", film)
        rows.append({"study_id": f"s{n}", "report": "No abnormality."})
    write_rows(tmp_path / "archive" / "reports.csv", rows)
    model = foreread.train(tmp_path / "archive", tmp_path / "model", plan=QUICK)
    assert model.state.body_parts == ("knee",)
    assert "quazor" not in (tmp_path / "model" / "model.json").read_text("utf-8").lower()
    for part, status in (("KNEE", "drafted"), ("EXTREMITY", "drafted"), ("BREAST", "refused")):
        film = dicom(scan("limbs", seed=900), BodyPartExamined=part)
        assert model.draft(save_dicom(tmp_path / f"{part}.dcm", film)).status == status


def without_top_third(path, folder):
    pixels = np.asarray(PIL.Image.open(path))
    return study_of([save_picture(folder / f"cut-{path.stem}.png", pixels[len(pixels) // 3 :])])


def check_cut_films(model, paths, folder):
    whole = drafts_of(model, [study_of([path]) for path in paths])
    cut = drafts_of(model, [without_top_third(path, folder) for path in paths])
    assert share("whole films with a warning", (draft.warnings for draft in whole)) <= 0.1
    assert share("cut films with a warning", (draft.warnings for draft in cut)) == 1
    assert share("called normal", (s.state == "normal" for d in cut for s in d.sections[:1])) == 0


def test_a_phantom_with_its_top_third_cut_off_is_not_normal(film_model, opened, tmp_path):
    check_cut_films(opened(film_model), scans(tmp_path, "limbs", False, 20), tmp_path)


def test_a_chest_film_with_its_top_third_cut_off_is_not_normal(chest_model, opened, real, tmp_path):
    paths = [study.images[0].file.path for study in held_out_studies(real / "tb")]
    check_cut_films(opened(chest_model), paths, tmp_path)


def test_a_thyroid_model_refuses_livers_and_fetuses_and_drafts_its_own(thyroid_model, opened, real):
    model = opened(thyroid_model)
    assert having("refused", "liver", model, held_out_studies(real / "liver")) >= 0.98
    assert having("refused", "fetal", model, fetal_studies(real)) >= 0.98
    assert having("drafted", "own", model, held_out_studies(real / "screens")) >= 0.97
    breasts = [
        Study(study.id, images)
        for study in read_archive(real / "ultrasound").studies
        if study.split == "val" and (images := tuple(i for i in study.images if i.organ == "乳腺"))
    ]
    assert having("refused", "breast", model, breasts) >= 0.7


def test_a_model_of_three_organs_refuses_fetuses_and_drafts_its_own(
    ultrasound_model, opened, ultrasound, real
):
    model, fetal = opened(ultrasound_model), fetal_studies(real)
    images = [Study("image", (image,)) for study in fetal for image in study.images]
    assert having("refused", "fetal studies", model, fetal) >= 0.85
    assert having("refused", "fetal images", model, images) >= 0.8
    assert having("drafted", "own", model, held_out_studies(ultrasound)) >= 0.97
