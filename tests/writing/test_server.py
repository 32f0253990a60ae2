"""Whatever a language model writes, only what the evidence allows reaches the draft."""

import json

import pytest
from making import reworded_report
from servers import completion

import foreread
from foreread.archive.phantom.archive import SHOWCASE

HEART = "\nHeart: Normal four-chamber view."
DILATED = "The lateral ventricles are dilated"


@pytest.fixture(scope="module")
def composed(model, phantom):
    return model.draft(phantom / "images" / SHOWCASE)


@pytest.fixture
def written(model, phantom, scripted):
    def write(answer, notes=""):
        write.server = scripted(lambda _: answer)
        served = foreread.Model(model.contents, "server", foreread.Llm(write.server.url))
        return served.draft(phantom / "images" / SHOWCASE, notes=notes)

    return write


def test_a_sound_answer_gives_the_drafts_words(written, composed):
    answer = reworded_report(composed)
    draft = written(answer.replace("Head:", "**Head:**"))
    assert draft.text.startswith(answer) and not composed.text.startswith(answer)
    assert (draft.sections[0].state, draft.warnings) == ("abnormal", ())
    *pictures, prompt = written.server.requests[0]["messages"][1]["content"]
    assert len(pictures) == sum(len(section.images) for section in draft.sections)
    assert "Findings of Head: ventriculomegaly" in prompt["text"]
    assert "Similar cases:\nHead:" in prompt["text"]
    assert f"Statements:\nHead: {composed.sections[0].text}" in prompt["text"]


def test_notes_are_neither_sent_nor_reworded(written, composed):
    draft = written(reworded_report(composed), notes="pericardial effusion 7.3 mm; Zorblat")
    sent = json.dumps(written.server.requests[0]["messages"])
    assert "7.3 mm" not in sent and "zorblat" not in sent.lower()
    assert "7.3 mm" in draft.sections[1].text and "[Zorblat]" in draft.text


@pytest.mark.parametrize(
    ("claim", "mark"),
    [
        ("There is a large tumour.", "tumour"),
        ("No ventriculomegaly for Quazor.", "Quazor"),
        ("Mr Vexplo has a normal skull.", "Vexplo"),
        ("The skull is intact as on 2019-03-14.", "2019"),
        ("The skull is unchanged since the prior study.", "prior"),
        ("The lateral ventricles are not dilated.", "not dilated"),
        ("The lateral ventricles are severely dilated.", "severely"),
        ("\nLimbs: The limbs appear normal.", "appear normal"),
        ("\nImpression: Cleft lip.", "Cleft"),
    ],
)
def test_a_claim_without_evidence_or_an_identifier_is_removed(written, composed, claim, mark):
    draft = written(f"Head: {DILATED}. {claim}{HEART}")
    assert mark not in draft.to_json()
    assert draft.sections[0] == composed.sections[0]


def test_a_writer_never_fills_a_blank(written, composed):
    answer = reworded_report(composed).replace("[measurement]", "14 mm")
    head = written(answer).sections[0]
    assert "14" not in head.text and "[measurement]" in head.text


def test_a_finding_that_the_writer_leaves_out_keeps_the_composers_words(written, composed):
    assert written(f"Head: The skull is intact.{HEART}").sections[0] == composed.sections[0]


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (" \n", "was empty"),
        ("Head: " + "The skull is intact. " * 5, "repeats itself"),
        ((200, completion(f"Head: {DILATED}.{HEART}", "length")), "was cut off"),
        ("I cannot help with that.", "nothing usable"),
    ],
)
def test_an_answer_that_is_no_report_is_never_passed_off_as_one(
    written, model, phantom, answer, why
):
    draft = written(answer)
    assert why in draft.warnings[0]
    assert draft.text == model.draft(phantom / "images" / SHOWCASE).text
