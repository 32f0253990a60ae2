"""Each kind of knowledge stays in its one place."""

import ast
import re
from pathlib import Path

import foreread.review

REVIEW = Path(foreread.review.__file__).parent
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE FROM|PRAGMA|WHERE|ORDER BY|json_extract)\b")


def files_with(is_match):
    """The service's modules that have a matching node in their syntax tree."""
    return {
        path.relative_to(REVIEW).as_posix()
        for path in REVIEW.rglob("*.py")
        if any(map(is_match, ast.walk(ast.parse(path.read_text("utf-8")))))
    }


def is_sql(node):
    match node:
        case ast.Constant(str(text)):
            return bool(SQL.search(text))
        case ast.Attribute(attr="execute" | "executemany" | "executescript" | "cursor"):
            return True
        case ast.alias(name="sqlite3") | ast.ImportFrom(module="sqlite3"):
            return True
    return False


def test_only_the_store_has_sql():
    with_sql = files_with(is_sql)
    assert "store/studies.py" in with_sql
    assert {name for name in with_sql if not name.startswith("store/")} == set()


def sets_status(node):
    match node:
        case ast.Attribute(attr="status" | "urgency" | "due", ctx=ast.Store()):
            return True
    return False


def test_a_studys_status_is_set_in_one_place():
    assert files_with(sets_status) == {"workflow/status.py"}
