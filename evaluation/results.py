"""The results of `evaluate` and `tournament`, and how they are shown."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from ..formats.tables import Table
from .adjustment import Adjustment
from .illegal_moves import IllegalMoves
from .stats.intervals import Estimate
from .watchers.regret import Regret

_FORMS = {"score": ".2f", "margin": "+.2f", "win_rate": ".1%"}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`. It prints briefly, and a notebook shows it as a table.

    A field that does not apply to the games is None.

    Attributes:
        agent: The full name of the measured agent.
        opponent: The full name of the agent in the other seats.
        sheet: The name of the sheet or pool.
        players: The number of players.
        seed: The seed that chose the deals.
        games: The number of games played.
        score: The agent's final score.
        margin: The agent's score less the best other score.
        win_rate: The agent's share of the win, where equal highest scores share it.
        perfect_play: The comparison with perfect play. It has `optimum`, `share_of_optimum`, the
            regret of a game as `given_away`, and the parts of that regret as `by_decision`.
        adjustment: How the luck was taken out. Its `figures` hold each metric's `plain` estimate.
        optimum: On a solved pool, the mean optimum of the games' sheets.
        illegal: With `illegal="replace"`, the agent's `moves`, how many were `replaced`, and that
            `share`.
        opponent_illegal: The same counts for the opponent.
        seen_sheets: The number of these sheets that the agent trained on, if there are any. A
            result with such sheets does not show how well the agent plays new ones.

    Example:
        ```python
        from echt_spitze.evaluation import evaluate

        result = evaluate("greedy", "random", sheet="mini", games=100)
        print(result)
        print(result.win_rate.mean, result.as_dict()["margin"])
        ```
    """

    agent: str
    opponent: str | None
    sheet: str
    players: int
    seed: int
    games: int
    score: Estimate
    margin: Estimate | None = None
    win_rate: Estimate | None = None
    perfect_play: Regret | None = None
    adjustment: Adjustment | None = None
    optimum: float | None = None
    illegal: IllegalMoves | None = None
    opponent_illegal: IllegalMoves | None = None
    seen_sheets: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `eval --json` prints, which leaves out fields that are None."""
        return as_json(self)

    def __repr__(self) -> str:
        return "\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())

    def _tables(self) -> list[Table]:
        against = f"against {self.opponent}, {self.players} players" if self.opponent else "solo"
        rows = [_row(name, found) for name in _FORMS if (found := getattr(self, name))]
        title = f"{self.agent} {against}, on {self.sheet}: {self.games:,} games"
        tables = [Table(title, (), rows), *_notes(self.agent, self.seen_sheets, self.illegal)]
        tables += _notes(str(self.opponent), None, self.opponent_illegal)
        if luck := self.adjustment:
            title = (
                f"Adjusted for luck by the values of {luck.values}, "
                f"fitted on {luck.fitting_games:,} other games. Without that:"
            )
            rows = [
                [*_row(name, m.plain), f"needs {m.gain:,.1f} times the games" if m.gain else ""]
                for name, m in luck.figures.items()
            ]
            tables.append(Table(title, (), rows))
        if regret := self.perfect_play:
            rows = [_row("share", regret.share_of_optimum, ".3%")]
            rows += [_row("given away", regret.given_away, ".4f")]
            rows += [_row(f"by {name}", part, ".4f") for name, part in regret.by_decision.items()]
            title = f"Against perfect play, which averages {regret.optimum:.6f}:"
            tables.append(Table(title, (), rows))
        elif best := self.optimum:
            share = self.score.mean / best
            tables.append(Table(f"That is {share:.1%} of perfect play, which averages {best:.2f}."))
        return tables


@dataclass(frozen=True)
class Pair:
    """The result of `agent` in one seat, with `opponent` in the others.

    In a solo tournament, the two are compared by their scores on the same deals.
    """

    agent: str
    opponent: str
    win_rate: Estimate
    margin: Estimate


@dataclass(frozen=True, repr=False)
class Tournament:
    """The result of `tournament`. It prints its ratings, and a notebook adds its pairs.

    Attributes:
        sheet: The name of the sheet or pool.
        players: The number of players.
        seed: The seed that chose the deals.
        games: The number of games in each match.
        ratings: Each agent's rating on the Elo scale, with the strongest first.
        pairs: The `win_rate` and `margin` of each `agent` against each `opponent`.
        scores: Each agent's score if solo, else None.
        illegal: With `illegal="replace"`, the counts of illegal moves of each of your own agents.
        seen_sheets: How many of these sheets each agent trained on, if any.

    Example:
        ```python
        from echt_spitze.evaluation import tournament

        result = tournament(["greedy", "random"], sheet="mini", games=100)
        print(result)
        print(result.pairs[0].win_rate.mean)
        ```
    """

    sheet: str
    players: int
    seed: int
    games: int
    ratings: dict[str, Estimate]
    pairs: list[Pair]
    scores: dict[str, Estimate] | None = None
    illegal: dict[str, IllegalMoves] | None = None
    seen_sheets: dict[str, int] | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `tournament --json` prints, without the fields that are None."""
        return as_json(self)

    def __repr__(self) -> str:
        return "\n".join(table.text() for table in self._summary())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in (*self._summary(), pairs_table(self.pairs)))

    def _summary(self) -> list[Table]:
        seats = "solo" if self.scores else f"{self.players} players"
        header = ["agent", "rating (95%)", *(["score (95%)"] if self.scores else [])]
        rows = [
            [name, rating.text("+.0f"), *([self.scores[name].text()] if self.scores else [])]
            for name, rating in self.ratings.items()
        ]
        tables = [Table(f"{self.sheet}, {seats}: {self.games:,} games a match", header, rows)]
        for name in self.ratings:
            tables += _notes(
                name, (self.seen_sheets or {}).get(name), (self.illegal or {}).get(name)
            )
        return tables


def pairs_table(pairs: list[Pair]) -> Table:
    """Return a table with a row for each agent against each other agent."""
    rows = [[p.agent, p.opponent, p.win_rate.text(".1%"), p.margin.text("+.2f")] for p in pairs]
    return Table("", ["agent", "against", "win rate (95%)", "margin (95%)"], rows)


def as_json(value: Any) -> Any:
    """Convert a result to plain dicts, lists and numbers, and leave out fields that are None."""
    if isinstance(value, Estimate):
        return value._asdict()
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items() if item is not None}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


def _row(name: str, estimate: Estimate, form: str | None = None) -> list[str]:
    (mean, low, high), form = estimate, form or _FORMS[name]
    ends = "too few deals for an interval" if low is None else f"95%: {low:{form}} to {high:{form}}"
    return [f"  {name.replace('_', ' ')}", f"{mean:{form}}".rjust(8), f"({ends})"]


def _notes(name: str, seen: int | None, illegal: IllegalMoves | None) -> list[Table]:
    notes = [f"In training, {name} has seen {seen:,} of the sheets played here."] if seen else []
    if illegal:
        notes.append(
            f"{illegal.replaced:,} of the {illegal.moves:,} moves of {name} ({illegal.share:.1%}) "
            "were illegal, and were replaced by random legal ones."
        )
    return [*map(Table, notes)]
