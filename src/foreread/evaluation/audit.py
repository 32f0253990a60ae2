"""An audit of the mined labels, as in Fact-Flow: sheets for a clinician, and their figures."""

import random
import re
from collections import Counter
from pathlib import Path

from foreread.archive.tables.columns import plain_word
from foreread.archive.tables.rows import TABLE_SUFFIXES, readings
from foreread.errors import FileError, SettingsError
from foreread.model.plan import Plan
from foreread.runtime.outputs import Output, check_outputs, write_outputs
from foreread.runtime.spreadsheet import csv_bytes
from foreread.study import File
from foreread.training.labels import Labelling

# Reports to rate: as many as in Fact-Flow's audit.
_SAMPLE = 50
_REPORTS, _LABELS = "audit-reports", "audit-labels"
_RATINGS = {
    "coverage": ("full", "partial", "none"),
    "correct": ("yes", "no"),
    "validity": ("valid", "context", "generic", "invalid"),
}
_SYNONYM = "same as (label number)"


def check_sheets(folder: Path, overwrite: bool) -> None:
    """A rated copy in another format is in the way too, since only the newest is read."""
    for stem in (_REPORTS, _LABELS):
        for path in sorted({folder / f"{stem}.csv", *_files(folder, stem)}):
            check_outputs([_output(path)], overwrite)


def write_sheets(labelling: Labelling, folder: Path, plan: Plan, overwrite: bool) -> None:
    check_sheets(folder, overwrite)
    layout, taxonomy = labelling.layout, labelling.taxonomy
    reports = list(labelling.reports.values())
    sampled = random.Random(plan.seed).sample(reports, min(_SAMPLE, len(reports)))
    rows = [("report", "labels", _header("coverage"), _header("correct"))]
    for report in sampled:
        by_section = labelling.labels[report.study_id]
        labels = [
            _named(section, label)
            for section, names in by_section.items()
            for label in sorted(names)
        ]
        rows.append((report.text(layout), "\n".join(labels) or "(none)", "", ""))
    names = [
        _named(s.name, label) for s in layout.sections for label in taxonomy.labels(s.name)[:-1]
    ]
    numbered = [
        ("number", "label", _header("validity"), _SYNONYM),
        *((str(number), name, "", "") for number, name in enumerate(names, 1)),
    ]
    sheets = {_REPORTS: csv_bytes(rows), _LABELS: csv_bytes(numbered)}
    write_outputs({_output(folder / f"{stem}.csv"): sheets[stem] for stem in sheets}, overwrite)


def read_audit(folder: Path) -> dict[str, float]:
    """Shares of the rated rows. Redundancy is the share of labels that merging would remove."""
    reports, labels = _sheet(folder, _REPORTS, "coverage"), _sheet(folder, _LABELS, "validity")
    coverage, correct = _shares(reports, "coverage"), _shares(reports, "correct")
    return {
        "reports_rated": sum(bool(row.get("coverage")) for row in reports.values()),
        **{f"coverage_{rating}": share for rating, share in coverage.items()},
        "labelling_accuracy": correct["yes"],
        "labels_rated": sum(bool(row.get("validity")) for row in labels.values()),
        **{f"validity_{r}": share for r, share in _shares(labels, "validity").items()},
        "redundancy": _redundancy(labels),
    }


def _output(path: Path) -> Output:
    return Output(path, advice="It may hold ratings.")


def _header(field: str) -> str:
    return f"{field} ({' / '.join(_RATINGS[field])})"


def _named(section: str, label: str) -> str:
    return f"{section}: {label}" if section else label


def _files(folder: Path, stem: str) -> list[Path]:
    return [
        path for path in sorted(folder.glob(f"{stem}.*")) if path.suffix.lower() in TABLE_SUFFIXES
    ]


def _sheet(folder: Path, stem: str, needed: str) -> dict[str, dict[str, str]]:
    """Rows by where they stand, from the copy saved last, in whatever format it was saved."""
    path = max(_files(folder, stem), key=lambda file: file.stat().st_mtime_ns, default=None)
    if path is None:
        raise SettingsError(f"{folder} has no {stem}.csv. `foreread label --audit` writes it.")
    try:
        for lines in readings(File(path, path.name)):
            for _, header in lines:
                fields = [plain_word(re.split("[(（]", cell)[0]) for cell in header]
                if needed in fields:
                    return {
                        f"{path}, row {number}": dict(zip(fields, cells, strict=False))
                        for number, cells in lines
                        if any(cells)
                    }
    except FileError as error:
        raise SettingsError(f"{path}: {error}.") from error
    raise SettingsError(f"{path} has no '{needed}' column.")


def _shares(rows: dict[str, dict[str, str]], field: str) -> dict[str, float]:
    """A rating may be typed in any case, cut short ("y") or run on ("partially")."""
    counts: Counter[str] = Counter()
    for where, row in rows.items():
        if typed := plain_word(row.get(field, "")):
            fits = [r for r in _RATINGS[field] if r.startswith(typed) or typed.startswith(r)]
            if len(fits) != 1:
                raise SettingsError(f"{where}: '{row[field][:40]}' is not one of {_header(field)}.")
            counts[fits[0]] += 1
    if not counts:
        raise SettingsError(f"No row has a rating under '{_header(field)}' yet.")
    return {rating: counts[rating] / counts.total() for rating in _RATINGS[field]}


def _redundancy(labels: dict[str, dict[str, str]]) -> float:
    groups = {row.get("number", ""): {row.get("number", "")} for row in labels.values()}
    for where, row in labels.items():
        if other := row.get("sameas", "").lstrip("#"):
            if other not in groups:
                raise SettingsError(f"{where}: '{other[:40]}' is not the number of a label.")
            joined = groups[row.get("number", "")] | groups[other]
            groups |= dict.fromkeys(joined, joined)
    return 1 - len({frozenset(group) for group in groups.values()}) / len(groups)
