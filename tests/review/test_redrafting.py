"""Drafts follow the sensitivity and the model that a service is given."""

import pytest
from service import Service, scanned

import foreread


@pytest.fixture(scope="module")
def timid_model(model_folder, tmp_path_factory):
    """The same model, except that it calls nothing abnormal unless a sensitivity makes it."""
    model, folder = foreread.load(model_folder), tmp_path_factory.mktemp("timid") / "model"
    for section in model.writing.sections.values():
        section.decision.thresholds[0] = 2
    model.save(folder)
    return folder


def head(study):
    return study["sections"][0]


def is_dilated(study):
    stated = "ventriculomegaly" in study["findings"]
    assert stated == ("are dilated" in head(study)["text"])
    return stated


def set_sensitivity(service, study, sensitivity):
    return service.api.put(f"/studies/{study['id']}/sensitivity", json={"sensitivity": sensitivity})


def test_a_studys_sensitivity_rewrites_it_alone_and_keeps_what_was_typed(timid_model, tmp_path):
    with Service(timid_model, tmp_path) as service:
        study = service.set_up().add(scanned(tmp_path, head=True))
        assert not is_dilated(study)
        service.edit(study, head(study), f"{head(study)['text']} Limited view.").raise_for_status()
        study = set_sensitivity(service, study, 1.0).json()
        assert is_dilated(study) and study["sensitivity"] == 1
        assert "Limited view." in head(study)["text"] and head(study)["unconfirmed"]
        assert not is_dilated(service.add(scanned(tmp_path, head=True)))
        assert [set_sensitivity(service, study, s).status_code for s in (0, 95)] == [422, 422]
        study = set_sensitivity(service, study, None).json()
        assert not is_dilated(study) and "Limited view." in head(study)["text"]
        service.sign(service.complete(study)).raise_for_status()
        assert set_sensitivity(service, study, 1.0).status_code == 409


def test_a_services_sensitivity_holds_for_a_study_without_its_own(timid_model, tmp_path):
    with Service(timid_model, tmp_path, "--sensitivity", 1) as service:
        study = service.set_up().add(scanned(tmp_path, head=True))
        assert is_dilated(study) and study["sensitivity"] is None
        assert not is_dilated(service.add(scanned(tmp_path, head=False)))
        assert is_dilated(set_sensitivity(service, study, None).json())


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
