import pytest

from foreread.language.body_parts import body_parts, filed_under


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("US^THYROID_01", {"thyroid"}),
        ("CHESTABDOMEN", {"chest", "abdomen"}),
        ("OB 2nd trimester", {"fetus"}),
        ("双侧乳腺彩超", {"breast"}),
        ("US small parts, follow-up", set()),
        ("XR portable AP, left arm up", set()),
        ("cervical lymph nodes", set()),
        ("", set()),
    ],
)
def test_only_a_clear_word_names_a_part(text, parts):
    assert body_parts(text) == parts


@pytest.mark.parametrize(
    ("reported", "header"),
    [
        ("thyroid nodule", "NECK"),
        ("fatty liver", "ABDOMEN"),
        ("fracture of the metacarpal head", "HAND"),
        ("fracture of the radial head", "ELBOW"),
        ("defect of the femoral condyle", "KNEE"),
        ("fracture of the clavicle", "SHOULDER"),
    ],
)
def test_what_reports_name_admits_the_header_that_it_is_filed_under(reported, header):
    assert body_parts(header) & filed_under(body_parts(reported))


def test_a_chest_film_is_never_filed_under_the_breast():
    assert "chest" in filed_under({"breast"}) and "breast" not in filed_under({"chest"})
