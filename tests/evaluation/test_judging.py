import json

import numpy as np
import openpyxl
import pytest
from making import altered, command, read_rows, write_rows
from servers import data_of, shape_of

import foreread
from foreread.evaluation.audit import read_audit
from foreread.evaluation.intervals import bootstrap
from foreread.evaluation.radfact import radfact
from foreread.runtime.progress import silent


def literal(request):
    data = data_of(request)
    if shape_of(request) == "_Phrases":
        return "no" if "garbled" in data["report"] else {"phrases": data["report"].split()}
    entailed = data["hypothesis"] in data["reference"]
    return {"evidence": [], "status": "entailment" if entailed else "not_entailment"}


def test_radfact_is_the_harmonic_mean_of_two_corpus_means(scripted):
    drafts, references = ["a b", "a", "", "garbled"], ["a c d e", "a", "a", "a"]
    metrics = radfact(foreread.Llm(scripted(literal).url), drafts, references, silent)
    precision, recall = (1 / 2 + 1) / 2, (1 / 4 + 1 + 0) / 3
    assert [score.value for score in bootstrap(metrics, np.arange(4)).values()] == pytest.approx(
        [precision, recall, 2 * precision * recall / (precision + recall), 3 / 4]
    )


def test_the_judge_sees_no_identifier(scripted, model, phantom, tmp_path):
    def plant(row):
        return row | {"report": row["report"].replace("Heart: ", "Heart: Quazor Vexplo, ZX70123. ")}

    server = scripted(literal)
    scores = foreread.evaluate(
        model, altered(phantom, tmp_path, plant), judge=foreread.Llm(server.url)
    )
    assert scores.model["radfact_f1"].value > scores.constant["radfact_f1"].value
    assert not any(secret in str(server.requests) for secret in ("Quazor", "70123"))


@pytest.fixture
def sheets(phantom, tmp_path):
    assert command("label", phantom, "-o", tmp_path, "--audit").returncode == 0
    return tmp_path


def rate(path, **columns):
    rows = read_rows(path)
    for start, ratings in columns.items():
        [header] = [name for name in rows[0] if name.startswith(start)]
        for row, rating in zip(rows, ratings, strict=False):
            row[header] = rating
    write_rows(path, rows)
    return rows


def test_rated_sheets_give_the_papers_figures_however_they_were_typed_and_saved(sheets, phantom):
    with pytest.raises(foreread.ForereadError, match="No row has a rating"):
        read_audit(sheets)
    rows = rate(
        sheets / "audit-reports.csv", coverage=["Full", " fully", "P", "none"], correct="yyyN"
    )
    labels = rate(sheets / "audit-labels.csv", validity=["valid", "Generic"], same=["2", "#1"])
    assert len(rows) == 50
    figures = json.loads(command("audit", sheets).stdout)
    assert (
        figures["coverage_full"],
        figures["coverage_partial"],
        figures["labelling_accuracy"],
    ) == (0.5, 0.25, 0.75)
    assert (figures["validity_generic"], figures["redundancy"]) == (0.5, round(1 / len(labels), 4))
    book = openpyxl.Workbook()
    for row in [
        [name.replace("(", "（") for name in labels[0]],
        [1, "a", "invalid", 2],
        [2, "b", "invalid", None],
    ]:
        book.active.append(row)
    book.save(sheets / "audit-labels.XLSX")
    assert (read_audit(sheets)["validity_invalid"], read_audit(sheets)["redundancy"]) == (1, 0.5)
    assert "may hold ratings" in command("label", phantom, "-o", sheets, "--audit").stderr
    rate(sheets / "audit-reports.csv", correct=["maybe"])
    with pytest.raises(foreread.ForereadError, match="row 2: 'maybe'"):
        read_audit(sheets)
