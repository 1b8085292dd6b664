import os
import subprocess
import sys

import numba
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
    head = "from echt_spitze.game.compiled import kernel\n"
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


def test_processors_that_share_a_cache_share_no_file(package):
    code = "from mine.outer import outer; print(outer())"
    cache = {"NUMBA_CACHE_DIR": str(package / "cache")}
    assert python(code, package, **cache) == ["1"]
    own = {path: path.read_bytes() for path in package.rglob("*.nb?")}
    assert python(code, package, NUMBA_CPU_NAME="generic", **cache) == ["1"]
    assert len(list(package.rglob("*.nb?"))) == 2 * len(own) > 0
    assert all(path.read_bytes() == content for path, content in own.items())
    assert all(numba.__version__ in str(path.relative_to(package)) for path in own)


def test_kernels_run_where_nothing_is_writable(package):
    refuse = (
        "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    )
    assert python(refuse + "from mine.outer import outer; print(outer())", package) == ["1"]
    assert not list(package.rglob("*.nbi"))


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(package, pattern):
    code = COUNT_COMPILES.format("from mine.outer import outer; print(outer())")
    cache = {"NUMBA_CACHE_DIR": str(package / "cache")}
    python(code, package, **cache)
    for file in package.rglob(pattern):
        file.write_bytes(file.read_bytes()[:40])
    assert python(code, package, **cache) != ["1", "0"]
    assert python(code, package, **cache) == ["1", "0"]


def test_an_entry_for_other_argument_types_is_not_used(tmp_path):
    """Two processes that save at once can leave each signature with the other's file."""
    source = "from echt_spitze.game.compiled import kernel\n@kernel\ndef twice(x): return 2 * x\n"
    (tmp_path / "mine.py").write_text(source)
    code = "from mine import twice; print(twice(0.75), twice(2))"
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    python(code, tmp_path, **cache)
    one, other = tmp_path.rglob("*.nbc")
    other.write_bytes(one.read_bytes())
    assert python(code, tmp_path, **cache) == ["1.5", "4"]


def test_a_kernel_is_compiled_once_for_all_widths_and_constants_that_kernels_pass(package):
    source = "@kernel\ndef f(x): return x\n@kernel\ndef g(a): return f(a[0]) + f(1) + f(2)\n"
    with (package / "mine/inner.py").open("a") as file:
        file.write(source)
    code = "import numpy; from mine.inner import *; g(numpy.ones(1, 'i1')); print(len(f.overloads))"
    assert python(code, package, NUMBA_CACHE_DIR=str(package / "cache")) == ["1"]


def test_the_game_runs_with_numbas_compiler_switched_off():
    code = "from echt_spitze.envs import GameBatch; print(GameBatch(3).reset().action_mask.any())"
    assert python(code, NUMBA_DISABLE_JIT="1") == ["True"]
