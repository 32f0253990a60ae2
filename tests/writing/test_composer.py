import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import labelled

from foreread.draft import Sentence
from foreread.evidence import Evidence, Neighbour
from foreread.writing.composer.composer import Composer
from foreread.writing.composer.similarity import rarity
from foreread.writing.composer.wording import collect_wording
from foreread.writing.verifier import Verifier


class Writer:
    def __init__(self, counts):
        labelling = labelled(counts)
        self.taxonomy = labelling.taxonomy
        self.labels = self.taxonomy.labels("")
        texts = [report.sections[""] for report in labelling.reports.values()]
        truth = np.array(
            [[label in report[""] for label in self.labels] for report in labelling.labels.values()]
        )
        wording = collect_wording(texts, self.taxonomy, "")
        self.composer = Composer(
            wording, list(labelling.reports), truth, rarity(texts), self.taxonomy, ""
        )
        self.verifier = Verifier(self.taxonomy, "")

    def evidence(self, *stated):
        assert set(stated) <= set(self.labels)
        chances = {label: 0.9 if label in stated else 0.05 for label in self.labels}
        return Evidence(
            chances, frozenset(stated), bool(stated), 0.9, (Neighbour("s0", 0, 0.5),), 1, True
        )

    def write(self, *stated):
        evidence = self.evidence(*stated)
        return self.verifier.first_sound(self.composer.candidates(evidence), evidence)

    def text(self, *stated):
        return " ".join(sentence.text for sentence in self.write(*stated).sentences)


CHEST = Writer(
    {
        "The heart is normal. The lungs are clear. No effusion.": 30,
        "The heart is normal. A 12 mm nodule in the left lung. No effusion.": 8,
        "The heart is normal. A 9 mm nodule in the right lung. No effusion.": 6,
        "The heart is enlarged. The lungs are clear. No effusion.": 8,
        (
            "The heart is normal. The lungs are clear. Small effusion, larger than on the prior "
            "study."
        ): 6,
        "Stable scarring.": 6,
        "The heart is normal. The wires are intact. Sequestration.": 2,
    }
)
THYROID = Writer(
    {
        "甲状腺大小正常，回声均匀，未见结节。颈部未见肿大淋巴结。": 30,
        (
            ""
            "甲状腺大小正常，左叶可见结节，大小约1cm，边界清晰，余腺体回声均匀。颈部未见肿大淋巴结。"
        ): 12,
        "甲状腺大小正常，右叶可见结节，大小约2cm，内见钙化，边界清晰。颈部未见肿大淋巴结。": 8,
        "甲状腺增大，回声均匀，未见结节。颈部未见肿大淋巴结。": 8,
    }
)


def test_a_normal_section_is_the_archives_own_normal_wording():
    assert CHEST.text() == "The heart is normal. The lungs are clear. No effusion."


def test_a_finding_comes_with_its_side_a_blank_and_its_source():
    sentence = CHEST.write("nodule", "nodule, right").sentences[1]
    assert sentence.text == "A [measurement] nodule in the right lung."
    assert sentence.findings == ("nodule", "nodule, right")
    assert sentence.sources[0] in {f"s{n}" for n in range(38, 44)}


def test_a_side_without_evidence_is_a_blank():
    assert "nodule in the [side] lung" in CHEST.text("nodule")


def test_findings_that_no_report_had_together_are_joined_without_contradiction():
    text = CHEST.text("nodule", "nodule, left", "heart enlarged", "effusion")
    assert all(
        part in text for part in ("heart is enlarged", "nodule in the left lung", "effusion")
    )
    assert not any(part in text for part in ("normal", "clear", "No effusion", "prior", "Small"))


def test_normal_wording_about_several_organs_gives_way_to_a_finding_in_any():
    writer = Writer(
        {
            "The heart and mediastinum are normal. The lungs are clear.": 8,
            "Cardiomegaly.": 5,
            "Normal.": 90,
        }
    )
    text = writer.text("cardiomegaly").lower()
    assert "cardiomegaly" in text and "normal" not in text


def test_an_age_or_an_unusual_place_is_not_borrowed():
    writer = Writer({"Normal.": 20, "Old fracture of the clavicle.": 3, "Old rib fracture.": 6})
    assert writer.text("rib fracture") == "[grade] rib fracture."


def test_a_finding_that_was_only_ever_compared_is_written_by_name():
    assert "Scarring." in CHEST.text("scarring")
    assert "table" not in CHEST.text("scarring")


def test_an_unnamed_finding_gets_a_blank_and_no_other_patients_words_or_normal_wording():
    assert CHEST.text("other finding") == "[describe: other finding]"


def test_a_feature_without_evidence_is_cut_out_of_its_sentence():
    text = THYROID.text("甲状腺结节", "甲状腺结节, 右")
    assert "右叶可见结节，大小约[measurement]，边界清晰" in text
    assert not any(part in text for part in ("钙化", "左", "未见结节"))


@pytest.mark.parametrize("writer", [CHEST, THYROID], ids=["en", "zh"])
@given(data=st.data())
def test_the_text_states_every_finding_and_nothing_else(writer, data):
    parents = writer.taxonomy.parents("")
    stated = data.draw(st.sets(st.sampled_from(writer.labels)))
    for label in writer.labels:
        if label in parents and parents[label] not in stated:
            stated.discard(label)
    verified = writer.write(*stated)
    said = {name for sentence in verified.sentences for name in sentence.findings}
    assert not verified.doubts
    assert stated & {finding.name for finding in writer.taxonomy.findings} <= said <= stated


def test_the_verifier_removes_what_is_unsupported_and_marks_what_is_missing():
    written = [
        Sentence(text)
        for text in ("The heart is enlarged.", "No effusion.", "Seen by [name].", "A right nodule.")
    ]
    verified = CHEST.verifier.verify(written, CHEST.evidence("nodule", "nodule, left"))
    assert [sentence.text for sentence in verified.sentences] == [
        "No effusion.",
        "[describe: nodule]",
    ]
    assert len(verified.doubts) == 2
