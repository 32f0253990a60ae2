"""Reports as RTF, Word, PDF, HTML and text files."""

import contextlib
import io
import zipfile

import docx
import PIL.Image
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from making import reports_in, sample, save_picture, scan, write_files, write_rows

from foreread.archive.documents.reading import document_text
from foreread.archive.read import read_archive
from foreread.draft import Draft
from foreread.errors import ArchiveError, FileError
from foreread.exchange.document import Document, Passage
from foreread.exchange.formats import render
from foreread.exchange.subject import Subject

TEXTS = {
    "en": "FINDINGS:\nNo pleural effusion.\nNodule\t5 µm × 3 mm\nHeart\tNormal\n"
    "IMPRESSION: “Small” nodule {left}.",
    "zh": "检查所见：\n甲状腺左叶可见结节，大小约3~5mm。\n诊断意见：甲状腺结节。",
}


def read(folder, contents):
    return read_archive(write_files(folder, contents), images=False)


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def scanned():
    return saved(lambda stream: PIL.Image.fromarray(scan()).save(stream, "PDF"))


def rewritten(change):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(sample("en.pdf")))
    change(writer)
    return saved(writer.write)


def swollen():
    def save(stream):
        with (
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as container,
            container.open("word/document.xml", "w") as member,
        ):
            for _ in range(201):
                member.write(bytes(1_000_000))

    return saved(save)


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("suffix", ["rtf", "docx", "pdf", "html"])
def test_each_format_gives_the_text_with_its_lines_and_tables_in_order(tmp_path, language, suffix):
    save_picture(tmp_path / "images" / "A7" / "1.png")
    write_files(tmp_path, {f"reports/A7.{suffix.upper()}": sample(f"{language}.{suffix}")})
    archive = read_archive(tmp_path)
    wanted = TEXTS[language].replace("\t", " ") if suffix == "pdf" else TEXTS[language]
    assert reports_in(archive) == {"A7": wanted}
    assert (archive.problems, archive.skipped) == ((), 0)


@pytest.mark.parametrize("language", TEXTS)
def test_rtf_in_a_cell_and_under_another_suffix(tmp_path, language):
    rtf = sample(f"{language}.rtf")
    rows = [{"id": "1", "report": rtf.decode()}, {"id": "2", "report": rtf.decode()[:-200]}]
    write_rows(tmp_path / "table" / "reports.csv", rows)
    archive = read_archive(tmp_path / "table", images=False)
    assert reports_in(archive) == {"1": TEXTS[language]}
    assert "row 3: its RTF is cut short" in str(archive.problems[0])
    archive = read(tmp_path / "files", {"reports/1.doc": rtf, "reports/2.txt": rtf})
    assert reports_in(archive) == dict.fromkeys("12", TEXTS[language])


@pytest.mark.parametrize(
    ("rtf", "text"),
    [
        (r"{\rtf1\ansi\ansicpg936{\fonttbl{\f0\fcharset134 S;}}\f0\'bd\'e1\'bd\'da}", "结节"),
        (r"{\rtf1 First.} Between. {\rtf1 Second.}", "First.\nBetween.\nSecond."),
        (r"{\rtf1 \u-10174?\u-8265?}", "𠮷"),
    ],
)
def test_rtf_as_other_editors_write_it(rtf, text):
    assert document_text(rtf.encode()) == text


def test_word_gives_content_controls_and_insertions_but_no_deletions():
    document = docx.Document()
    paragraph = document.add_paragraph("A ")
    paragraph.paragraph_format.tab_stops.add_tab_stop(100)
    for xml in (
        "<w:del {}><w:r><w:delText>right</w:delText><w:br/></w:r></w:del>",
        "<w:ins {}><w:r><w:t>left </w:t></w:r></w:ins>",
        "<w:sdt {}><w:sdtContent><w:r><w:t>nodule.</w:t></w:r></w:sdtContent></w:sdt>",
    ):
        paragraph._p.append(parse_xml(xml.format(nsdecls("w"))))
    row = document.add_table(1, 3).rows[0]
    row.cells[0].merge(row.cells[1]).text, row.cells[2].text = "Liver", "Normal"
    document.add_paragraph("End.")
    assert document_text(saved(document.save)) == "A left nodule.\nLiver\tNormal\nEnd."


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("2.doc", lambda: sample("en.doc"), "old Word document"),
        ("2.pdf", scanned, "PDF with no text, such as a scan"),
        ("2.pdf", lambda: sample("en.pdf")[:9000], "damaged PDF"),
        ("2.pdf", lambda: rewritten(lambda pdf: pdf.encrypt("secret")), "encrypted PDF"),
        (
            "2.pdf",
            lambda: rewritten(lambda p: [p.add_blank_page() for _ in range(100)]),
            "101 pages",
        ),
        ("2.docx", lambda: sample("en.docx")[:3000], "not a whole zip"),
        ("2.docx", swollen, "would expand past"),
        ("2.txt", lambda: b"", "empty report"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(tmp_path, name, make, cause, capfd):
    archive = read(tmp_path, {"reports/1.txt": "Normal.", f"reports/{name}": make()})
    assert reports_in(archive) == {"1": "Normal."}
    assert [(p.where, cause in p.what) for p in archive.problems] == [(f"reports/{name}", True)]
    assert not capfd.readouterr().err


def test_an_archive_of_scans_says_that_they_are(tmp_path):
    with pytest.raises(ArchiveError, match=r"1.pdf: it is a PDF with no text.*for 2 more"):
        read(tmp_path, {f"reports/{n}.pdf": scanned() for n in "123"})


def test_unsigned_drafts_are_counted_and_never_read_as_reports(tmp_path):
    draft = Document(
        study_id="1",
        subject=Subject(),
        instances=(),
        passages=(Passage("Head", "Dilated."),),
        language="en",
    )
    contents = {f"reports/1.{form}": render(draft, form) for form in ("pdf", "html")}
    contents |= {"reports/1.txt": str(Draft("1", "drafted")), "reports/1.odt": b"PK"}
    archive = read(tmp_path, contents | {"reports/1.rtf": sample("en.rtf")})
    assert reports_in(archive) == {"1": TEXTS["en"]}
    assert archive.not_reports == {
        "foreread's unsigned draft": 3,
        "file in a format that is not read": 1,
    }
    assert (archive.problems, archive.skipped) == ((), 4)


@pytest.mark.parametrize(
    "names",
    [
        ("reports/A7.txt", "reports/A7_addendum2.txt", "reports/A7_addendum10.rtf"),
        ("reports/A7.txt", "reports/Addendum-A7.txt", "reports/A7 (addendum 2).txt"),
        ("A7/report.txt", "A7/addendum.txt", "A7/report_addendum_2.txt"),
    ],
)
def test_addendum_files_join_their_report_in_order(tmp_path, names):
    texts = ["Clear.", "ADDENDUM:\nA nodule.", "Called."]
    archive = read(tmp_path, dict(zip(names, texts, strict=True)))
    assert reports_in(archive) == {"A7": "Clear.\nAddendum: A nodule.\nAddendum: Called."}


def test_an_addendum_file_joins_a_row_of_the_table(tmp_path):
    contents = {"reports.csv": "id,report\n7,未见异常。\n", "reports/007补充报告.txt": "可见结节。"}
    archive = read(tmp_path, contents | {"reports/7.pdf": sample("zh.pdf")})
    assert reports_in(archive) == {"7": "未见异常。\n补充报告：可见结节。"}
    assert archive.not_reports == {"report that another source displaces": 1}


@given(
    st.sampled_from(["en.rtf", "zh.rtf", "en.docx", "zh.pdf", "en.html"]),
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=8),
)
def test_a_damaged_document_gives_text_or_a_message(name, changes):
    data = bytearray(sample(name))
    for place, value in changes:
        data[int(place * len(data))] = value
    with contextlib.suppress(FileError):
        document_text(bytes(data)).encode()
