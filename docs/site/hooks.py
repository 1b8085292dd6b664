"""MkDocs hooks that add files from outside docs/, and locate the package's source."""

import re
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[2]
PAGES = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
_LINK = re.compile(r"\]\((?:\.\./)?([\w./-]+)")
_SOURCE = tempfile.TemporaryDirectory()


@event_priority(100)  # Before mkdocstrings reads its paths.
def on_config(config: Any) -> None:
    """Show mkdocstrings the top-level folders inside `echt_spitze`, as they are installed."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        link = Path(_SOURCE.name, *package.split("."))
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(ROOT / folder)
    config.plugins["mkdocstrings"].config.handlers["python"]["paths"] = [_SOURCE.name]


def on_files(files: Files, config: Any) -> None:
    """Add the README as the home page, and add every other file that a page links to."""
    for name, page in PAGES.items():
        text = (ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text))
    pages = "".join(page.content_string for page in files.documentation_pages())
    for name in set(_LINK.findall(pages)) - PAGES.keys():
        if (ROOT / name).is_file():
            files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point each link that leaves docs/ at the site's own copy of that file."""
    return _LINK.sub(lambda link: f"]({PAGES.get(link[1], link[1])}", markdown)
