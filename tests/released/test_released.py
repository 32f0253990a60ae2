"""What users stored with a release opens whole. `make.py` wrote each folder beside this file."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
import yaml
from servers import eventually, free_port
from service import Orthanc, Service

import foreread

RELEASES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def holds(now, then):
    """Whether everything that was stored is still there. New fields may stand beside it."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_a_plan_keeps_every_setting(release):
    stored = yaml.safe_load((release / "plan.yaml").read_text("utf-8"))
    plan = foreread.Plan.read(release / "plan.yaml")
    assert plan.seed == 3 and holds(plan.model_dump(mode="json"), stored)


def test_a_taxonomy_keeps_every_finding_and_labels_an_archive(release, phantom):
    stored = yaml.safe_load((release / "taxonomy.yaml").read_text("utf-8"))
    taxonomy = foreread.Taxonomy.read(release / "taxonomy.yaml")
    assert holds(taxonomy.model_dump(mode="json")["findings"], stored["findings"])
    labels = {label for _, _, label in foreread.label(phantom, taxonomy=taxonomy).rows()}
    assert labels >= {
        finding["name"] for finding in stored["findings"] if not finding.get("variant")
    }


def test_a_model_gives_the_same_evidence_and_findings_and_can_be_saved_again(release, tmp_path):
    def chances(section):
        return {f["name"]: f["probability"] for f in (*section["findings"], *section["unstated"])}

    def stated(section):
        return [finding["name"] for finding in section["findings"]]

    foreread.load(release / "model").save(tmp_path / "model")
    stored = list(map(json.loads, (release / "drafts.jsonl").read_text("utf-8").splitlines()))
    for model in map(foreread.load, (release / "model", tmp_path / "model")):
        for then in stored:
            now = json.loads(model.draft(release / "studies" / then["study_id"]).to_json())
            for section, was in zip(now["sections"], then["sections"], strict=True):
                assert (section["name"], section["images"]) == (was["name"], was["images"])
                # Of more than two views, those that show a finding best may raise its score.
                best_views = len(was["images"]) not in (1, 2)
                assert chances(section).keys() == chances(was).keys()
                for name, chance in chances(section).items():
                    rise = chance - chances(was)[name]
                    assert -0.02 <= rise <= (0.1 if best_views else 0.02)
                assert stated(section) == stated(was)
                assert section["state"] in (was["state"], "uncertain")
                assert {n["case"] for n in section["neighbours"][:1]} <= {
                    n["case"] for n in was["neighbours"]
                }
                for near in was["neighbours"]:
                    assert model.thumbnail(near["case"], was["name"]).startswith(b"\xff\xd8")
                    assert model.case_text(near["case"], was["name"])


def test_a_model_gives_statements_with_slots_and_suggests_what_it_does_not_state(release):
    model = foreread.load(release / "model")
    drafts = list(model.draft_all(sorted((release / "studies").iterdir())))
    sections = [section for draft in drafts for section in draft.sections if section.images]
    for section in sections:
        stated = {finding.name for finding in section.findings}
        assert section.text.endswith(" ".join(s.text for s in section.statements))
        assert {name for s in section.statements for name in s.findings} == stated
        assert all(s.source == "images" and s.probability >= 0.5 for s in section.statements)
        assert all(model.case_text(s.cases[0], section.name) for s in section.statements)
        assert stated.isdisjoint(suggestion.name for suggestion in section.suggestions)
    slots = [slot for section in sections for s in section.statements for slot in s.slots]
    assert any(slot.kind == "measurement" and slot.value is None for slot in slots)
    suggested = {s.name: s.text for section in sections for s in section.suggestions}
    assert "effusion" in suggested["pericardial effusion"]


def test_a_model_takes_notes(release):
    notes = "pericardial effusion 3 mm; no bowing; zorblat"
    draft = foreread.load(release / "model").draft(release / "studies" / "phantom-009", notes=notes)
    _, heart, limbs, *_ = draft.sections
    [effusion] = [statement for statement in heart.statements if statement.findings]
    assert (effusion.findings, effusion.source) == (("pericardial effusion",), "clinician")
    assert "3 mm" in [slot.value for slot in effusion.slots] and "3 mm" in heart.text
    assert "no effusion" not in heart.text.lower() and not limbs.findings
    assert "[zorblat]" in draft.text


def test_a_stored_draft_has_no_statements_until_a_switch_rewrites_it(release, tmp_path):
    half_edited = json.loads((release / "store.json").read_text("utf-8"))["studies"][-1]
    shutil.copytree(release / "store", tmp_path / "store")
    with Service(release / "model", tmp_path) as service:
        service.api = service.client("signer")
        head = service.read(half_edited["id"])["sections"][0]
        assert head["statements"] == half_edited["sections"][0].get("statements", [])
        finding = head["findings"][0]["name"]
        switch = {"section": "Head", "finding": finding, "stated": True}
        study = service.api.put(f"/studies/{half_edited['id']}/findings", json=switch).json()
    head, heart, *_ = study["sections"]
    assert [s["source"] for s in head["statements"] if finding in s["findings"]] == ["clinician"]
    assert head["text"].count("dilated") == head["text"].count("The cavum is half descri") == 1
    assert "pericardial effusion" in study["findings"] and "effusion" in heart["text"]


def test_a_store_keeps_its_reports_drafts_accounts_and_outbox(release, tmp_path):
    stored = json.loads((release / "store.json").read_text("utf-8"))
    _, amended, undelivered, half_edited = stored["studies"]
    assert len(amended["reports"]) == 2 and undelivered["reports"][0]["delivery"] == "waiting"
    shutil.copytree(release / "store", tmp_path / "store")
    with Service(release / "model", tmp_path) as service:
        service.api = httpx.Client(
            base_url=f"{service.url}/api", headers={"authorization": stored["token"]}
        )
        assert holds(service.api.get("/users").json(), stored["users"])
        trail = service.api.get("/audit").json()
        assert holds(trail[-len(stored["audit"]) :], stored["audit"])
        for then in stored["studies"]:
            assert holds(service.read(then["id"]), then)
            for image in then["images"]:
                assert service.api.get(f"/studies/{then['id']}/images/{image['id']}").is_success
        service.api = service.client("signer")
        signed = service.sign(service.complete(service.read(half_edited["id"]))).json()
        assert "The cavum is half descri" in signed["reports"][0]["text"]

    pacs = Orthanc(tmp_path, free_port())
    address = f"dicom://PACS@127.0.0.1:{pacs.dicom_port}"
    with pacs.up(), Service(release / "model", tmp_path, "--send-to", address):
        [sent] = eventually(lambda: pacs.api.get("/instances?expand").json())
    assert sent["MainDicomTags"]["SOPInstanceUID"] == undelivered["reports"][0]["uid"]
