"""Estimate the cost of a solve, and refuse those past the limits."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...formats.errors import InputError
from ...game.compiled_sheets import Rules
from ...game.setup import GameSetup
from ...game.sheets.loading import Sheets
from ...game.sheets.pool import Pool
from .numbering import MAX_SIZE, numbering_of, strip_starts

GB = 10**9
SMALL_POSITIONS = 5_000_000  # The limit of a small sheet, which takes a second or two.
MAX_POSITIONS = 4_000_000_000
MAX_MEMORY = 4 * GB
DEFAULT_SHEETS = 100  # A pool of more sheets is solved only if the user asks for that.
MAX_SHEETS = 4096
_SECONDS_A_POSITION = 3e-7  # Measured on one core of an AMD EPYC.


class Cost(NamedTuple):
    """The cost of solving one sheet.

    Attributes:
        positions: The number of positions to value, summed over the rounds.
        working_bytes: The memory of the two rounds' tables in use at any time.
        kept_bytes: The extra memory for keeping every round's values for an agent.
    """

    positions: int
    working_bytes: int
    kept_bytes: int

    @property
    def is_small(self) -> bool:
        """Whether the sheet is quick enough to solve by default."""
        return self.positions <= SMALL_POSITIONS

    def memory(self, keeps_values: bool) -> int:
        """Return the peak size of the tables, in bytes."""
        return self.working_bytes + self.kept_bytes * keeps_values

    def text(self, keeps_values: bool) -> str:
        """Return a phrase such as `6,000,000 positions, about 1 s of one core and 0.1 GB`."""
        seconds = self.positions * _SECONDS_A_POSITION
        time = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
        memory = max(self.memory(keeps_values) / GB, 0.1)
        return f"{self.positions:,} positions, about {time} of one core and {memory:,.1f} GB"


def cost_of(rules: Rules) -> Cost:
    """Count the positions of a solo game on a sheet of up to 4 x 4, without solving it."""
    numbering, rounds = numbering_of(rules), int(rules["rounds"])
    sizes = [int(strip_starts(numbering, round_)[-1]) for round_ in range(rounds + 1)]
    strips = len(numbering.owners) + 1
    working = 8 * (max(map(sum, pairwise(sizes))) + 2 * strips)
    kept = 4 * (sum(sizes[:-1]) + rounds * strips)
    return Cost(sum(sizes), working, kept + numbering.blocks.nbytes + numbering.owners.nbytes)


def is_solved_by_default(setup: GameSetup) -> bool:
    """Return whether `setup` is solo play on few enough small sheets to solve by default."""
    if setup.players > 1 or len(setup.sheets) > DEFAULT_SHEETS:
        return False
    return not _why_too_large(Pool.of(setup.source), True)


def why_unsolvable(setup: GameSetup, keeps_values: bool = True) -> str | None:
    """Return why the solver refuses `setup` even on request, or None.

    An agent needs the values of every round. Without `keeps_values`, only the optimum is wanted,
    which takes less memory.
    """
    if setup.players > 1:
        return f"only solo play can be solved, and this game has {setup.players} players"
    if len(setup.sheets) > MAX_SHEETS:
        return f"it has {len(setup.sheets):,} sheets, and the limit is {MAX_SHEETS:,}"
    return _why_too_large(setup.source, keeps_values)


def require_solvable(setup: GameSetup, keeps_values: bool = True) -> None:
    """Raise an `InputError` with the reason from `why_unsolvable`, if there is one."""
    if reason := why_unsolvable(setup, keeps_values):
        raise InputError(f"cannot solve '{setup.source.name}': {reason}")


@lru_cache(maxsize=2 * MAX_SHEETS)
def _why_too_large(sheets: Sheets, keeps_values: bool) -> str | None:
    """Return why one of `sheets` is past a limit, or None. The sheets of a pool must be small."""
    in_pool = isinstance(sheets, Pool)
    for sheet in Pool.of(sheets):
        subject = f"its sheet '{sheet.name}'" if in_pool else "it"
        if (size := sheet.size) > MAX_SIZE:
            largest = f"{MAX_SIZE} x {MAX_SIZE}"
            return f"{subject} is {size} x {size}, and the solver takes sheets up to {largest}"
        cost = cost_of(GameSetup(sheet, 1).rules)
        if in_pool and not cost.is_small:
            return (
                f"{subject} has {cost.positions:,} positions, and the limit in a pool is "
                f"{SMALL_POSITIONS:,}; solve that sheet alone"
            )
        if cost.positions > MAX_POSITIONS or cost.memory(keeps_values) > MAX_MEMORY:
            return (
                f"it would take {cost.text(keeps_values)}, and the limits are {MAX_POSITIONS:,} "
                f"positions and {MAX_MEMORY // GB} GB; lower solo_rounds, or add bubbles"
            )
    return None
