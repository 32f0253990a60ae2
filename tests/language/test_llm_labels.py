from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from servers import data_of, shape_of

from foreread import ForereadError, Llm, Plan
from foreread.language.llm.mining import merge_lists
from foreread.llm.client import estimate_tokens
from foreread.study import Study
from foreread.training.labels import label_studies

WORDS = {
    "nodule": "nodule",
    "nodular opacity": "nodule",
    "effusion": "effusion",
    "cavity": "cavity",
}


def reader(request):
    """Does each task as a careful model would, for the few words above."""
    data, shape = data_of(request), shape_of(request)
    if shape == "_Extracted":
        found = [word for word in WORDS if any(word in text for text in data["reports"])]
        return {"findings": [{"name": word, "quotes": [word]} for word in found]}
    if shape == "Synonyms":
        pair = ["nodule", "nodular opacity"]
        return {"groups": [pair] if set(pair) <= set(data["names"]) else []}
    sides = [side for side in ("left", "right") if side in data["report"]]
    names = {name for word, name in WORDS.items() if word in data["report"]}
    return {
        "findings": [{"name": n, "qualifiers": sides} for n in names],
        "other_abnormality": False,
    }


def label(server, counts, organs=(), held_out=(), **llm):
    reports = [text for text, count in counts.items() for _ in range(count)]
    studies = [Study(f"s{n}", report=text, patient_id=f"p{n}") for n, text in enumerate(reports)]
    return label_studies(studies, organs, Plan(llm=llm), None, held_out, Llm(server.url))


ARCHIVE = {
    "A nodule in the left lung.": 6,
    "A nodular opacity in the right lung.": 3,
    "There is an effusion.": 5,
    "There is a cavity.": 3,
    "The lungs are clear.": 8,
}


def test_batches_are_merged_reports_labelled_and_rare_labels_dropped(scripted):
    labelling = label(scripted(reader), ARCHIVE, batch=1)
    assert labelling.taxonomy.labels("") == ["nodule", "nodule, left", "effusion", "other finding"]
    assert set(labelling.taxonomy.findings[0].terms) == {"nodule", "nodular opacity"}
    assert [labelling.labels[s][""] for s in ("s0", "s6", "s9", "s14", "s20")] == [
        {"nodule", "nodule, left"},
        {"nodule"},
        {"effusion"},
        {"other finding"},
        set(),
    ]


def test_no_identifier_is_sent_not_even_from_the_test_split(scripted):
    server = scripted(reader)
    planted = "Quazor Vexplo has a nodule of 12.5 mm (MRN ZX70123, 2019-03-14)."
    label(server, ARCHIVE | {planted: 1}, held_out=[Study("t", report="Wimyeb has an effusion.")])
    sent = " ".join(request["messages"][1]["content"] for request in server.requests)
    assert "nodule of [measurement]" in sent and "has an effusion" in sent
    assert not any(
        secret in sent for secret in ("Quazor", "Vexplo", "12.5", "70123", "2019", "Wimyeb")
    )


def test_a_model_that_obeys_a_report_still_adds_no_label(scripted):
    def gullible(request):
        answer = reader(request)
        if shape_of(request) == "_Extracted":
            answer["findings"].append({"name": "unicorn", "quotes": ["unicorn horn"]})
        elif "effusion" in data_of(request).get("report", ""):
            answer["findings"].append({"name": "unicorn", "qualifiers": []})
        return answer

    labelling = label(scripted(gullible), ARCHIVE)
    assert "unicorn" not in str((labelling.taxonomy, labelling.labels))
    assert labelling.labels["s9"][""] == {"effusion"}
    assert "so the rules labelled it" in str(labelling.problems[0])


def test_a_batch_that_fails_is_halved_and_a_useless_model_is_an_error(scripted):
    def short_of_breath(request):
        return "{" if len(data_of(request).get("reports", ())) > 2 else reader(request)

    assert "effusion" in label(scripted(short_of_breath), ARCHIVE).taxonomy.labels("")
    with pytest.raises(ForereadError, match="no usable labels for most"):
        label(scripted(lambda _: "no"), ARCHIVE)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sets(st.integers(0, 40), max_size=25), max_size=7), st.booleans())
def test_merging_ends_keeps_to_the_budget_and_loses_no_wording(scripted, numbers, works):
    def pair_up(request):
        names = data_of(request)["names"]
        return {"groups": [names[:2], names[1:3]][: len(names) // 2]} if works else "no"

    server = scripted(pair_up)
    lists = [{f"name {n}": Counter([f"term {n}"]) for n in own} for own in numbers]
    merged = merge_lists(Llm(server.url), lists, 50)
    assert sum(merged.values(), Counter()) == Counter(f"term {n}" for own in numbers for n in own)
    assert all(estimate_tokens(data_of(request)["names"]) <= 50 for request in server.requests)


def test_the_model_moves_a_sentence_that_the_keywords_misplace(scripted):
    def sorter(request):
        if shape_of(request) == "Organs":
            return {
                "organs": [
                    "liver" if "cyst" in s["sentence"] else s["organ"] for s in data_of(request)
                ]
            }
        return (
            {"findings": []} if shape_of(request) == "_Extracted" else {"other_abnormality": False}
        )

    report = "The liver is normal. The spleen is normal. A cyst is seen."
    sections = label(scripted(sorter), {report: 6}, ("liver", "spleen")).reports["s0"].sections
    assert "cyst" in sections["liver"] and sections["spleen"] == "The spleen is normal."
