"""Print how often the intervals of `eval` hold the true mean, solo on `mini`."""

from echt_spitze.evaluation import evaluate

SEEDS, GAMES = 200, 1000
MINI = {"sheet": "mini", "players": 1}


def true_mean(agent: str) -> float:
    """Return an agent's expected score, as the optimum minus the agent's mean regret.

    The result is exact for `optimal`, and within 0.01 points for `greedy`.
    """
    regret = evaluate(agent, **MINI, games=1_000_000 if agent == "greedy" else 100, seed=SEEDS)
    return regret.perfect_play.optimum - regret.perfect_play.given_away.mean


print("| agent | true mean | plain | adjusted |\n| --- | --- | --- | --- |")
for agent in ("optimal", "greedy"):
    truth = true_mean(agent)
    results = [evaluate(agent, **MINI, games=GAMES, seed=s, adjust=True) for s in range(SEEDS)]
    plain = [result.adjustment.figures["score"].plain for result in results]
    adjusted = [result.score for result in results]
    held = [sum(low <= truth <= high for _, low, high in each) for each in (plain, adjusted)]
    print(f"| `{agent}` | {truth:.3f} | {held[0]} of {SEEDS} | {held[1]} of {SEEDS} |", flush=True)
