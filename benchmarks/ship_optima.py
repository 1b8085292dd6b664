"""Solve the held-out sheets of `mini`, and write their optima into the package."""

import json

from echt_spitze.agents.search.optima import SHIPPED_OPTIMA
from echt_spitze.agents.search.solver import solve
from echt_spitze.game.sheets.loading import load_sheets

if __name__ == "__main__":
    optima = {sheet.name: solve(sheet) for sheet in load_sheets(["mini@valid", "mini@test"])}
    SHIPPED_OPTIMA.write_text(json.dumps({"format": 1, "optima": optima}, indent=1) + "\n")
