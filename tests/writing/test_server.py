"""Whatever a language model writes, only what the evidence allows reaches the draft."""

import pytest
from servers import completion

import foreread
from foreread.archive.phantom.archive import SHOWCASE

HEART = "\nHeart: Normal four-chamber view."
DILATED = "The lateral ventricles are dilated"


@pytest.fixture
def written(model, phantom, scripted):
    def write(answer):
        write.server = scripted(lambda _: answer)
        served = foreread.Model(model.contents, "server", foreread.Llm(write.server.url))
        return served.draft(phantom / "images" / SHOWCASE)

    return write


def test_a_sound_answer_is_the_draft(written, model, phantom):
    composed = model.draft(phantom / "images" / SHOWCASE).sections[0]
    [finding] = [sentence.text for sentence in composed.sentences if sentence.findings]
    measured = finding.replace("[measurement]", "14 mm")
    draft = written(f"**Head:** {measured} The skull appears intact.{HEART}")
    assert draft.sections[0].text == f"{finding} The skull appears intact."
    assert (draft.sections[0].state, draft.warnings) == ("abnormal", ())
    *pictures, prompt = written.server.requests[0]["messages"][1]["content"]
    assert len(pictures) == sum(len(section.images) for section in draft.sections)
    assert "Findings of Head: ventriculomegaly" in prompt["text"]
    assert "Similar cases:\nHead:" in prompt["text"]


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
def test_a_claim_without_evidence_or_an_identifier_is_removed(written, claim, mark):
    draft = written(f"Head: {DILATED}. {claim}{HEART}")
    assert mark not in draft.to_json()
    assert "dilated" in draft.sections[0].text


def test_a_finding_that_the_writer_leaves_out_is_put_in_and_flagged(written):
    head = written(f"Head: The skull is intact.{HEART}").sections[0]
    assert "dilated" in head.text and head.state == "uncertain"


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
