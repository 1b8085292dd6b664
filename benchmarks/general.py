"""Print what docs/agents.md says of `general` on sheets that it never saw."""

import json
from pathlib import Path

from tables import header, percent, row, strength

from echt_spitze.evaluation import evaluate, tournament
from echt_spitze.game.sheets.names import SHIPPED
from echt_spitze.game.sheets.reading import parse_sheet

AGENT, GAMES, GAMES_ON_AN_ODD_SHEET = "general-v0", 20_000, 700
REFERENCE_GAMES = Path(__file__).parent.parent / "tests" / "data" / "games.jsonl"


def on_test_sheets() -> None:
    header("", *(f"`{family}@test`" for family in SHIPPED))
    for agent, players in (("greedy-v0", 1), (AGENT, 1), (AGENT, 2)):
        options = {"players": players, "games": GAMES}
        cells = (strength(evaluate(agent, sheet=f"{name}@test", **options)) for name in SHIPPED)
        row(f"`{agent}`, {players}", *cells)


def against_the_ceiling() -> None:
    solo = evaluate(AGENT, sheet="mini@test", players=1, games=GAMES, regret=True)
    print("of the optimum on mini@test:", percent(solo.perfect_play.share_of_optimum, 2))
    for sheet in SHIPPED:
        duel = evaluate(AGENT, "best-v0", sheet=sheet, games=GAMES)
        print(f"wins against best-v0 on {sheet}:", strength(duel), flush=True)


def on_odd_sheets() -> None:
    """Compare with `greedy` on the tests' sheets, which vary in size, dice and ending."""
    texts = {json.loads(line)["sheet"] for line in REFERENCE_GAMES.read_text().splitlines()}
    sheets = [parse_sheet(text) for text in sorted(texts - {*SHIPPED})]
    for players in (1, 3):
        above = below = 0
        for sheet in sheets:
            options = {"sheet": sheet, "players": players, "games": GAMES_ON_AN_ODD_SHEET}
            if players == 1:
                pairs = tournament([AGENT, "greedy-v0"], **options).pairs
                (_, low, high), even = next(p.margin for p in pairs if p.agent == AGENT), 0
            else:
                (_, low, high), even = evaluate(AGENT, **options).win_rate, 1 / players
            above, below = above + (low > even), below + (high < even)
        print(f"{players} players, {len(sheets)} sheets: above greedy on {above}, below on {below}")


if __name__ == "__main__":
    on_test_sheets()
    against_the_ceiling()
    on_odd_sheets()
