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
    assert labels >= {finding["name"] for finding in stored["findings"] if not finding["variant"]}


def test_a_model_gives_the_same_evidence_and_can_be_saved_again(release, tmp_path):
    def chances(section):
        return {f["name"]: f["probability"] for f in (*section["findings"], *section["unstated"])}

    foreread.load(release / "model").save(tmp_path / "model")
    stored = list(map(json.loads, (release / "drafts.jsonl").read_text("utf-8").splitlines()))
    for model in map(foreread.load, (release / "model", tmp_path / "model")):
        for then in stored:
            now = json.loads(model.draft(release / "studies" / then["study_id"]).to_json())
            assert now["text"] == then["text"]
            for section, was in zip(now["sections"], then["sections"], strict=True):
                assert (section["name"], section["images"]) == (was["name"], was["images"])
                assert chances(section) == pytest.approx(chances(was), abs=0.02)
                for near in was["neighbours"]:
                    assert model.thumbnail(near["case"], was["name"]).startswith(b"\xff\xd8")
                    assert model.case_text(near["case"], was["name"])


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
