import shutil
from pathlib import Path

import gsd_engine

KERNEL = """
from ..jit import kernel
from .helper import step

@kernel
def following(n: int) -> int:
    return n + step()
"""
HELPER = "from ..jit import inline\n\n@inline\ndef step():\n    return {}\n"
PROGRAM = """
from gsd_engine.cli.shell import working
from gsd_engine.trial.main import following
import contextlib, sys

with contextlib.redirect_stderr(sys.stdout), working():
    print(following(1))
"""


def test_a_kernel_compiles_once_and_again_when_a_helper_in_another_file_changes(python, tmp_path):
    package = tmp_path / "gsd_engine"
    source = Path(gsd_engine.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "trial").mkdir()
    (package / "trial/main.py").write_text(KERNEL)
    for step in 1, 20:
        (package / "trial/helper.py").write_text(HELPER.format(step))
        announcement, result = python(PROGRAM).splitlines()
        assert announcement.startswith("Compiling")
        assert result == str(1 + step)
    assert python(PROGRAM) == "21\n"
