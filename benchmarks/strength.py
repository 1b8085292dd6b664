"""Print the table of docs/agents.md with each agent's strength on every shipped sheet.

python benchmarks/strength.py [AGENT ...]
"""

import sys

from tables import header, row, strength

from echt_spitze.agents.loading import shipped_weights
from echt_spitze.evaluation import evaluate
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.names import SHIPPED

GAMES = 20_000
PLAYER_COUNTS = {
    "random": [1],
    "greedy-v0": [1],
    "best-v0": [1, 2, 3, 4],
    "general-v0": [1, 2, 3, 4],
    "ppo-v0": [2],
}


def cell(agent: str, sheet: str, players: int) -> str:
    if agent == "ppo-v0" and not shipped_weights(agent, GameSetup(sheet, players)):
        return ""
    return strength(evaluate(agent, sheet=sheet, players=players, games=GAMES))


header("agent", "players", *(f"`{sheet}`" for sheet in SHIPPED))
for agent in sys.argv[1:] or PLAYER_COUNTS:
    for players in PLAYER_COUNTS[agent]:
        row(f"`{agent}`", players, *(cell(agent, sheet, players) for sheet in SHIPPED))
