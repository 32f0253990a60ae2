import pytest

from foreread.draft import CHECK, Draft, DraftSection, Sentence, StatedFinding
from foreread.language.rules.lexicon import lexicon
from foreread.review.report import ReportInReview


def uncertain(sentences, language, findings=()):
    section = DraftSection(
        "",
        "uncertain",
        findings=tuple(StatedFinding(name, 0.6) for name in findings),
        sentences=tuple(map(Sentence, sentences)),
        text=f"{CHECK} {lexicon(language).space.join(sentences)}",
    )
    return Draft("s", "drafted", sections=(section,))


@pytest.mark.parametrize(
    ("language", "sentences", "text"),
    [
        ("en", ["A cyst.", "No scar."], "A cyst. No scar."),
        ("zh", ["腺体均匀。", "未见结节。"], "腺体均匀。未见结节。"),
    ],
)
def test_an_uncertain_section_is_edited_without_its_mark(language, sentences, text):
    report = ReportInReview()
    report.take(uncertain(sentences, language), lexicon(language), "a")
    assert report.sections[0].text == text


def test_a_draft_in_another_language_replaces_one_that_nobody_typed_in():
    report = ReportInReview()
    report.take(uncertain(["A cyst.", "No scar."], "en"), lexicon("en"), "a")
    report.take(uncertain(["腺体均匀。"], "zh"), lexicon("zh"), "a")
    assert (report.sections[0].text, report.sections[0].merged) == ("腺体均匀。", False)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_worklist_names_findings_and_not_their_sides(language):
    report = ReportInReview()
    left, right = lexicon(language).sides[:2]
    stated = ["cyst", f"cyst, {left}", "scar, calcified", f"scar, calcified, {right}"]
    report.take(uncertain(["A cyst."], language, stated), lexicon(language), "a")
    assert report.findings() == ["cyst", "scar, calcified"]
