"""Reports as HL7 v2 messages."""

import base64
import contextlib

import hl7
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import dicom, reports_in, sample, save_dicom, write_files

from foreread.archive.read import read_archive
from foreread.errors import ArchiveError

ESCAPE = hl7.parse("MSH|^~\\&|").escape


def segment(name, fields):
    return "|".join([name, *(fields.get(n, "") for n in range(1, max(fields) + 1))])


def obx(text, type_="TX", code="RAD^Report", status=""):
    return segment("OBX", {1: "1", 2: type_, 3: code, 5: text, 11: status})


def embedded(data, subtype="PDF"):
    return obx(f"RIS^AP^{subtype}^Base64^{base64.b64encode(data).decode()}", "ED")


def message(*texts, status="F", hour=9, charset="", order=None, patient="P1||Doe^Jane", kind="ORU"):
    header = {1: "^~\\&", 2: "RIS", 6: f"20260301{hour:02}00", 8: f"{kind}^R01", 17: charset}
    lines = [
        segment("MSH", header),
        f"PID|1||{patient}",
        segment("OBR", {1: "1", 3: "A1^RIS", 25: status} | (order or {})),
        *(text if text[:4] in ("OBX|", "OBR|", "NTE|") else obx(text) for text in texts),
    ]
    return "\r".join(lines) + "\r"


def read(folder, data, images=False):
    return read_archive(write_files(folder, {"reports/feed.dat": data}), images=images)


@pytest.mark.parametrize("ending", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize(
    "frame", ["{}{}", "\x0b{}\x1c\r\x0b{}\x1c\r", "FHS|^~\\&\rBHS|^~\\&\r{}\r{}BTS|2\rFTS|1\r"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_messages_however_it_is_framed(tmp_path, ending, frame, encoding):
    first = message("FINDINGS:~Café sign.", "", obx("5 µm.", "FT"), obx("12", "NM"))
    second = message(obx("Clear.", "ST"), order={3: "A2"}, patient="9^^^^SS~P2^^^H^MR")
    archive = read(tmp_path, frame.format(first, second).replace("\r", ending).encode(encoding))
    assert [(s.id, s.patient_id, s.report) for s in archive.studies] == [
        ("A1", "P1", "FINDINGS:\nCafé sign.\n\n5 µm."),
        ("A2", "P2", "Clear."),
    ]
    assert (archive.problems, archive.skipped, archive.not_reports) == ((), 0, {})


def test_each_message_has_its_own_character_set(tmp_path):
    # In GBK, the second bytes of these are "|", "\" and "^".
    texts = {"GB 18030-2000": "結節 亅乗乛", "8859/2": "Łódź", "UNICODE UTF-8": "结节"}
    data = b"".join(
        message(text, charset=charset, order={3: f"A{n}"}).encode(encoding)
        for n, ((charset, text), encoding) in enumerate(
            zip(texts.items(), ["gbk", "iso8859-2", "utf-8"], strict=True)
        )
    )
    archive = read(tmp_path, data + message("µ", charset="UNICODE UTF-8").encode("cp1252"))
    assert list(reports_in(archive).values()) == list(texts.values())
    assert "message 4: it is not in the character set" in str(archive.problems[0])


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        (r"a\F\b\S\c\T\d\R\e\E\f", "a|b^c&d~e\\f"),
        (r"\H\Liver\N\: 5\.br\a\.sp 2\b\X0D0A\c\X0D\\X0A\d\.in+4\e", "Liver: 5\na\nb\nc\nde"),
        (r"\XE7BB\\X93\节", "结节"),
        (r"PA & lateral, 5 cm^2, left\right", r"PA & lateral, 5 cm^2, left\right"),
        ("Not\nescaped.", "Not\nescaped."),
    ],
)
def test_escapes(tmp_path, sent, text):
    assert reports_in(read(tmp_path, message(sent, charset="UNICODE UTF-8"))) == {"A1": text}


@given(st.lists(st.text("a1 |^~\\&.XH", max_size=12).map("r{}.".format), min_size=1))
def test_whatever_another_library_escapes_comes_back(tmp_path_factory, lines):
    archive = read(tmp_path_factory.mktemp("h"), message(*map(ESCAPE, lines)))
    assert reports_in(archive) == {"A1": "\n".join(lines)}


def test_other_delimiters(tmp_path):
    sent = message("a~b\\F\\c").translate(str.maketrans("|^~\\&", "#$*!@"))
    assert reports_in(read(tmp_path, sent)) == {"A1": "a\nb#c"}


def test_the_parts_of_a_report_get_their_headings(tmp_path):
    sent = message(obx("Cyst.", code="76700&GDT^US ABDOMEN"), obx("Benign.", code="76700&IMP"))
    assert reports_in(read(tmp_path, sent)) == {"A1": "Findings:\nCyst.\nImpression:\nBenign."}


def in_pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


@pytest.mark.parametrize(
    "observations",
    [
        [embedded(sample("zh.pdf")), embedded(b"\xff\xd8", "JPEG")],
        [embedded(sample("zh.rtf"), "RTF")],
        [embedded(piece) for piece in in_pieces(sample("zh.pdf"), 4000)],
        ["诊断意见：甲状腺结节。", embedded(sample("zh.pdf"))],
        [ESCAPE(piece, {"\n": "X0A"}) for piece in in_pieces(sample("zh.rtf").decode(), 90)],
    ],
    ids=["PDF", "RTF", "PDF in pieces", "text and its PDF", "RTF as text"],
)
def test_embedded_documents(tmp_path, observations):
    archive = read(tmp_path, message(*observations))
    assert reports_in(archive) == {
        "A1": "检查所见：\n甲状腺左叶可见结节，大小约3~5mm。\n诊断意见：甲状腺结节。"
    }
    assert not archive.problems


@pytest.mark.parametrize(
    ("versions", "report", "left_out"),
    [
        ([("P", "Early."), ("F", "Final."), ("P", "Late.")], "Final.", 2),
        ([("F", "Final."), ("X", "Cancelled."), ("D", "Deleted.")], "Final.", 2),
        ([("F", "Left."), ("C", "Right."), ("F", "Left.")], "Right.", 2),
        ([("F", "Left."), ("C", "Right."), ("C", "Both.")], "Both.", 2),
        ([("P", "Early."), ("P", "Late.")], "Late.", 1),
        ([("A", "Partial."), ("F", "Final.")], "Final.", 1),
        ([("F", "Final."), ("A", "More."), ("A", "More.")], "Final.\nAddendum: More.", 0),
        ([("F", "Final."), ("F", "*** ADDENDUM ***~More.")], "Final.\nAddendum: More.", 0),
        ([("F", "Final."), ("C", "ADDENDUM: More.~Final.")], "Final.\nAddendum: More.", 0),
        ([("F", "Final."), ("F", obx("More.", code="&ADT"))], "Final.\nAddendum: More.", 0),
        ([("F", "Final."), ("P", "Addendum: Unsigned.")], "Final.", 1),
        ([("F", "Final."), ("", obx("Wrong.", status="W"))], "Final.", 1),
        ([("", obx("Final.", status="F")), ("", obx("Late.", status="P"))], "Final.", 1),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_which_version_counts_in_any_order_of_arrival(tmp_path, versions, report, left_out, step):
    sent = [message(text, status=status, hour=n) for n, (status, text) in enumerate(versions)]
    archive = read(tmp_path, "".join(sent[::step]))
    assert reports_in(archive) == {"A1": report}
    assert (archive.not_reports.total(), archive.problems) == (left_out, ())


def test_what_is_no_report_is_counted_or_named(tmp_path):
    sent = [
        message("Clear.", segment("OBR", {1: "2", 3: "A2", 25: "F"}), "NTE|1||Cyst."),
        message("Admitted.", kind="ADT"),
        message(obx("12", "NM"), order={3: "A3"}),
        message("Not done.", status="X", order={3: "A4"}),
        message("Whose?", order={3: ""}),
        message(embedded(b"%PDF-1.4"), order={3: "A5"}),
    ]
    archive = read(tmp_path, "".join(sent))
    assert reports_in(archive) == {"A1": "Clear.", "A2": "Cyst."}
    assert archive.not_reports == {
        "HL7 message without a report": 3,
        "cancelled or deleted report": 1,
    }
    assert sorted(problem.where[-1] for problem in archive.problems) == ["5", "6"]


def test_two_patients_under_one_number_are_both_left_out(tmp_path):
    sent = message("A.") + message("B.", patient="P2", hour=10) + message("C.", order={3: "A2"})
    archive = read(tmp_path, sent)
    assert reports_in(archive) == {"A2": "C."}
    assert "duplicate" in archive.problems[0].what


@pytest.mark.parametrize("field", [2, 3, 18])
def test_the_accession_is_the_number_that_the_images_have(tmp_path, field):
    save_dicom(tmp_path / "pacs" / "IM1", dicom(AccessionNumber=f"N{field}"))
    sent = message("Clear.", order={n: f"N{n}" for n in (2, 3, 18)})
    archive = read(tmp_path, sent, images=True)
    assert (reports_in(archive), archive.problems) == ({f"N{field}": "Clear."}, ())


def test_a_room_in_the_field_of_the_accession_number_is_not_taken_for_it(tmp_path):
    sent = [message("Clear.", patient=f"P{n}", order={3: f"A{n}", 18: "CT1"}) for n in "12"]
    assert list(reports_in(read(tmp_path, "".join(sent)))) == ["A1", "A2"]


def test_names_of_the_patient_and_the_staff(tmp_path):
    staff = {16: "77^Okafor^Ngozi^^^DR", 32: "88&Lind&Per", 33: "Roe^Ann", 34: "9&张&伟"}
    [study] = read(tmp_path, message("Clear.", order=staff, patient="||Doe^Jane^Q")).studies
    assert set(study.names) == {"Jane Q Doe", "Ngozi Okafor", "Per Lind", "Ann Roe", "张伟"}
    assert study.patient_id.startswith("name-")


@given(st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from(b"|^~\\&\r\n\0\xffM")), max_size=9))
def test_a_damaged_message_gives_a_report_or_a_cause(tmp_path_factory, changes):
    data = bytearray((message(r"A\X41\b.", embedded(b"{\\rtf1 A}", "RTF")) * 2).encode())
    for place, value in changes:
        data[int(place * len(data))] = value
    with contextlib.suppress(ArchiveError):
        archive = read(tmp_path_factory.mktemp("h"), bytes(data))
        assert all(study.id and study.report for study in archive.studies)
