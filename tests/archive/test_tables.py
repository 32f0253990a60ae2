import contextlib
import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import save_dicom, structured_report

from foreread.archive.read import read_archive
from foreread.errors import ArchiveError

ENGLISH = {
    "00123": "Nodule, 5 µm; “small”.\nNo effusion.",
    "A7": "Normal.",
    "1676830000000001": "Café sign, 37°.",
}
CHINESE = {
    "00123": "甲状腺：左叶可见结节，边界清晰。\n乳腺：未见异常。",
    "A7": "未见异常。",
    "9": "肝脏形态饱满。",
}


def table(reports, header=("study_id", "report"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *reports.items()])
    return text.getvalue()


def read(folder, data, name="reports.csv", columns=None):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_archive(folder, columns, images=False)


def reports(archive):
    return {study.id: study.report for study in archive.studies}


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("ending", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize(
    ("wanted", "encoding"),
    [(ENGLISH, e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")]
    + [(CHINESE, e) for e in ("utf-8", "utf-8-sig", "utf-16", "gb18030")],
)
def test_every_way_of_saving_a_csv_reads_the_same(tmp_path, wanted, encoding, separator, ending):
    text = table(wanted, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL)
    archive = read(tmp_path, text.encode(encoding))
    assert reports(archive) == wanted
    assert not archive.problems


@pytest.mark.parametrize(
    "above", ["Radiology export, March\n\n", "sep=,\n", ",,\n,,\n", '"Reports; all"\n']
)
def test_titles_and_empty_rows_are_passed_over(tmp_path, above):
    assert reports(read(tmp_path, above + table(ENGLISH) + "\n,\n\n")) == ENGLISH


@pytest.mark.parametrize(
    "header",
    [
        ("Study ID", "Report"),
        ("Accession", "Report Text"),
        (" ACCESSION_NUMBER ", "Findings"),
        ("检查号", "检查所见"),
    ],
)
def test_ordinary_headers(tmp_path, header):
    assert reports(read(tmp_path, table(ENGLISH, header), "March export.csv")) == ENGLISH


def test_unusual_headers_are_named_by_an_option_that_the_error_points_to(tmp_path):
    text = table(ENGLISH, ("Key", "Narrative"), delimiter=";")
    with pytest.raises(ArchiveError, match=r"\['Key', 'Narrative'\].*--column study_id=HEADER"):
        read(tmp_path, text)
    with pytest.raises(ArchiveError, match="no 'report' column"):
        read(tmp_path, text, columns={"study_id": "Key"})
    assert (
        reports(read(tmp_path, text, columns={"study_id": "key", "report": "Narrative"})) == ENGLISH
    )


def test_a_named_column_that_is_missing_is_never_replaced_by_a_guess(tmp_path):
    with pytest.raises(ArchiveError, match="Cohort"):
        read(tmp_path, table(ENGLISH), columns={"split": "Cohort"})


def test_findings_and_impression_columns_become_sections(tmp_path):
    archive = read(tmp_path, "Accession,Findings,Impression\n1,A nodule.,Nodule.\n2,,Normal.\n")
    assert reports(archive) == {
        "1": "Findings:\nA nodule.\nImpression:\nNodule.",
        "2": "Impression:\nNormal.",
    }


def test_spreadsheet_with_a_cover_sheet_a_title_and_numeric_ids(tmp_path):
    data = workbook(
        [["About"]],
        [
            ["Export"],
            [],
            ["Study ID", "Report"],
            [123, "A."],
            ["007", "B."],
            [],
            [123456789012345, "C."],
        ],
    )
    assert reports(read(tmp_path, data, "reports.xlsx")) == {
        "123": "A.",
        "007": "B.",
        "123456789012345": "C.",
    }


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("reports.csv", "study_id,report\n1,A.\n1.67683E+15,B.\n"),
        ("reports.csv", "study_id;report\n1;A.\n1,67683E+15;B.\n"),
        ("reports.xlsx", workbook([["study_id", "report"], [1, "A."], [1676830000000001, "B."]])),
    ],
    ids=["point", "comma", "xlsx"],
)
def test_ids_that_a_spreadsheet_rounded_are_reported_with_their_row(tmp_path, name, data):
    archive = read(tmp_path, data, name)
    assert reports(archive) == {"1": "A."}
    assert archive.problems[0].where == f"{name}, row 3"
    assert "67683E+15" in archive.problems[0].what


def test_json_lines_keep_numeric_ids_as_written(tmp_path):
    text = (
        '{"study_id": 16768300000000012345, "report": "A."}\n\n{"study_id": "007", "report": "B."}'
    )
    assert reports(read(tmp_path, text, "reports.jsonl")) == {
        "16768300000000012345": "A.",
        "007": "B.",
    }


def test_a_folder_of_text_files_in_mixed_encodings(tmp_path):
    (tmp_path / "reports").mkdir()
    for (study, text), encoding in zip(
        CHINESE.items(), ["utf-16", "gb18030", "utf-8-sig"], strict=True
    ):
        (tmp_path / "reports" / f"{study}.txt").write_bytes(
            text.replace("\n", "\r\n").encode(encoding)
        )
    assert reports(read_archive(tmp_path, images=False)) == CHINESE


@pytest.mark.parametrize("charset", ["GB18030", "GBK", "ISO_IR 192"])
def test_structured_reports_in_any_character_set_and_the_verified_one_wins(tmp_path, charset):
    fields = {"AccessionNumber": "A7", "SpecificCharacterSet": charset}
    final = {"Findings": "左叶可见结节。", "Impression": "结节。"}
    save_dicom(tmp_path / "1", structured_report(final, VerificationFlag="VERIFIED", **fields))
    save_dicom(tmp_path / "2", structured_report({"Findings": "未见异常。"}, **fields))
    assert reports(read_archive(tmp_path, images=False)) == {
        "A7": "Findings:\n左叶可见结节。\nImpression:\n结节。"
    }


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,train,Nodule, left lobe", "4 cells under 3 headers"),
        ("2,tset,B.", "split is 'tset'"),
        (",train,B.", "no study id"),
        ("2,train,", "empty report"),
        ("1,train,A.", "duplicate of reports.csv, row 2"),
        ("2,train," + "x" * 50_001, "the limit is 50,000"),
    ],
    ids=range(6),
)
def test_a_bad_row_is_named_and_the_rest_are_kept(tmp_path, row, cause):
    archive = read(tmp_path, f"study_id,split,report\n1,train,A.\n{row}\n")
    assert reports(archive) == {"1": "A."}
    assert [(p.where, cause in p.what) for p in archive.problems] == [("reports.csv, row 3", True)]


def test_splits_are_read_however_they_are_typed(tmp_path):
    archive = read(
        tmp_path, "study_id,split,report\n1,Test.,A.\n2,ｔｅｓｔ,A.\n3, Validation,A.\n4,,A.\n"
    )
    assert [study.split for study in archive.studies] == ["test", "test", "val", "train"]


def test_two_different_reports_for_one_study_are_both_left_out(tmp_path):
    assert reports(read(tmp_path, "study_id,report\n1,A.\n1,B.\n2,C.\n")) == {"2": "C."}


@pytest.mark.parametrize("later", ["3,C.\n", '3,"C, D."\n4,E.\n'])
def test_an_open_quote_does_not_swallow_other_patients_rows(tmp_path, later):
    with pytest.raises(ArchiveError, match=r"row 3.*quot"):
        read(tmp_path, f'study_id,report\n1,A.\n2,"B.\n{later}')


TEXT = st.text(
    st.characters(codec="utf-8", categories=["L", "N", "P", "Zs"], include_characters="\n"),
    max_size=40,
)


@given(
    st.dictionaries(
        st.from_regex(r"[0-9a-d]{1,9}", fullmatch=True), TEXT.map("r{}.".format), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_round_trip(tmp_path_factory, wanted, separator):
    assert reports(read(tmp_path_factory.mktemp("t"), table(wanted, delimiter=separator))) == wanted


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | TEXT,
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["id", "report", "train", "test", "image_path"]), inner)
    ),
    max_leaves=12,
)


@given(
    st.tuples(st.sampled_from(["csv", "xlsx", "jsonl"]), st.binary(max_size=200))
    | st.tuples(st.just("csv"), st.text('a1,;"\n\r\t\0 ').map("id,report\n{}".format))
    | st.tuples(st.just("json"), JSON.map(json.dumps))
)
def test_fuzzed_tables_give_studies_or_a_message(tmp_path_factory, case):
    with contextlib.suppress(ArchiveError):
        archive = read(tmp_path_factory.mktemp("t"), case[1], f"reports.{case[0]}")
        assert all(study.id and study.report for study in archive.studies)
