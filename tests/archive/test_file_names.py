import pytest

from foreread.archive.file_names import are_frontal_and_lateral, of_different_owners


@pytest.mark.parametrize(
    "names",
    [
        ("Patient00168_Plane1.png", "Patient00188_Plane1.png"),
        ("export/patient 7/a.png", "export/patient 8/a.png"),
        ("MRN-A123.jpg", "MRN-B123.jpg"),
        ("1: patientID12.jpg", "2: patientID13.jpg"),
        ("case1_left.png", "case2_left.png"),
        ("患者01.png", "患者02.png"),
    ],
)
def test_names_with_different_ids_are_of_different_owners(names):
    assert of_different_owners(names) == names


@pytest.mark.parametrize(
    "names",
    [
        ("1.png", "2.png"),
        ("IM0001", "IM0002"),
        ("study_1.png", "study_2.png"),
        ("patient007_1.png", "Patient7_2.png"),
        ("patient_img1.png", "patient_img2.png"),
        ("path1.png", "path2.png"),
        ("example1_a.png", "example2_b.png"),
        ("patient3/a.png", "b.png"),
    ],
)
def test_numbers_that_only_count_pictures_are_no_ids(names):
    assert of_different_owners(names) is None


@pytest.mark.parametrize(
    ("names", "paired"),
    [
        (("x_lateral.png", "x_PA.jpg"), True),
        (("1: 正位.png", "2: 侧位.png"), True),
        (("smith_pa.png", "jones_lat.png"), False),
        (("a_pa.png", "a_ap.png"), False),
        (("pa.png", "lat.png", "other.png"), False),
    ],
)
def test_a_frontal_and_a_lateral_view_differ_in_nothing_else(names, paired):
    assert are_frontal_and_lateral(names) == paired
