import ast
import sys

import pytest

from tests.processes import ROOT, run

MAY_IMPORT = {
    "dialogue": set(),
    "models": {"dialogue"},
    "simulator": {"dialogue"},
    "service": {"dialogue", "models"},
    "training": {"dialogue", "models", "simulator"},
}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    modules = [name for path in (ROOT / package).rglob("*.py") for name in imported_modules(path)]
    ours = {name.split(".")[1] for name in modules if name.startswith("nextact.")}
    assert ours - {package} == MAY_IMPORT[package]


def test_serving_imports_no_torch():
    code = (
        "import sys, nextact.cli; from nextact.service.app import create_app; create_app();"
        "print(sorted({'torch', 'onnxruntime', 'nextact.simulator'} & set(sys.modules)))"
    )
    assert run("-c", code, program=[sys.executable]).stdout.strip() == "['onnxruntime']"
