import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_only_the_app_and_the_command_import_streamlit():
    importers = {
        path.relative_to(ROOT / "sgdlab").parts[0]
        for path in (ROOT / "sgdlab").rglob("*.py")
        if any(phrase in path.read_text("utf-8") for phrase in ("import streamlit", "from streamlit"))
    }
    assert importers == {"app", "cli.py"}


@pytest.mark.parametrize(
    "imports",
    [
        "sgdlab.app.navigation; from sgdlab.app.screens import choices, columns, overview, source",
        "sgdlab.cli, sgdlab.models.file, sgdlab.models.new_rows",
    ],
    ids=["first paint", "predicting"],
)
def test_slow_imports_are_kept_off(imports):
    program = f"import sys, {imports}; print(*sorted({{'numba', 'scipy', 'sklearn'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).strip() == ""
