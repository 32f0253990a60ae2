"""Drafts follow the sensitivity and the model that a service is given."""

import pytest
from making import blinded
from service import Service, scanned


@pytest.fixture(scope="module")
def timid_model(model_folder, tmp_path_factory):
    """The same model, except that it finds nothing abnormal."""
    return blinded(model_folder, tmp_path_factory.mktemp("timid") / "model", 0)


def head(study):
    return study["sections"][0]


def is_dilated(study):
    stated = "ventriculomegaly" in study["findings"]
    assert stated == ("are dilated" in head(study)["text"])
    return stated


def set_sensitivity(service, study, sensitivity):
    return service.api.put(f"/studies/{study['id']}/sensitivity", json={"sensitivity": sensitivity})


def test_a_studys_sensitivity_makes_it_alone_uncertain_and_changes_no_word(
    once_wrong_model, tmp_path
):
    with Service(once_wrong_model, tmp_path) as service:
        study = service.set_up().add(scanned(tmp_path, head=False))
        assert (head(study)["state"], study["priority"]) == ("normal", "normal")
        typed = f"{head(study)['text']} Limited view."
        service.edit(study, head(study), typed).raise_for_status()
        study = set_sensitivity(service, study, 1.0).json()
        assert (head(study)["state"], study["priority"]) == ("uncertain", "uncertain")
        assert (head(study)["text"], study["findings"], study["sensitivity"]) == (typed, [], 1)
        assert "Head has not been checked." in study["obstacles"]
        assert head(service.add(scanned(tmp_path, head=False)))["state"] == "normal"
        assert [set_sensitivity(service, study, s).status_code for s in (0, 95)] == [422, 422]
        study = set_sensitivity(service, study, None).json()
        assert (head(study)["state"], head(study)["text"]) == ("normal", typed)
        service.sign(service.complete(study)).raise_for_status()
        assert set_sensitivity(service, study, 1.0).status_code == 409


def test_a_services_sensitivity_holds_for_a_study_without_its_own(once_wrong_model, tmp_path):
    with Service(once_wrong_model, tmp_path, "--sensitivity", 1) as service:
        study = service.set_up().add(scanned(tmp_path, head=False))
        assert (head(study)["state"], study["sensitivity"]) == ("uncertain", None)
        assert not is_dilated(study) and is_dilated(service.add(scanned(tmp_path, head=True)))
        assert head(set_sensitivity(service, study, 0.9).json())["state"] == "normal"
        assert head(set_sensitivity(service, study, None).json())["state"] == "uncertain"


def test_an_abnormality_with_no_name_is_urgent_and_asks_to_be_described(model_folder, tmp_path):
    with Service(blinded(model_folder, tmp_path / "model", slice(1, None)), tmp_path) as service:
        study = service.set_up().add(scanned(tmp_path, head=True))
        assert (study["priority"], study["findings"]) == ("abnormal", [])
        assert "Head has a blank: [describe: " in service.sign(study).json()["detail"]
        assert {sentence["origin"] for sentence in head(study)["sentences"]} == {"drafted"}
        switch = {"section": "Head", "finding": "ventriculomegaly", "stated": True}
        study = service.api.put(f"/studies/{study['id']}/findings", json=switch).json()
        assert is_dilated(study)
        assert not any("[describe" in section["text"] for section in study["sections"])


def test_a_new_model_redrafts_around_what_was_typed_and_leaves_signed_studies(
    timid_model, model_folder, model, tmp_path
):
    with Service(timid_model, tmp_path) as service:
        service.set_up()
        signed, typed, untouched = (service.add(scanned(tmp_path, head=True)) for _ in range(3))
        signed = service.sign(service.complete(signed)).raise_for_status().json()
        typed = service.edit(typed, head(typed), f"Poor view. {head(typed)['text']}").json()
        typed = service.complete(typed)
        assert not is_dilated(typed) and not typed["obstacles"]
    with Service(model_folder, tmp_path) as service:
        service.api = service.client("signer")
        redrafted, untouched = service.drafted(typed["id"]), service.drafted(untouched["id"])
        assert redrafted["model"] == untouched["model"] == model.contents.id != typed["model"]
        assert is_dilated(redrafted) and is_dilated(untouched)
        assert head(redrafted)["text"].count("Poor view.") == 1 and head(redrafted)["unconfirmed"]
        assert service.sign(typed).status_code == 409
        assert service.drafted(signed["id"]) == signed
