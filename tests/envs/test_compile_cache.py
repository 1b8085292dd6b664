import os
import subprocess
import sys

import pytest

from echt_spitze.envs import GameBatch

COUNT_COMPILES = """
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    {}
print(len(compiles.buffer))
"""


def python(code, cwd=None, **variables):
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def package(tmp_path):
    """Two kernels in two files, one calling the other."""
    head = "from echt_spitze.envs.compiled import kernel\n"
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/inner.py").write_text(f"{head}@kernel\ndef inner():\n    return 1\n")
    outer = "from .inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    (tmp_path / "mine/outer.py").write_text(head + outer)
    return tmp_path


def test_a_second_start_compiles_nothing():
    games = GameBatch(2)
    games.reset()
    games.step(games.sample())
    code = "from echt_spitze.envs import GameBatch; g = GameBatch(2); g.reset(); g.step(g.sample())"
    assert python(COUNT_COMPILES.format(code)) == ["0"]


@pytest.mark.parametrize("through_init", [False, True])
def test_an_edit_in_another_file_is_never_missed(package, through_init):
    if through_init:
        (package / "mine/folder").mkdir()
        (package / "mine/folder/__init__.py").write_text("from ..inner import inner\n")
        outer = package / "mine/outer.py"
        outer.write_text(outer.read_text().replace(".inner", ".folder"))
    code = COUNT_COMPILES.format("from mine.outer import outer; print(outer())")
    cache = {"NUMBA_CACHE_DIR": str(package / "cache")}
    assert python(code, package, **cache)[0] == "1"
    inner = package / "mine/inner.py"
    inner.write_text(inner.read_text().replace("1", "2"))
    assert python(code, package, **cache)[0] == "2"


def test_kernels_run_where_nothing_is_writable(package):
    refuse = (
        "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    )
    assert python(refuse + "from mine.outer import outer; print(outer())", package) == ["1"]
    assert not list(package.rglob("*.nbi"))
