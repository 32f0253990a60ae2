"""The page on which a clinician corrects a taxonomy, in Chromium."""

import json
import random
import re
from dataclasses import replace

import pytest
from making import labelled
from playwright.sync_api import expect, sync_playwright
from servers import program

from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy


def finding(name, *terms, **fields):
    return Finding(name=name, terms=terms or (name,), **fields)


# "Enlarged" and "nodule" each state two findings, so a careless merge takes one from the other.
TAXONOMY = Taxonomy(
    language="en",
    findings=(
        finding("cardiomegaly", "enlarged", site="heart", qualifiers=("mild",)),
        finding("effusion", site="pleura", qualifiers=("left", "right")),
        finding("lung nodule", "nodule", site="lung", qualifiers=("left",)),
        finding("spiculated", site="lung", feature_of=("lung nodule",)),
        finding("hepatomegaly", "enlarged", site="liver", needs_site=True),
        finding("liver nodule", "nodule", site="liver", needs_site=True),
        finding("granuloma"),
        finding("scarring", "scarring", "fibrosis", site="lung"),
        finding("tortuous aorta", "tortuous", site="aorta", proposed_variant=True),
        finding("csp not seen", site="csp"),
    ),
    anatomy=(("csp",), ("falx",)),
    normal_wording=("peristalsis",),
    measurements=("BPD",),
)
CHEST = {
    "The lungs are clear. Peristalsis is seen.": 9,
    "The heart is mildly enlarged.": 8,
    "Small left pleural effusion.": 5,
    "Right effusion.": 4,
    "The pleura shows an effusion.": 4,
    "Effusion is seen on March 3, 2020.": 3,
    "There is a nodule in the left lung.": 7,
    "There is a spiculated nodule.": 4,
    "The liver is enlarged.": 6,
    "There is a nodule in the liver.": 5,
    "There is a granuloma in the spleen.": 3,
    "There is a granuloma.": 3,
    "There is scarring in the lung.": 4,
    "There is fibrosis.": 3,
    "The aorta is tortuous.": 3,
    "The csp is not seen.": 3,
    "There is osteopenia.": 5,
    "The spleen is enlarged.": 4,
    "There is trace ascites.": 3,
    "There is massive ascites.": 1,
    "There is osteopenia of the spine.": 2,
}
BREAST = {"双侧乳腺未见异常。": 9, "左侧乳腺可见结节。": 7, "右侧乳腺可见囊肿。": 6}
AWKWARD = """</script><img src=x onerror="document.title=1"> <!-- 'a' "b": #c, {d} \\ &amp; 😀"""


@pytest.fixture(scope="module")
def chest():
    return labelled(CHEST, TAXONOMY)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, tmp_path):
    """It must raise no error, break no rule of its policy, and ask for nothing but itself."""
    faults, itself = [], (tmp_path / "taxonomy.html").as_uri()
    with browser.new_context(viewport={"width": 1366, "height": 657}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda message: faults.append(message.text))
        context.on("request", lambda r: r.url == itself or faults.append(r.url))
        yield opened
    assert not faults


@pytest.fixture
def sheet(page, chest, tmp_path):
    return Sheet(page, chest, tmp_path)


class Sheet:
    """What a clinician does on the page."""

    def __init__(self, page, labelling, folder):
        labelling.save(folder)
        page.goto((folder / "taxonomy.html").as_uri())
        self.page, self.note = page, page.get_by_role("status")

    def row(self, name):
        return self.page.get_by_role("article", name=name, exact=True)

    def group(self, name):
        return self.page.get_by_role("group", name=name)

    def press(self, within, label):
        within.get_by_role("button", name=re.compile(f"^{re.escape(label)}")).click()

    def choose(self, label):
        self.page.get_by_role("dialog").get_by_text(label, exact=True).click()

    def rename(self, name, new):
        self.row(name).get_by_role("textbox").fill(new)
        self.page.keyboard.press("Enter")

    def merge(self, name, target):
        self.press(self.row(name), "Merge")
        self.choose(target)

    def drop(self, name, normal=False):
        self.press(self.row(name), "Drop")
        self.choose("This is normal wording" if normal else "It is abnormal, but needs no name")

    def save(self):
        with self.page.expect_download() as download:
            self.page.keyboard.press("Control+s")
        assert download.value.suggested_filename == "taxonomy.yaml"
        expect(self.page.get_by_role("dialog")).to_contain_text("--taxonomy taxonomy.yaml")
        self.page.keyboard.press("Escape")
        self.text = download.value.path().read_text("utf-8")
        return Taxonomy.read(download.value.path())


def relabelled(taxonomy):
    """The labels of each of the chest reports, by its text."""
    labels = labelled(CHEST, taxonomy).labels.values()
    texts = (text for text, count in CHEST.items() for _ in range(count))
    return {text: sections[""] for text, sections in zip(texts, labels, strict=True)}


def named(taxonomy):
    return {f.name: f for f in taxonomy.findings}


def test_the_page_is_private_and_holds_no_sentence_with_a_personal_blank(chest, tmp_path):
    chest.save(tmp_path)
    html = (tmp_path / "taxonomy.html").read_text("utf-8")
    assert (tmp_path / "taxonomy.html").stat().st_mode & 0o077 == 0
    assert "default-src 'none'" in html and "unsafe" not in html
    assert any("[date]" in report.sections[""] for report in chest.reports.values())
    assert "[date]" not in html and "2020" not in html

    archive = json.loads(re.search('json">(.*?)</script>', html)[1])
    shown = {"".join(row["clause"]): row["count"] for row in archive["unknown"]}
    assert shown == {text: n for text, n in chest.not_understood().items() if n >= 3}


def test_it_shows_each_finding_and_saves_the_same_taxonomy_if_nothing_is_changed(sheet, tmp_path):
    effusion = sheet.row("effusion")
    for text in ("16 patients", "left 5, right 4", "The pleura shows an effusion."):
        expect(effusion).to_contain_text(text)
    expect(effusion.locator("mark")).to_have_text([re.compile("effusion")] * 3)
    names = [row.get_attribute("aria-label") for row in sheet.page.get_by_role("article").all()]
    assert names[:4] == ["effusion", "lung nodule", "spiculated", "cardiomegaly"]
    expect(sheet.page.get_by_text("holds patient text")).to_be_in_viewport()
    assert sheet.save() == TAXONOMY
    assert sheet.text.split("\nformat")[0] in (tmp_path / "taxonomy.yaml").read_text("utf-8")


def test_a_chinese_archive_gets_a_chinese_page(page, tmp_path):
    labelling = labelled(BREAST)
    sheet = Sheet(page, labelling, tmp_path)
    expect(page.get_by_text("本页含有患者的报告文字")).to_be_visible()
    assert sheet.save() == labelling.taxonomy
    first, second = named(labelling.taxonomy)
    sheet.press(sheet.row(second), "合并")
    sheet.choose(first)
    sheet.rename(first, "乳腺占位")
    rows = labelled(BREAST, sheet.save()).rows()
    assert sum(label == "乳腺占位" for _, _, label in rows) == 13


def test_a_merge_keeps_each_wording_at_its_site_and_takes_no_other_findings(sheet):
    sheet.merge("liver nodule", "cardiomegaly")
    sheet.merge("lung nodule", "effusion")
    sheet.merge("granuloma", "scarring")
    saved = sheet.save()
    assert named(saved)["spiculated"].feature_of == ("effusion",)
    labels = relabelled(saved)
    assert labels["There is a nodule in the liver."] == {"cardiomegaly"}
    assert labels["There is a nodule in the left lung."] == {"effusion", "effusion, left"}
    assert labels["There is a spiculated nodule."] == {"effusion", "spiculated"}
    assert labels["The liver is enlarged."] == {"hepatomegaly"}
    assert labels["There is a granuloma in the spleen."] == {"scarring"}


def test_a_merge_says_so_if_a_wording_must_spread_to_another_site(page, tmp_path):
    both = {"There is scarring in the spleen.": 3, "The lung is enlarged.": 3}
    wider = CHEST | both | {"There is scarring of the heart.": 3}
    sheet = Sheet(page, labelled(wider, TAXONOMY), tmp_path)
    sheet.merge("granuloma", "scarring")
    assert named(sheet.save())["scarring"].site == "lung"
    sheet.merge("cardiomegaly", "scarring")
    expect(sheet.note).to_contain_text("“enlarged” now counts for it at “lung” too")


def test_dropping_approving_and_removing_can_all_be_undone(sheet):
    sheet.press(sheet.group("only “tortuous aorta”"), "Yes")
    sheet.drop("granuloma", normal=True)
    sheet.drop("lung nodule")
    sheet.press(sheet.row("scarring"), "Remove “fibrosis”")
    sheet.row("scarring").get_by_label("History").check()
    for entry in ("peristalsis", "falx", "BPD"):
        sheet.press(sheet.page, f"Remove “{entry}”")
    saved = sheet.save()
    findings, labels = named(saved), relabelled(saved)
    assert "tortuous aorta" not in saved.abnormal("") and findings["scarring"].history
    assert not findings["tortuous aorta"].proposed_variant and not findings["spiculated"].feature_of
    assert (saved.normal_wording, saved.anatomy) == (("granuloma",), (("csp",),))
    assert not saved.measurements and labels["There is a granuloma."] == set()
    assert labels["There is a nodule in the left lung."] == labels["There is fibrosis."] == {OTHER}

    undo = sheet.page.get_by_role("button", name="Undo")
    for _ in range(8):
        undo.click()
    expect(undo).to_be_disabled()
    assert sheet.save() == TAXONOMY


def test_wording_that_was_not_understood_is_settled_no_wider_than_it_was_asked(sheet):
    sheet.press(sheet.group("spleen is enlarged"), "Is normal")
    sheet.press(sheet.group("trace ascites"), "Is normal")
    sheet.press(sheet.group("osteopenia"), "New finding")
    saved = sheet.save()
    labels = relabelled(saved)
    assert not labels["The spleen is enlarged."] & saved.abnormal("")
    assert saved.normal_wording == ("peristalsis", "trace ascites")
    assert labels["There is trace ascites."] == set()
    assert labels["There is massive ascites."] == {OTHER}
    assert labels["There is osteopenia of the spine."] == {"osteopenia"}

    for _ in range(3):
        sheet.page.keyboard.press("Control+z")
    sheet.press(sheet.group("spleen is enlarged"), "Add to")
    sheet.choose("hepatomegaly")
    expect(sheet.group("spleen is enlarged")).to_contain_text("✓ hepatomegaly")
    assert relabelled(sheet.save())["The spleen is enlarged."] == {"hepatomegaly"}


def test_what_would_not_load_is_refused_in_plain_words(sheet):
    for name, why in {
        " ": "needs a name",
        "[granuloma]": "square brackets",
        "scarring": "already has “scarring”",
        "effusion, left": "already has “effusion, left”",
        OTHER: f"already has “{OTHER}”",
    }.items():
        sheet.rename("granuloma", name)
        expect(sheet.note).to_contain_text(why)
        expect(sheet.row("granuloma").get_by_role("textbox")).to_have_value("granuloma")
    sheet.press(sheet.page, "Remove “csp”")
    expect(sheet.note).to_contain_text("Merge or drop that finding first")
    sheet.press(sheet.row("liver nodule"), "Drop")
    expect(sheet.page.get_by_role("dialog")).to_contain_text("“lung nodule” has the same words")
    sheet.choose("Cancel")
    assert sheet.save() == TAXONOMY


def test_text_stays_text(page, chest, tmp_path):
    findings = (finding(f"{AWKWARD}\x85\u2028", "granuloma"), *TAXONOMY.findings[:6])
    taxonomy = TAXONOMY.model_copy(update={"findings": findings, "normal_wording": (AWKWARD,)})
    report = replace(chest.reports["s0"], sections={"": "A granuloma</script><b>'x'\"y\"</b>."})
    sheet = Sheet(page, replace(chest, taxonomy=taxonomy, reports={"s0": report}), tmp_path)
    expect(page.get_by_role("listitem")).to_have_text(report.sections[""])
    expect(sheet.group("Normal wording")).to_contain_text(AWKWARD)
    assert page.locator("img, b").count() == 0
    assert Taxonomy.read(tmp_path / "taxonomy.yaml") and sheet.save() == taxonomy
    names = {"effusion": AWKWARD, "lung nodule": "No", "cardiomegaly": "1e3", "spiculated": "~"}
    for name, new in names.items():
        sheet.rename(name, new)
    assert set(names.values()) <= set(named(sheet.save()))


def test_the_keyboard_is_enough_and_leaving_unsaved_is_warned_of(sheet):
    page, keys, warnings = sheet.page, sheet.page.keyboard, []

    def press(*names):
        for name in names:
            keys.press(name)

    press("/")
    keys.type("nodule")
    expect(page.get_by_role("article")).to_have_count(2)
    press("ArrowDown", "Space", "Tab")
    expect(page.get_by_text("1 of 10 reviewed")).to_be_visible()
    keys.type("mass or nodule")
    press("Tab", "Enter")
    keys.type("granul")
    press("Enter")
    expect(sheet.note).to_have_text("“mass or nodule” is now part of “granuloma”.")
    assert page.locator("article:focus-within").count() == 1

    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    with page.expect_event("dialog"):
        page.evaluate("location.reload()")
    assert "lung nodule" not in named(sheet.save())
    page.reload()
    assert warnings == ["beforeunload"]


def test_a_click_counts_though_it_also_ends_a_renaming(sheet):
    sheet.row("granuloma").get_by_role("textbox").fill("old granuloma")
    sheet.row("granuloma").get_by_label("Normal variant").click()
    assert named(sheet.save())["old granuloma"].variant


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_give_a_file_that_relabels_the_archive_as_they_said(sheet, seed):
    chance = random.Random(seed)
    # For each step that can be undone: what each finding has become, and which are variants.
    steps = [({name: name for name in named(TAXONOMY)}, set())]
    for step in range(14):
        fates, variants = steps[-1]
        left = sorted(set(fates.values()) - {None})
        name, other = chance.sample(left, 2)
        action = chance.choice(["merge", "merge", "merge", "rename", "drop", "variant", "undo"])
        if len(left) < 4 or (action == "undo" and len(steps) > 1):
            sheet.page.get_by_role("button", name="Undo").click()
            steps.pop()
            continue
        if action == "merge":
            sheet.merge(name, new := other)
        elif action == "drop":
            sheet.drop(name)
            new = None
        elif action == "rename":
            sheet.rename(name, new := f"name {step}: 'yes'")
            variants = {new if variant == name else variant for variant in variants}
        else:
            sheet.row(new := name).get_by_label("Normal variant").click()
            variants = variants ^ {name}
        steps.append(({old: new if now == name else now for old, now in fates.items()}, variants))

    saved, (fates, variants) = sheet.save(), steps[-1]
    left = set(fates.values()) - {None}
    assert set(named(saved)) == left
    assert left - saved.abnormal("") == left & variants
    after = relabelled(saved)
    for text, before in relabelled(TAXONOMY).items():
        became = {fates[label] for label in before if label in fates}
        assert bool(after[text]) == bool(before), text
        if None not in became:
            assert after[text] & left == became, text
        else:
            assert after[text] >= became - {None}, text
