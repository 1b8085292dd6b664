import ast

import pytest

from helpers import ROOT

LAYERS = [
    "formats",
    "game",
    "display",
    "envs",
    "networks",
    "agents",
    "evaluation",
    "training",
    "app",
]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_those_before_it(layer):
    used = set()
    for path in (ROOT / layer).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                used.add(node.module.partition(".")[0])
    assert used <= set(LAYERS[: LAYERS.index(layer)])
    assert used or layer == "formats"
