"""Print the table of docs/agents.md that shows what `best-v1` gains on `best-v0`."""

from tables import header, percent, points, row

from echt_spitze.evaluation import evaluate
from echt_spitze.game.sheets.names import SHIPPED

GAMES = {1: 20_000, 2: 20_000, 3: 2400, 4: 2400}  # By number of players.


def cell(sheet: str, players: int) -> str:
    options = {"sheet": sheet, "players": players, "games": GAMES[players], "adjust": True}
    if players > 1:
        return percent(evaluate("best-v1", "best-v0", **options).win_rate)
    old, new = (points(evaluate(name, **options).score, 3) for name in ("best-v0", "best-v1"))
    return f"{old} to {new}"


if __name__ == "__main__":
    header("players", *(f"`{sheet}`" for sheet in SHIPPED))
    for players in GAMES:
        row(players, *(cell(sheet, players) for sheet in SHIPPED))
