import pickle
import subprocess
import sys
import threading
from pathlib import Path
from types import ModuleType

import pytest

from echt_spitze.formats.errors import InputError
from echt_spitze.formats.shared_code import CodeSnapshot, code_hashes
from echt_spitze.formats.source_files import module_hash
from echt_spitze.formats.users_code import code_name, find_code, require_named

CELL = """
from echt_spitze.formats.schema import Model
RATES = {"fast": 0.5}
def helper(x):
    return x * RATES["fast"] in {"a", "b", "c"}
class Mine:
    class Settings(Model):
        weight: float = 0.05
    @staticmethod
    def loss(x=1):
        return [helper(x) for _ in range(2)]
"""


def code_hash(name):
    return code_hashes([name])[name]


@pytest.fixture
def define(monkeypatch):
    """Run a notebook's cell in a module that has no file, and return the name of its class."""
    monkeypatch.setitem(sys.modules, "notebook", notebook := ModuleType("notebook"))

    def run(cell):
        exec(cell, vars(notebook))
        return code_name(notebook.Mine)

    return run


def test_an_object_is_allowed_but_a_name_is_not(define):
    require_named(define(CELL), (), "a file")
    with pytest.raises(InputError, match="--code os:system"):
        require_named(code_name("os:system"), (), "a file")
    with pytest.raises(InputError, match="must be a class, a function"):
        code_name(object())


def test_classes_from_one_factory_get_their_own_names():
    def make(weight):
        class Weighted:
            def loss(self):
                return weight

        return Weighted

    first, second = code_name(make(1)), code_name(make(2))
    assert (find_code(first)().loss(), find_code(second)().loss()) == (1, 2)
    assert code_name(make(1)) == first


@pytest.mark.parametrize(
    "old, new", [("0.5", "0.6"), ("0.05", "0.06"), ("x *", "x +"), ("x=1", "x=2"), ("(2)", "(3)")]
)
def test_the_hash_of_a_notebooks_class_follows_its_meaning(define, old, new):
    before = code_hash(define(CELL))
    assert code_hash(define("# A comment moves every line.\n" + CELL)) == before
    assert code_hash(define(CELL.replace(old, new))) != before


@pytest.mark.parametrize(
    "one, other",
    [
        ("torch.relu", "torch.tanh"),
        ("np.sin", "np.cos"),
        ("torch.nn.functional", "torch.special"),
        ("torch.nn.LeakyReLU(0.1)", "torch.nn.LeakyReLU(0.2)"),
        ("torch.float16", "torch.bfloat16"),
        ("np.zeros(2, 'f')", "np.zeros(2, 'd')"),
        ("np.random.default_rng(0)", "np.random.default_rng(1)"),
        ("operator.itemgetter(0)", "operator.itemgetter(1)"),
        ("functools.partial(max, 1)", "functools.partial(min, 1)"),
        ("[torch.relu, torch.tanh, torch.relu]", "[torch.relu, torch.tanh, torch.tanh]"),
        ("torch.nn.ELU(1).forward", "torch.nn.ELU(2).forward"),
    ],
)
def test_the_hash_covers_a_librarys_functions_and_objects(define, one, other):
    cell = "import functools, operator, torch, numpy as np\nUSED = {}\n"
    cell += "class Mine:\n    def use(self): return USED"
    first, again, second = (code_hash(define(cell.format(each))) for each in (one, one, other))
    assert first == again != second


def test_the_hash_does_not_depend_on_the_cell_that_a_class_stands_in(define):
    cell = "class Mine:\n    def use(self, x):\n        if x: pass\n        return math.sin(x)"
    together = code_hash(define(f"import math\n{cell}"))
    assert code_hash(define("\n\n" + cell.replace(" pass", "\n            pass"))) == together


def test_classes_that_were_defined_outside_any_module_are_told_apart():
    one, other = {}, {}
    exec("class Mine: weight = 1", one)
    exec("class Mine: weight = 2", other)
    assert code_name(one["Mine"]) != code_name(other["Mine"])


def test_a_name_with_the_hash_of_an_earlier_release_still_finds_its_class():
    class Local:
        pass

    assert find_code(code_name(Local).rpartition("_")[0] + "_0123abcd") is Local


def test_the_hash_of_a_module_covers_the_users_modules_that_it_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab").mkdir()
    Path("lab/learner.py").write_text("import numpy\nfrom . import losses\nraise SystemExit")
    Path("lab/losses.py").write_text("WEIGHT = 1")
    Path("lab/unused.py").write_text("WEIGHT = 1")
    before = module_hash("lab.learner")
    Path("lab/unused.py").write_text("WEIGHT = 2")
    assert module_hash("lab.learner") == before
    Path("lab/losses.py").write_text("WEIGHT = 2")
    assert module_hash("lab.learner") != before


def test_another_process_gets_the_class_and_finds_the_same_hash(define):
    name = define(CELL)
    worker = f"""
import pickle, sys, types
from echt_spitze.formats.shared_code import code_hashes, find_code
pickle.loads({pickle.dumps(CodeSnapshot.of([name]))!r}).install()
print(find_code({name!r}).Settings(weight="0.5").weight)
sys.modules["notebook"] = notebook = types.ModuleType("notebook")
exec({CELL!r}, vars(notebook))
print(code_hashes([{name!r}])[{name!r}])
"""
    said = subprocess.check_output([sys.executable, "-c", worker], text=True)
    assert said.split() == ["0.5", code_hash(name)]


def test_a_class_that_cannot_be_sent_is_named(define):
    name = define(CELL)
    find_code(name).lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot send notebook:Mine.*lock"):
        CodeSnapshot.of([name])
