"""Tables as radiology systems export them: their columns, lines, addenda and versions."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import reports_in, write_files

from foreread.archive.people import name_digest
from foreread.archive.read import read_archive
from foreread.errors import ArchiveError

LONG = "The lungs are clear. There is a small effusion."


def read(folder, *rows, **options):
    """A row is its cells, or one string with commas between them."""
    text = io.StringIO()
    csv.writer(text).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
    write_files(folder, {"reports.csv": text.getvalue()})
    return read_archive(folder, images=False, **options)


@pytest.mark.parametrize(
    ("cells", "header"),
    [
        ({"Description": "XR CHEST 2 VIEWS", "Result": LONG}, "Result"),
        ({"Description": "Chest, frontal and lateral", "Result": "Clear"}, "Result"),
        ({"Description": "US ABDOMEN", "Result": "Normal"}, "Result"),
        ({"Description": "A left nodule.", "Result": "Abnormal"}, "Description"),
        ({"Description": LONG, "Result": "Effusion."}, "Description"),
        ({"Description": "Chest X-ray shows a nodule"}, "Description"),
        ({"Description": "CT HEAD", "Impression": "A bleed."}, "Impression"),
        ({"Description": "CT HEAD", "Wording": "A bleed.", "Clinical history": LONG}, "Wording"),
        ({"Report": "Y", "Text": "A bleed."}, "Text"),
        ({"Report": "", "Text": "A bleed."}, "Text"),
        ({"Report": "Clear.", "Description": LONG, "Remarks": LONG}, "Report"),
        ({"描述": "甲状腺彩超", "检查结果": "左叶可见结节。"}, "检查结果"),
    ],
)
def test_the_report_column_goes_by_header_and_content(tmp_path, cells, header):
    archive = read(tmp_path, ["Accession", "MRN", *cells], ["A1", "77", *cells.values()])
    assert reports_in(archive) == {"A1": cells[header]}
    field = "impression" if header == "Impression" else "report"
    assert archive.columns == {"accession": "Accession", "patient_id": "MRN", field: header}


def test_a_choice_between_unknown_columns_is_the_users(tmp_path):
    rows = ["Accession,Description,First read,Second read", ["A1", "CT HEAD", LONG, "A bleed."]]
    with pytest.raises(ArchiveError, match=r"'First read', 'Second read'.*--column report="):
        read(tmp_path, *rows)
    archive = read(tmp_path, *rows, columns={"report": "Description"})
    assert reports_in(archive) == {"A1": "CT HEAD"}


def test_a_log_with_a_result_column_is_not_the_table_of_reports(tmp_path):
    write_files(tmp_path, {"log.csv": "id,result\n1,OK\n", "reports/1.txt": "Clear."})
    assert reports_in(read_archive(tmp_path, images=False)) == {"1": "Clear."}


@pytest.mark.parametrize(
    ("headers", "cells", "names"),
    [
        ("Patient,MRN", ["Doe, Jane", "77"], {"Doe, Jane"}),
        ("Patient ID,Chart No", ["Jane Doe", "77"], {"Jane Doe"}),
        (
            "Patient,Read by,Tech,Physician ID",
            ["77", "A Lund", "Roe^Ann", "x"],
            {"A Lund", "Ann Roe"},
        ),
        ("First Name,Last Name,MRN,Referring MD", ["Jane", "Doe", "77", "N/A"], {"Jane Doe"}),
        (
            "姓名,病案号,报告医师,审核医生",
            ["石 磊", "77", "高明/李娜", "王伟"],
            {"石磊", "高明", "李娜", "王伟"},
        ),
        ("Name,Subject,Radiologist comments", ["CT CHEST", "77", "Good study"], set()),
    ],
)
def test_an_id_is_preferred_to_a_name_and_names_are_noted(tmp_path, headers, cells, names):
    [study] = read(tmp_path, f"Accession,{headers},Report", ["A1", *cells, "Clear."]).studies
    assert (study.patient_id, set(study.names)) == ("77", names)


@pytest.mark.parametrize("header", ["Patient", "Patient Name", "patient_id", "患者姓名"])
def test_patients_known_only_by_name_are_grouped_under_a_digest(tmp_path, header):
    names = ["Doe, Jane", "JANE DOE", "Doe^Jane", "Roe Ann", "石磊"]
    rows = [[f"A{n}", name, "Clear."] for n, name in enumerate(names)]
    archive = read(tmp_path, f"Accession,{header},Report", *rows)
    ids = [study.patient_id for study in archive.studies]
    assert [ids.index(id_) for id_ in ids] == [0, 0, 0, 3, 4]
    assert ids[0] == name_digest("jane doe") and "doe" not in ids[0].lower() and ids[4].isascii()
    assert archive.columns["patient_id"] == header


def test_anonymised_patients_are_not_all_one(tmp_path):
    archive = read(tmp_path, "id,Patient Name,report", "1,Anonymous,A.", "2,Anonymous,B.")
    assert [(s.patient_id, s.names) for s in archive.studies] == [("1", ()), ("2", ())]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (
            "FINDINGS:~No effusion~Small nodule.~~5 mm cyst.",
            "FINDINGS:\nNo effusion\nSmall nodule.\n\n5 mm cyst.",
        ),
        ("IMPRESSION:~1. Cyst of ~5 mm~2. Stone", "IMPRESSION:\n1. Cyst of ~5 mm\n2. Stone"),
        ("Liver normal~No stone~5 mm cyst", "Liver normal\nNo stone\n5 mm cyst"),
        ("肝脏未见异常~结节约3~5mm。~轻~中度积水", "肝脏未见异常\n结节约3~5mm。\n轻~中度积水"),
        (r"A\X0D\B\X0D\\X0A\C\.br\PA \T\ lateral", "A\nB\nC\nPA & lateral"),
        *(
            (same, same)
            for same in (
                "A ~5 mm nodule, ~ 3 mm (~2 cm) away, measuring~4 mm. EFW:~1500 g.",
                "L4~L5, 3mm~5mm, grade II~III, grade 1~2. Size is ~stable.",
                r"Left\right.",
            )
        ),
    ],
)
def test_hl7_line_breaks_in_a_cell(tmp_path, cell, text):
    assert reports_in(read(tmp_path, "id,report", ["1", cell])) == {"1": text}


@given(
    st.dictionaries(
        st.sampled_from(["A1", "A2", "007"]),
        st.lists(st.sampled_from(["Clear.", "No", "N/A", "-", "", "Clear."]), max_size=12),
        min_size=1,
    ),
    st.randoms(),
)
def test_lines_are_joined_by_number_however_the_rows_are_sorted(tmp_path_factory, middles, random):
    wanted = {study: ["First.", *middle, "Last."] for study, middle in middles.items()}
    rows = [[s, n, line] for s, lines in wanted.items() for n, line in enumerate(lines, 1)]
    random.shuffle(rows)
    archive = read(tmp_path_factory.mktemp("t"), "Accession,Line,Text", *rows)
    assert reports_in(archive) == {study: "\n".join(lines) for study, lines in wanted.items()}
    assert not archive.problems


@pytest.mark.parametrize("header", ["LINE_NO,LINE", "Seq,Report Text", "行号,报告内容"])
def test_lines_under_other_headers_with_the_id_on_the_first_only(tmp_path, header):
    archive = read(tmp_path, f"id,split,{header}", "1,test,1,A.", ",,2,B.", "2,,2.0,D.", "2,,1,C.")
    assert [(s.report, s.split) for s in archive.studies] == [
        ("A.\nB.", "test"),
        ("C.\nD.", "train"),
    ]


def test_lines_stay_together_however_their_id_was_typed(tmp_path):
    archive = read(tmp_path, "id,line,text", "A1,1,No", "Ａ１,2,pleural", "a1,3,effusion.")
    assert reports_in(archive) == {"A1": "No\npleural\neffusion."}


def test_a_column_that_only_counts_the_rows_hides_no_duplicate(tmp_path):
    archive = read(tmp_path, "序号,检查号,报告", "1,A1,甲。", "2,A1,乙。", "3,A2,丙。")
    assert reports_in(archive) == {"A2": "丙。"}
    assert "duplicate" in archive.problems[0].what


@pytest.mark.parametrize(
    ("row", "cause", "kept"),
    [
        ("1,7,1,No", "duplicate of reports.csv, row 2, and is used once", {"1": "No\neffusion."}),
        ("1,7,1,Large", "duplicate of reports.csv, row 2, with other text", {}),
        ("1,7,,Cyst.", "no line number", {}),
        ("1,7,3,Cyst, left.", "5 cells under 4 headers", {}),
        ("1,8,3,Cyst.", "differ in their patient_id", {}),
    ],
)
def test_a_report_is_never_learned_without_one_of_its_lines(tmp_path, row, cause, kept):
    archive = read(tmp_path, "id,MRN,line,text", "1,7,1,No", "1,7,2,effusion.", row, "2,9,1,B.")
    assert reports_in(archive) == kept | {"2": "B."}
    assert [cause in problem.what for problem in archive.problems] == [True]


def test_each_line_may_be_rtf_of_its_own(tmp_path):
    archive = read(tmp_path, "id,line,text", r"1,2,{\rtf1 Second.}", r"1,1,{\rtf1 First.}")
    assert reports_in(archive) == {"1": "First.\nSecond."}


@pytest.mark.parametrize(
    "rows",
    [
        ["id,report,Addendum,Addendum Date", "1,Clear.,A cyst.,2026-03-01"],
        ["id,report,Addendum 1,Addendum 2", "1,Clear.,None,Addendum: A cyst."],
        ["id,report,Addendum", "1,,A cyst.", "1,Clear.,"],
        ["id,report,Is Addendum", "1,A cyst.,Y", "1,Clear.,N"],
        ["id,report,Report Type", "1,A cyst.,Addendum", "1,Clear.,Original"],
        ["id,report,Status", "1,Early.,Preliminary", "1,Clear.,Final", "1,A cyst.,Addendum"],
        ["id,report,Status", "1,Clear.,C", "1,Wrong.,F", "1,A cyst.,A", "1,Void.,Cancelled"],
        ["id,report", "1,ADDENDUM #1: A cyst.", "1,Clear."],
        ["id,report", "1,Clear.", "1,Clear.\nAddendum: A cyst."],
        ["id,line,text,type", "1,1,A cyst.,Addendum", "1,1,Clear.,Report"],
    ],
)
def test_an_addendum_joins_its_report(tmp_path, rows):
    archive = read(tmp_path, *rows)
    assert (reports_in(archive), archive.problems) == ({"1": "Clear.\nAddendum: A cyst."}, ())


@pytest.mark.parametrize("added", ["Not normal", "Normal was a mistake."])
def test_an_addendum_that_quotes_a_short_report_keeps_all_its_words(tmp_path, added):
    archive = read(tmp_path, "id,report,addendum", ["1", "Normal", added])
    assert reports_in(archive) == {"1": f"Normal\nAddendum: {added}"}


def test_an_addendum_alone_is_a_report_only_if_it_brings_the_findings(tmp_path):
    whole = "ADDENDUM: Called.\nFINDINGS: A cyst."
    archive = read(tmp_path, "id,report", ["1", whole], "2,Addendum: Called.")
    assert reports_in(archive) == {"1": whole}
    assert [p.what for p in archive.problems] == ["study 2 has an addendum and no report"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{},fit,A.", "its split is 'fit'"),
        ("{},train,", "empty report"),
        (",train,A.", "no study id"),
    ],
)
@pytest.mark.parametrize("tests", [[], ["9,test,A."]])
def test_when_no_training_row_is_left_the_commonest_cause_is_named(tmp_path, row, cause, tests):
    rows = ["id,split,report", "0,train,A,B", *map(row.format, "123"), *tests]
    with pytest.raises(ArchiveError, match=f"no usable report.*row 3: .*{cause}.*for 2 more"):
        read(tmp_path, *rows)


def test_an_archive_of_test_rows_can_still_be_scored(tmp_path):
    assert reports_in(read(tmp_path, "id,split,report", "1,test,A.", "2,test,")) == {"1": "A."}
    rows = ["id,split,report", "1,test,A.", "2,fit,B."]
    assert reports_in(read(tmp_path, *rows, learning=False)) == {"1": "A."}
