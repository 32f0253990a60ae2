import pytest
from making import labelled

from foreread.errors import ArchiveError, SettingsError
from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.plan import Plan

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
        "Findings: Speckle is seen.\nImpression: Normal study.": 20,
        "Findings: A cyst.\nImpression: Cyst.": 6,
    }
    labelling = labelled(counts)
    assert {finding for _, _, finding in labelling.rows()} == {"cyst"}
    assert labelling.taxonomy.normal_wording == ("speckle",)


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


def test_a_mild_deviation_that_most_patients_have_is_only_proposed_as_a_variant():
    usual, uneven = (
        "The echotexture is slightly coarse.",
        "The echotexture is slightly coarse, irregular.",
    )
    labelling = labelled({usual: 20, uneven: 6, f"{usual} The gland is enlarged.": 6})
    assert {f.name.split()[-1]: f.proposed_variant for f in labelling.taxonomy.findings} == {
        "coarse": True,
        "irregular": True,
        "enlarged": False,
    }
    assert len({study for study, _, _ in labelling.rows()}) == 32


def groups(counts):
    return {frozenset(f.terms): f.patients for f in labelled(counts).taxonomy.findings}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Hepatic steatosis.", "Fatty liver."),
        ("Cholelithiasis.", "Gallstones."),
        ("Nephrolithiasis.", "A renal calculus."),
        ("Splenomegaly.", "The spleen is enlarged."),
        ("Moderate TR.", "Severe tricuspid regurgitation."),
        ("Dextroscoliosis.", "Scoliosis."),
    ],
)
def test_synonyms_are_one_finding(first, second):
    assert list(groups({"Normal.": 20, first: 6, second: 7}).values()) == [13]


def test_an_abbreviation_with_two_meanings_joins_neither():
    counts = {"No pulmonary embolism.": 20, "Small pleural effusion.": 8, "Acute PE.": 6}
    assert sorted(groups(counts).values()) == [6, 8]


def test_descriptions_that_lead_to_one_conclusion_are_one_finding():
    def report(body, impression):
        return f"Findings: {body}\nImpression: {impression}"

    labelling = labelled(
        {
            report("No hernia.", "Normal study."): 20,
            report("The veins are tortuous.", "Varicocele."): 8,
            report("There is reflux.", "Varicocele."): 8,
            report("A collection is seen.", "Hydrocele."): 9,
        }
    )
    assert {f.name: f.patients for f in labelling.taxonomy.findings} == {
        "varicocele": 16,
        "hydrocele": 9,
    }


def test_a_rare_finding_that_reports_rule_out_outranks_a_common_qualifier():
    studies = {
        "No pneumothorax.": 60,
        "Mild left opacity.": 40,
        "Right opacity.": 40,
        "Pneumothorax.": 5,
    }
    labels = labelled(studies, plan=Plan(max_labels=4)).taxonomy.labels("")
    assert "pneumothorax" in labels and "opacity, mild" not in labels


def test_a_grade_that_authors_call_normal_is_routine_and_the_others_are_not():
    labelling = labelled(
        {
            "Findings: Trace regurgitation.\nImpression: Normal study.": 20,
            "Findings: Severe regurgitation.\nImpression: Severe regurgitation.": 8,
        }
    )
    assert {study for study, _, _ in labelling.rows()} == {f"s{n}" for n in range(20, 28)}


@pytest.mark.parametrize("disease", ["Cataract.", "Fatty liver.", "Complete placenta previa."])
def test_a_specialists_one_disease_is_not_routine_because_it_is_common(disease):
    report = f"Findings: No mass.\n{disease}\nImpression: {disease} No other abnormality."
    labelling = labelled({report: 60, "Findings: No mass.\nImpression: Normal study.": 2})
    assert len({study for study, _, _ in labelling.rows()}) == 60


def test_anatomy_that_the_rules_lack_is_learned_and_tells_findings_apart():
    labelling = labelled(
        {
            "The labrum is intact. The plantar plate is intact.": 20,
            "The labrum is torn. The plantar plate is intact.": 6,
            "The labrum is intact. The plantar plate is torn.": 7,
            "The labrum is absent.": 1,
        }
    )
    assert {(f.site, f.patients) for f in labelling.taxonomy.findings} == {
        ("labrum", 6),
        ("plantar plate", 7),
    }
    assert labelling.labels["s33"] == {"": {"other finding"}}


def test_exclusive_values_share_a_slot_and_operations_are_history():
    labelling = labelled(
        {
            "Cephalic presentation. The placenta is anterior. BI-RADS 1.": 8,
            "The fetus is breech. Posterior placenta. BI-RADS: 4a.": 8,
            "S/p cholecystectomy. A mass with ill-defined margins.": 8,
        }
    )
    findings = {f.name: f for f in labelling.taxonomy.findings}
    assert {name: f.slot for name, f in findings.items() if f.slot} == {
        "cephalic presentation": "presentation",
        "breech presentation": "presentation",
        "anterior placenta": "placental position",
        "posterior placenta": "placental position",
        "BI-RADS 1": "BI-RADS",
        "BI-RADS 4a": "BI-RADS",
        "ill-defined margins": "margin",
    }
    assert [name for name, finding in findings.items() if finding.history] == ["cholecystectomy"]
    assert {label for study, _, label in labelling.rows() if study in ("s0", "s8")} == {
        "BI-RADS 4a"
    }


def test_measurements_are_no_findings_and_a_sized_lesion_is():
    table = "OFD 61 mm\nTCD 21 mm\nBPD 47.0 mm 20w1d 22%\nEFW 375 g (Shepard)\n"
    labelling = labelled({f"{table}No cyst.": 20, f"{table}VSD 3 mm.": 6})
    assert set(labelling.taxonomy.measurements) == {"OFD", "TCD"}
    assert [label for _, _, label in labelling.rows()] == ["VSD"] * 6
