"""The commands and snippets of the README and the docs run, on small budgets."""

import re
import runpy
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import uvicorn

from helpers import ROOT

PAGES = ["README.md", "CHANGELOG.md", *(f"docs/{p.name}" for p in sorted(ROOT.glob("docs/*.md")))]
SOURCES = sorted(
    path.relative_to(ROOT).as_posix()
    for package in ROOT.glob("*/py.typed")
    for path in package.parent.rglob("*.py")
)
BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
SMALL = {
    "train": "steps=2000 seconds=null checks.count=1 checks.games=8 threads=1",
    "eval": "--games 8",
    "tournament": "--games 8",
    "benchmark": "steps=500 seeds=1 games=8 checks.games=4 checks.count=1 tasks=[{sheet:\\ mini}]",
    "tune": "trials=1 overrides.steps=500 overrides.checks.games=4 overrides.env.sheet=mini@0-3",
    "dataset": "--games 8",
    "play": "--port 0",
}


def run_command(command, line):
    """Other programs, and the cluster, have tests of their own."""
    program, *words = shlex.split(line, comments=True) or [""]
    if Path(program).name == "echt-spitze" and "scheduler=" not in line:
        status, _, errors = command(f"{shlex.join(words)} {SMALL.get(words[0], '')}")
        assert status == 0, f"{line}\n{errors}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in (ROOT / page).read_text("utf-8")]
)
def test_a_page_runs_from_top_to_bottom(page, command, monkeypatch, without_workers):
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("datasets").resolve()))
    for _, language, block in BLOCK.findall((ROOT / page).read_text("utf-8")):
        text = textwrap.dedent(block)
        if file := re.match(r"# (\w+\.(py|yaml))\n", text):
            Path(file[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for line in text.splitlines():
                run_command(command, line)


@pytest.mark.parametrize(
    "path", [path for path in SOURCES if BLOCK.search((ROOT / path).read_text("utf-8"))]
)
def test_the_examples_in_docstrings_run(path, monkeypatch, tmp_path, without_workers):
    monkeypatch.chdir(tmp_path)
    for _, language, block in BLOCK.findall((ROOT / path).read_text("utf-8")):
        assert language == "python"
        exec(textwrap.dedent(block), {})


def test_the_tables_of_settings_are_those_of_the_source():
    script = runpy.run_path(str(ROOT / "docs/site/settings.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run `make docs`"


@pytest.mark.skipif(sys.platform == "win32", reason="the Makefile needs a POSIX shell")
def test_make_train_trains_and_then_evaluates(command):
    script = subprocess.check_output(["make", "--dry-run", "train"], cwd=ROOT, text=True)
    lines = [line for line in script.splitlines() if "/echt-spitze " in line]
    assert [line.split()[1] for line in lines] == ["train", "eval"]
    for line in lines:
        run_command(command, line)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\(([\w./-]*)(?:#([\w-]+))?\)", (ROOT / page).read_text("utf-8")
    ):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
