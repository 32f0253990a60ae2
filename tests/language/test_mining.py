import pytest
from making import labelled

from foreread.errors import ArchiveError, SettingsError
from foreread.language.taxonomy.findings import Taxonomy

CHEST = {
    "The lungs are clear. No effusion.": 30,
    "Small left pleural effusion.": 8,
    "There are bilateral effusions.": 6,
    "A nodule in the right lung, with calcification.": 6,
    "A nodule in the right lung.": 6,
    "Atelectasis.": 6,
    "Atelectatic change.": 6,
    "Chronic obstructive airway disorder.": 1,
    "Sequestration.": 4,
}


def test_diseases_features_places_and_grades_are_mined():
    found = {finding.name: finding for finding in labelled(CHEST).taxonomy.findings}
    assert set(found) == {"pleural effusion", "nodule", "calcification", "atelectasis"}
    assert found["pleural effusion"].qualifiers == ("left", "right", "small")
    assert found["calcification"].feature_of == ("nodule",)
    assert found["atelectasis"].patients == 12


def test_rare_findings_are_folded_and_still_abnormal():
    labelling = labelled(CHEST)
    assert [finding for _, _, finding in labelling.rows()].count("other finding") == 5
    assert len({study for study, _, _ in labelling.rows()}) == sum(CHEST.values()) - 30


def test_two_parts_of_one_organ_do_not_share_a_finding():
    counts = {"The stomach is dilated.": 6, "Dilated bowel.": 6, "The bowel is normal.": 9}
    assert {f.name for f in labelled(counts).taxonomy.findings} == {
        "stomach dilated",
        "dilated bowel",
    }


def test_an_abbreviation_joins_its_long_form():
    taxonomy = labelled(
        {
            "Normal.": 20,
            "Chronic obstructive pulmonary disease.": 6,
            "Diffuse alveolar proteinosis syndrome.": 6,
            "COPD.": 6,
        }
    ).taxonomy
    assert any("COPD" in finding.terms and finding.patients == 12 for finding in taxonomy.findings)


def test_what_is_called_normal_in_the_impression_is_not_a_finding():
    counts = {
        "Findings: Peristalsis is seen.\nImpression: Normal study.": 20,
        "Findings: A cyst.\nImpression: Cyst.": 6,
    }
    labelling = labelled(counts)
    assert {finding for _, _, finding in labelling.rows()} == {"cyst"}
    assert [f.name for f in labelling.taxonomy.findings if f.variant] == ["peristalsis"]


def test_chinese_findings_are_mined_without_a_dictionary_of_diseases():
    labelling = labelled(
        {"肝脏大小正常，未见占位。": 20, "肝左叶可见一囊肿，边界清晰。": 6, "肝右叶可见血管瘤。": 6}
    )
    assert {(f.terms, f.qualifiers) for f in labelling.taxonomy.findings} == {
        (("囊肿",), ("单发", "左")),
        (("血管瘤",), ("右",)),
    }


def test_a_corrected_taxonomy_is_followed(tmp_path):
    labelled(CHEST).save(tmp_path)
    path = tmp_path / "taxonomy.yaml"
    text = (
        path.read_text("utf-8")
        .replace("name: atelectasis", "name: collapse")
        .replace("[atelectasis,", "[sequestration, atelectasis,")
    )
    path.write_text(text.replace("\n", "\r\n"), "utf-8-sig")
    rows = [finding for _, _, finding in labelled(CHEST, Taxonomy.read(path)).rows()]
    assert (rows.count("collapse"), rows.count("other finding")) == (16, 1)


@pytest.mark.parametrize(
    ("finding", "cause"),
    [
        ("{name: a, term: [cyst]}", "term"),
        ("{name: a, terms: [cyst], qualifiers: [lefty]}", "lefty"),
        ("{name: a, terms: [cyst], feature_of: [b]}", "feature of 'b'"),
        ("{name: a, terms: [left lung]}", "left lung"),
        ("{name: a, terms: [cyst], section: Knee}", "Knee"),
        ("{name: a, terms: [cyst]}, {name: a, terms: [mass]}", "twice"),
        ("{name: a", "not YAML"),
    ],
)
def test_a_mistake_in_a_taxonomy_is_named(tmp_path, finding, cause):
    (tmp_path / "t.yaml").write_text(f"language: en\nfindings: [{finding}]")
    with pytest.raises(SettingsError, match=cause):
        labelled(CHEST, Taxonomy.read(tmp_path / "t.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "Kein Erguss. Herz normal.",
        "Pas de pneumothorax. Silhouette cardiaque normale.",
        "Sin derrame pleural. Silueta normal.",
        "Ei pleuranestettä. Sydän on normaalin kokoinen.",
        "Выпота нет.",
        "胸水は認めない。",
        "甲狀腺未見結節。",
    ],
)
def test_a_language_whose_negation_cannot_be_read_is_not_labelled(text):
    with pytest.raises(ArchiveError, match="language with no rules"):
        labelled({text: 20, "Normal.": 10})


def test_a_stray_foreign_report_is_left_out_and_named():
    labelling = labelled({**CHEST, "Kein Erguss.": 1})
    assert len(labelling.labels) == sum(CHEST.values())
    assert "not in English" in labelling.problems[0].what


def test_what_only_ever_continues_a_normal_variant_is_one_too():
    usual, uneven = (
        "The echotexture is slightly coarse.",
        "The echotexture is slightly coarse, irregular.",
    )
    taxonomy = labelled({usual: 20, uneven: 6, f"{usual} The gland is enlarged.": 6}).taxonomy
    assert {f.name.split()[-1]: f.variant for f in taxonomy.findings} == {
        "coarse": True,
        "irregular": True,
        "enlarged": False,
    }
