"""Print the table of docs/agents.md: each agent's strength on every sheet and player count."""

from echt_spitze.agents.loading import shipped_weights
from echt_spitze.envs.game.setting import Setting
from echt_spitze.envs.sheets.names import SHIPPED
from echt_spitze.evaluation import evaluate

GAMES = 20_000
PLAYER_COUNTS = [("random", [1]), ("greedy", [1]), ("best", [1, 2, 3, 4]), ("ppo", [2])]


def cell(agent: str, sheet: str, players: int) -> str:
    if agent == "ppo" and not shipped_weights(agent, Setting(sheet, players)):
        return ""
    result = evaluate(agent, sheet=sheet, players=players, games=GAMES)
    scale, (mean, low, high) = (1, result.score) if players == 1 else (100, result.win_rate)
    digits, unit = (2, "") if players == 1 else (1, "%")
    return f"{scale * mean:.{digits}f}{unit} ± {scale * (high - low) / 2:.{digits}f}"


print("| agent | players |", " | ".join(f"`{sheet}`" for sheet in SHIPPED), "|")
print("| --- " * (2 + len(SHIPPED)) + "|")
for agent, counts in PLAYER_COUNTS:
    for players in counts:
        cells = " | ".join(cell(agent, sheet, players) for sheet in SHIPPED)
        print(f"| `{agent}` | {players} | {cells} |", flush=True)
