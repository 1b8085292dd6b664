"""Print results as a Markdown table, one row at a time."""

from echt_spitze.evaluation import Estimate, Evaluation


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def points(estimate: Estimate, digits: int = 2) -> str:
    mean, low, high = estimate
    return f"{mean:.{digits}f} ± {(high - low) / 2:.{digits}f}"


def percent(estimate: Estimate, digits: int = 1) -> str:
    return points([100 * each for each in estimate], digits).replace(" ±", "% ±")


def strength(result: Evaluation) -> str:
    """Format the mean score of a solo evaluation, or the win rate of one with rivals."""
    return points(result.score) if result.players == 1 else percent(result.win_rate)
