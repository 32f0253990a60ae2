"""The page, in Chromium."""

import base64
import subprocess

import pydicom
import pytest
from playwright.sync_api import expect, sync_playwright
from servers import program
from service import PASSWORD, Service, filled, scanned

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """It must raise no error, and ask no other host for anything."""
    faults = []
    with browser.new_context(viewport={"width": 1440, "height": 860}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        yield opened
    assert not faults


def log_in(page, service, study):
    page.goto(f"{service.url}/#/study/{study['id']}")
    page.get_by_label("Name").fill("signer")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Head")).to_be_visible()


def test_from_the_first_run_link_to_a_downloaded_report(page, model_folder, tmp_path):
    with Service(model_folder, tmp_path) as service:
        page.goto(service.first_run)
        for label, value in {
            "log in with": "a",
            "Full name": "Test signer",
            "Organisation": "Test clinic",
            "Password": PASSWORD,
        }.items():
            page.get_by_label(label).fill(value)
        page.get_by_role("button", name="Make account").click()
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Upload a folder").click()
        choosing.value.set_files(scanned(tmp_path, head=True, heart=False)[0].parent)
        expect(page.locator(".worklist .badge")).to_have_text("abnormal")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        head, heart, sign = (
            page.get_by_role(role, name=name, exact=True)
            for role, name in [("textbox", "Head"), ("textbox", "Heart"), ("button", "Sign")]
        )
        expect(sign).to_be_disabled()

        page.keyboard.press("F2")
        expect(page.locator(".evidence p.chance").first).to_contain_text("ventriculomegaly")
        expect(page.get_by_alt_text("Heat map")).to_be_visible()
        expect(page.locator("figcaption p").first).to_contain_text("dilated")
        page.get_by_role("button", name="Lateral ventricle width").click()
        assert "14.2 mm" in head.input_value() and "[measurement]" not in head.input_value()
        head.fill(filled(head.input_value()))

        heart.click()
        page.keyboard.press("Control+End")
        page.keyboard.type(" 心率正常。")
        page.get_by_role("switch", name="pericardial effusion").click()
        expect(page.locator(".section", has=heart).locator(".doubt").last).to_contain_text(
            "typed has been kept"
        )
        assert "pericardial effusion" in heart.input_value() and "心率正常。" in heart.input_value()
        heart.fill(heart.input_value().replace("[measurement]", "3 mm"))
        expect(page.get_by_role("status")).to_have_text("Saved")
        page.reload()
        expect(sign).to_be_disabled()
        while (left := page.get_by_role("button", name="to deal with")).count():
            before = left.inner_text()
            page.keyboard.press("F2")
            page.keyboard.press("Control+Enter")
            expect(page.locator(".foot")).not_to_contain_text(before)
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("dialog")).to_contain_text("Limbs: Not assessed.")
        page.keyboard.press("Enter")
        expect(page.locator(".signature")).to_contain_text("Signed by Test signer")

        page.get_by_text("Download").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="PDF").click()
        text = subprocess.check_output(
            [program("pdftotext"), download.value.path(), "-"], text=True
        )
        assert (
            all(part in text for part in ("14.2 mm", "心率正常", "Signed by"))
            and "Unsigned" not in text
        )
        page.get_by_role("link", name="Editing").click()
        expect(page.locator("main")).to_contain_text("Signed reports: 1")


def selected(box):
    return box.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)")


def test_f2_visits_every_kind_of_blank_and_a_measurement_takes_only_its_own(
    page, service, tmp_path
):
    study = service.complete(service.add(scanned(tmp_path, head=True)))
    text = "A [side][count] cyst, [measurement], with [smooth/irregular] walls. [describe: brain]"
    log_in(page, service, service.edit(study, study["sections"][0], text).json())
    head, sign = page.get_by_role("textbox", name="Head"), page.get_by_role("button", name="Sign")
    page.keyboard.press("F2")
    page.get_by_role("button", name="Lateral ventricle width").click()
    expect(head).to_have_value(text.replace("[measurement]", "14.2 mm"))
    for blank, value in {
        "[smooth/irregular]": "smooth",
        "[describe: brain]": "Normal brain.",
        "[side]": "left ",
        "[count]": "single",
    }.items():
        expect(sign).to_be_disabled()
        page.keyboard.press("F2")
        assert selected(head) == blank
        page.keyboard.type(value)
    expect(head).to_have_value("A left single cyst, 14.2 mm, with smooth walls. Normal brain.")
    expect(sign).to_be_enabled()


def test_the_sensitivity_choice_shows_the_studys_own(page, service, tmp_path):
    study = service.add(scanned(tmp_path, head=False))
    service.api.put(f"/studies/{study['id']}/sensitivity", json={"sensitivity": 0.975})
    log_in(page, service, study)
    choice = page.get_by_label("Sensitivity")
    expect(choice).to_have_value("Flag 97.5% of abnormal")
    with page.expect_response("**/sensitivity") as answer:
        choice.select_option("Flag 99% of abnormal")
    assert answer.value.json()["sensitivity"] == 0.99


def test_a_colliding_edit_is_shown_and_neither_text_is_lost(page, service, tmp_path):
    study = service.add(scanned(tmp_path, head=False))
    log_in(page, service, study)
    head, other = page.get_by_role("textbox", name="Head"), service.client("colleague", "editor")
    page.context.set_offline(True)
    head.fill("Mine.")
    expect(page.get_by_role("status")).to_contain_text("Not saved")
    service.edit(study, study["sections"][0], "Theirs.", other).raise_for_status()
    page.context.set_offline(False)
    expect(page.locator(".conflict")).to_contain_text("colleague changed this section toTheirs.")
    expect(head).to_have_value("Mine.")
    page.get_by_role("button", name="Keep mine").click()
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert service.read(study["id"])["sections"][0]["text"] == "Mine."


def test_dropped_files_moved_images_and_markup_that_stays_text(page, service, tmp_path):
    markup = "<img><script>alert(1)<script>"
    log_in(page, service, service.add(scanned(tmp_path, head=False)))
    page.get_by_role("link", name="Worklist").click()
    image = pydicom.dcmread(path := scanned(tmp_path, heart=True)[0])
    image.PatientName = image.StudyDescription = markup
    image.save_as(path)
    dropped = page.evaluate_handle(
        """([name, data]) => { const carried = new DataTransfer();
        const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
        carried.items.add(new File([bytes], name)); return carried }""",
        [markup, base64.b64encode(path.read_bytes()).decode()],
    )
    expect(page.get_by_role("heading", name="Worklist")).to_be_visible()
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    page.get_by_role("link", name=markup).click()
    page.get_by_role("textbox", name="Heart").fill(markup)
    page.get_by_label("Organ").select_option("limbs")
    expect(page.locator(".strip h3")).to_have_text("limbs")
    assert markup in page.get_by_role("textbox", name="Heart").input_value()
    page.get_by_role("button", name="History").click()
    expect(page.get_by_role("dialog")).to_contain_text(markup)
    assert page.locator("img:not([alt]), body script").count() == 0
