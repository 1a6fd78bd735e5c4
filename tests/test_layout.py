"""What `lint-imports` cannot say: a subpackage is reached through its `__init__`."""

import ast
from pathlib import Path

import skspeaker

PACKAGE = Path(skspeaker.__file__).parent


def test_no_subpackage_imports_anothers_underscore_modules():
    crossings = [
        (file.relative_to(PACKAGE).parts[0], node.module.split("."))
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skspeaker.")
    ]
    assert len(crossings) > 100
    assert [(own, parts) for own, parts in crossings if len(parts) > 2 and parts[1] not in (own, "_runtime")] == []
