"""The source stays readable to a newcomer."""

import ast
from pathlib import Path

import foreread

PACKAGE = Path(foreread.__file__).parent


def public_classes(scope):
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield node
            yield from public_classes(node)
        elif not isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from public_classes(node)


def test_every_public_class_has_a_docstring():
    """The source is read, since at run time a dataclass or a NamedTuple makes up its own."""
    docstrings = {
        f"{path.relative_to(PACKAGE)}: {node.name}": ast.get_docstring(node)
        for path in sorted(PACKAGE.rglob("*.py"))
        for node in public_classes(ast.parse(path.read_bytes()))
    }
    assert "draft.py: Draft" in docstrings
    assert [name for name, docstring in docstrings.items() if not docstring] == []
